package sql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

const (
	rowsInAStatement = 512
	// maxParameters is the most that PostgreSQL takes in one statement.
	maxParameters = 65535
)

// Rejected is a row that the database would not take.
type Rejected[R any] struct {
	Row    R
	Reason string
}

// Upsert inserts each record in a table, or updates the row that has its key. The
// table needs a unique constraint on just those columns. Rows show as soon as they are
// written, at the latest before the next checkpoint completes. After a failure some are written again.
//
// A row that the database rejects fails the job, unless op.DroppedTo gives a side
// output of [Rejected]. Upsert takes that and the options of any operator.
func Upsert[E dataflow.Extent, R any](rows dataflow.Flow[E, R], db *Database, table string, options ...dataflow.Option) {
	flow, t := build.Flow[R](rows), tableOf[R](db, table)
	var targets build.DropTargets
	node := build.NewNode(flow.Env(), build.Configure(flow.Env(), "Upsert "+table, dataflow.ApplyOptions(&targets, options)), graph.Sink)
	flow.Untimed().Into(node, 0)
	side := build.DropsOf[Rejected[R]](node, targets)
	targets.Check(node, build.Drops[Rejected[R]])
	node.Open = func(c *task.Context) (task.Instance, error) {
		w, err := newWriter[R]((*dataflow.Subtask)(c.Handle()), db, t)
		if err == nil && side != nil {
			rejects := side.Output(c)
			w.setAside = func(r Rejected[R]) error {
				c.Counter("rows rejected by " + table).Add(1)
				return rejects.Push(task.Batch[Rejected[R]]{Records: []Rejected[R]{r}})
			}
		}
		return task.Operator[R]{
			Push: func(batch task.Batch[R]) error { return w.write(batch.Records) },
			Handle: func(event task.Event) error {
				if event.Kind == task.Barrier || event.Kind == task.End || event.Kind == task.Flush {
					if err := w.flush(); err != nil {
						return err
					}
				}
				return c.Forward(event)
			},
		}.Instance(), err
	}
}

type writer[R any] struct {
	*table
	*session
	// statements has the text for each number of rows.
	statements map[int]string
	most       int
	pending    []R
	setAside   func(Rejected[R]) error
}

func newWriter[R any](subtask *dataflow.Subtask, db *Database, t *table) (w *writer[R], err error) {
	w = &writer[R]{table: t, statements: map[int]string{}, most: max(1, min(rowsInAStatement, maxParameters/len(t.columns)))}
	if w.session, err = db.connectFrom(subtask); err != nil {
		return nil, err
	}
	subtask.Defer(w.Close)
	// What is wrong with the table must not pass for a fault of each row.
	if err := w.exec("EXPLAIN " + w.insert([]string{"(" + strings.Repeat(", DEFAULT", len(t.columns))[2:] + ")"})); err != nil {
		return nil, fmt.Errorf("%s cannot be upserted by the key %s: %w", t.name, namesOf(t.keys), err)
	}
	return w, nil
}

func (w *writer[R]) insert(rows []string) string {
	var changes []string
	for _, c := range w.columns {
		if !c.key {
			changes = append(changes, quote(c.name)+" = EXCLUDED."+quote(c.name))
		}
	}
	action := "NOTHING"
	if changes != nil {
		action = "UPDATE SET " + strings.Join(changes, ", ")
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES %s ON CONFLICT (%s) DO %s", w.quoted(), namesOf(w.columns), strings.Join(rows, ", "), namesOf(w.keys), action)
}

func (w *writer[R]) statement(count int) string {
	if w.statements[count] == "" {
		rows := make([]string, count)
		for i := range rows {
			rows[i] = parameters(i*len(w.columns), len(w.columns))
		}
		w.statements[count] = w.insert(rows)
	}
	return w.statements[count]
}

func (w *writer[R]) write(rows []R) error {
	if w.pending = append(w.pending, rows...); len(w.pending) < w.most {
		return nil
	}
	return w.flush()
}

func (w *writer[R]) flush() error {
	err := w.send(w.pending)
	clear(w.pending)
	w.pending = w.pending[:0]
	return err
}

// send finds a rejected row by halves. Whatever it writes twice has the same result.
func (w *writer[R]) send(rows []R) error {
	err := inChunks(w.latest(rows), w.most, func(chunk []*R) error {
		args := make([]any, 0, len(chunk)*len(w.columns))
		for _, row := range chunk {
			args = appendValues(args, row, w.columns)
		}
		return w.exec(w.statement(len(chunk)), args...)
	})
	switch {
	case err == nil:
		return nil
	case !isUnsendable(err) && !isAmong(err, badRows):
		return fmt.Errorf("%s cannot be written: %w", w.name, err)
	case len(rows) > 1:
		if err := w.send(rows[:len(rows)/2]); err != nil {
			return err
		}
		return w.send(rows[len(rows)/2:])
	case w.setAside != nil:
		return w.setAside(Rejected[R]{rows[0], err.Error()})
	}
	return fmt.Errorf("%s rejects the row with %s: %w", w.name, w.describeKey(appendValues(nil, &rows[0], w.keys)), err)
}

// latest is the last row of each key, since a statement may change a row only once. Their
// order is the same in all subtasks, which then never wait for each other in a circle.
func (w *writer[R]) latest(rows []R) (last []*R) {
	byKey := make(map[string]*R, len(rows))
	var values []any
	for i := range rows {
		values = appendValues(values[:0], &rows[i], w.keys)
		byKey[w.describeKey(values)] = &rows[i]
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		last = append(last, byKey[key])
	}
	return last
}
