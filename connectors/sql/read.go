package sql

import (
	"database/sql"
	"fmt"
	"io"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
)

const splitsPerSubtask = 4

type filter struct {
	condition string
	args      []any
}

// Where has [Read] take only the rows that meet a condition, which is SQL of the
// program's own. Give any other value as a parameter, as in Where("day >= $1", day).
func Where(condition string, args ...any) dataflow.Option {
	return dataflow.NewOption("sql.Where", func(f *filter) { *f = filter{condition, args} })
}

// Read returns the rows of a table or view, in ranges of its key that have equally
// many. The key must be unique and never null. It is no snapshot: a row that
// changes meanwhile is read once, as it was or as it is.
//
// Read takes [Where] and the options of any source. A row that does not fit R is [dataflow.Malformed].
func Read[R any](db *Database, table string, options ...dataflow.Option) dataflow.DataSet[R] {
	s := &source[R]{db: db, table: tableOf[R](db, table), filter: filter{condition: "true"}}
	return dataflow.Read(db.env, s, dataflow.ApplyOptions(&s.filter, append([]dataflow.Option{dataflow.Name("Read " + table)}, options...))...)
}

// keyRange is the rows after one key and up to another, of which only the key's fields are set. Nil is no bound.
type keyRange[R any] struct{ After, Until *R }

type source[R any] struct {
	*table
	filter
	db *Database
}

func (s *source[R]) from() string {
	return fmt.Sprintf(" FROM %s WHERE (%s\n)", s.quoted(), s.condition)
}

func (s *source[R]) Splits(c *dataflow.Coordinator) (splits []dataflow.Split[keyRange[R]], err error) {
	if c.Taken(s.name, "") {
		return nil, nil
	}
	db, err := s.db.connect(c.Context(), c.Logger())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	keys := namesOf(s.keys)
	var rows, distinct int64
	counting := fmt.Sprintf("SELECT coalesce(sum(alike), 0), count(*) FILTER (WHERE (%s) IS NOT NULL) FROM (SELECT %[1]s, count(*) AS alike%s GROUP BY %[1]s) AS keys", keys, s.from())
	if err := db.query(counting, s.args, func() {}, func(found *sql.Rows) error { return found.Scan(&rows, &distinct) }); err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", s.name, err)
	} else if distinct < rows {
		return nil, dataflow.Permanent(fmt.Errorf("%s cannot be read by the key %s, which is null or repeated in %d of its %d rows", s.name, keys, rows-distinct, rows))
	}
	size := rows/int64(splitsPerSubtask*c.Parallelism()) + 1
	cutting := fmt.Sprintf("SELECT %s FROM (SELECT %[1]s, row_number() OVER (ORDER BY %[1]s) AS sluice_place%s) AS keys WHERE sluice_place %% $%d = 0 ORDER BY sluice_place", keys, s.from(), len(s.args)+1)
	var bounds []*R
	err = db.query(cutting, append(slices.Clip(s.args), size), func() { bounds = []*R{nil} }, func(found *sql.Rows) error {
		bounds = append(bounds, new(R))
		return found.Scan(appendTargets(nil, bounds[len(bounds)-1], s.keys, false)...)
	})
	bounds = append(bounds, nil)
	for i := range len(bounds) - 1 {
		splits = append(splits, dataflow.Split[keyRange[R]]{
			ID: fmt.Sprintf("range %d of %s", i+1, s.name), Input: s.name, Start: keyRange[R]{bounds[i], bounds[i+1]}, Size: max(0, min(size, rows-int64(i)*size)),
		})
	}
	return splits, err
}

func (s *source[R]) Open(subtask *dataflow.Subtask, at keyRange[R]) (dataflow.Reader[R, keyRange[R]], error) {
	db, err := s.db.connectFrom(subtask)
	return &reader[R]{s, db, subtask, at}, err
}

// reader asks for a page at a time, so that it holds no cursor and an outage costs it nothing.
type reader[R any] struct {
	*source[R]
	*session
	subtask *dataflow.Subtask
	at      keyRange[R]
}

func (r *reader[R]) Position() keyRange[R] { return r.at }

func (r *reader[R]) page(size int) (text string, args []any) {
	text, args = "SELECT "+namesOf(r.columns)+r.from(), slices.Clip(r.args)
	bound := func(comparison string, key *R) {
		if key != nil {
			text += fmt.Sprintf(" AND (%s) %s %s", namesOf(r.keys), comparison, parameters(len(args), len(r.keys)))
			args = appendValues(args, key, r.keys)
		}
	}
	bound(">", r.at.After)
	bound("<=", r.at.Until)
	return fmt.Sprintf("%s ORDER BY %s LIMIT $%d", text, namesOf(r.keys), len(args)+1), append(args, size)
}

// Read ends a page at a row that does not fit.
func (r *reader[R]) Read(dst []R) (n int, err error) {
	var targets []any
	var last *R
	var misfit error
	text, args := r.page(len(dst))
	if err := r.query(text, args, func() { n, last, misfit = 0, nil, nil }, func(found *sql.Rows) error {
		if misfit != nil {
			return nil //nolint:nilerr // the next page has this row
		}
		dst[n], last, targets = *new(R), &dst[n], appendTargets(targets[:0], &dst[n], r.columns, false)
		if misfit = found.Scan(targets...); misfit != nil {
			return found.Scan(appendTargets(nil, last, r.columns, true)...)
		}
		n++
		return nil
	}); err != nil {
		return 0, fmt.Errorf("%s cannot be read: %w", r.name, err)
	}
	if r.subtask.Progress(int64(n)); last != nil {
		r.at.After = keyOf(last, r.keys)
	}
	if misfit != nil {
		where := r.name + ", row " + r.describeKey(appendValues(nil, last, r.keys))
		return n, dataflow.Reject(misfit, func() dataflow.Malformed { return dataflow.Malformed{Where: where, Reason: misfit.Error()} })
	} else if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}
