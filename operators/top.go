package operators

import (
	"bytes"
	"errors"
	"slices"
	"sync"
)

// Top keeps the n records that come first in an order, in that order, as TopN does.
// Which of equal records are kept is not defined.
func Top[T any](n int64, order Order[T]) Aggregator[T, []T, []T] {
	rankings := sync.Pool{New: func() any { return new(ranking[T]) }}
	trim := func(top []T) []T {
		r := rankings.Get().(*ranking[T])
		defer rankings.Put(r)
		return r.first(top, n, order)
	}
	add := func(top *[]T, records ...T) {
		if *top = append(*top, records...); int64(len(*top)/2) > n {
			*top = trim(*top)
		}
	}
	a := Aggregator[T, []T, []T]{
		Add: func(top *[]T, record T) { add(top, record) }, Merge: func(top *[]T, other []T) { add(top, other...) }, Result: trim,
		invalid: order.invalid,
	}
	if n < 1 {
		a.invalid = errors.New("op.Top needs to keep at least one record")
	}
	return a
}

// ranking is the working space for sorting a few records, with each key encoded once.
type ranking[T any] struct {
	keys   []byte
	ranked []ranked[T]
}

type ranked[T any] struct {
	from, until int
	record      T
}

// first reorders records, and cuts them to n.
func (r *ranking[T]) first(records []T, n int64, order Order[T]) []T {
	r.keys, r.ranked = r.keys[:0], r.ranked[:0]
	for i := range records {
		from := len(r.keys)
		r.keys = order.appendKey(r.keys, &records[i])
		r.ranked = append(r.ranked, ranked[T]{from, len(r.keys), records[i]})
	}
	slices.SortFunc(r.ranked, func(a, b ranked[T]) int { return bytes.Compare(r.keys[a.from:a.until], r.keys[b.from:b.until]) })
	records = slices.Delete(records, int(min(n, int64(len(records)))), len(records))
	for i := range records {
		records[i] = r.ranked[i].record
	}
	clear(r.ranked)
	return records
}
