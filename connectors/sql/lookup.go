package sql

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/task"
)

const keysInAQuery = 64

type caching struct {
	keys int
	age  time.Duration
}

// Cache has each subtask of [Lookup] remember the answers for so many keys, each
// for so long. The default is 100,000 keys for a minute. With 0 keys it remembers none.
func Cache(keys int, age time.Duration) dataflow.Option {
	return dataflow.NewOption("sql.Cache", func(c *caching) { *c = caching{keys, age} })
}

// Lookup joins each record with the row of a table that has its key, or with nil if
// none has. K is the value of R's one key field, or a struct of those of several, in
// their order. Records keep their order and their time. The row is shared, so combine
// must not change it. After a failure a record is looked up again, and may get another answer.
//
// Lookup takes [Cache] and the options of any operator.
func Lookup[E dataflow.Extent, T, K, R, O any](in dataflow.Flow[E, T], db *Database, table string, key func(T) K, combine func(T, *R) O, options ...dataflow.Option) dataflow.Flow[E, O] {
	flow, t, cache := build.Flow[T](in), tableOf[R](db, table), caching{100_000, time.Minute}
	encoding, err := keys.For[K]()
	if kind := reflect.TypeFor[K](); err != nil || len(t.keys) != len(keyFields(kind)) {
		db.env.Fail(errors.Join(err, fmt.Errorf("%v cannot be the key of %s, which is %s", kind, table, namesOf(t.keys))))
	}
	config := build.Configure(flow.Env(), "Look up "+table, dataflow.ApplyOptions(&cache, options))
	_, out := build.PerRecord(flow, config, func(c *task.Context, out *task.Output[O]) (task.Operator[T], error) {
		f, err := newFinder[K, R]((*dataflow.Subtask)(c.Handle()), db, t, encoding, cache)
		var combined []O
		return task.Operator[T]{Push: func(batch task.Batch[T]) error {
			f.reset()
			for _, record := range batch.Records {
				f.want(key(record))
			}
			if err := inChunks(f.missing, keysInAQuery, f.fetch); err != nil {
				return err
			}
			combined = task.Resize(combined, len(batch.Records))
			for i, record := range batch.Records {
				combined[i] = combine(record, f.answers[i].row)
			}
			return out.Push(task.With(batch, combined))
		}}, err
	})
	return dataflow.Flow[E, O](out)
}

// keyFields has the index of each of a key's values. Nil is the key itself.
func keyFields(kind reflect.Type) (indexes [][]int) {
	if isScalar(kind) {
		return [][]int{nil}
	}
	for field := range kind.Fields() {
		if field.IsExported() {
			indexes = append(indexes, field.Index)
		}
	}
	return indexes
}

type answer[R any] struct {
	row *R
	at  time.Time
}

type question[R any] struct {
	*answer[R]
	values []any
}

// finder answers one batch's keys at a time.
type finder[K, R any] struct {
	*table
	*session
	encoding *keys.Encoding[K]
	fields   [][]int
	cache    *simplelru.LRU[string, *answer[R]]
	maxAge   time.Duration
	asked    *dataflow.Counter

	now     time.Time
	encoded []byte
	answers []*answer[R]
	missing []question[R]
}

func newFinder[K, R any](subtask *dataflow.Subtask, db *Database, t *table, encoding *keys.Encoding[K], c caching) (f *finder[K, R], err error) {
	f = &finder[K, R]{table: t, encoding: encoding, fields: keyFields(reflect.TypeFor[K]()), asked: subtask.Counter("keys looked up in " + t.name)}
	if f.cache, _ = simplelru.NewLRU[string, *answer[R]](max(c.keys, 1), nil); c.keys > 0 {
		f.maxAge = c.age
	}
	if f.session, err = db.connectFrom(subtask); err != nil {
		return nil, err
	}
	subtask.Defer(f.Close)
	if err := f.exec("SELECT " + namesOf(t.columns) + " FROM " + t.quoted() + " WHERE false"); err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", t.name, err)
	}
	return f, nil
}

func (f *finder[K, R]) reset() {
	clear(f.missing)
	f.now, f.answers, f.missing = time.Now(), f.answers[:0], f.missing[:0]
}

func (f *finder[K, R]) want(key K) {
	f.encoded = f.encoding.Append(f.encoded[:0], &key)
	known, found := f.cache.Get(string(f.encoded))
	if !found || f.now.Sub(known.at) >= f.maxAge {
		known = &answer[R]{at: f.now}
		f.cache.Add(string(f.encoded), known)
		f.missing = append(f.missing, question[R]{known, f.valuesOf(key)})
	}
	f.answers = append(f.answers, known)
}

func (f *finder[K, R]) valuesOf(key K) (values []any) {
	for _, index := range f.fields {
		if index == nil {
			return []any{key}
		}
		values = append(values, reflect.ValueOf(key).FieldByIndex(index).Interface())
	}
	return values
}

// fetch has a SELECT for each key, so that the database and not Go says which keys are equal.
func (f *finder[K, R]) fetch(questions []question[R]) error {
	var selects []string
	var args []any
	for i, q := range questions {
		selects = append(selects, fmt.Sprintf("SELECT %d, %s FROM %s WHERE (%s) = %s", i, namesOf(f.columns), f.quoted(), namesOf(f.keys), parameters(len(args), len(q.values))))
		args = append(args, q.values...)
	}
	err := f.query(strings.Join(selects, " UNION ALL "), args, func() {
		for _, q := range questions {
			q.row = nil
		}
	}, func(found *sql.Rows) error {
		i, row := 0, new(R)
		err := found.Scan(appendTargets([]any{&i}, row, f.columns, false)...)
		if err == nil && questions[i].row != nil {
			err = errors.New("several rows have it")
		}
		if questions[i].row = row; err != nil {
			return fmt.Errorf("at %s: %w", f.describeKey(questions[i].values), err)
		}
		return nil
	})
	switch suspect := isAmong(err, badValues) || isUnsendable(err); {
	case suspect && len(questions) > 1:
		return inChunks(questions, len(questions)/2, f.fetch)
	case suspect && f.cannotHold(questions[0].values): // so no row has it
	case err != nil:
		return fmt.Errorf("%s cannot be read: %w", f.name, err)
	}
	f.asked.Add(int64(len(questions)))
	return nil
}

// cannotHold tells a key that does not fit its columns from a view that fails, and from a key of the wrong type.
func (f *finder[K, R]) cannotHold(key []any) bool {
	probe := fmt.Sprintf("SELECT 1 FROM %s WHERE (%s) = %s LIMIT 0", f.quoted(), namesOf(f.keys), parameters(0, len(key)))
	err := f.exec(probe, key...)
	return isAmong(err, badValues) || isUnsendable(err) && f.exec(probe, f.valuesOf(*new(K))...) == nil
}
