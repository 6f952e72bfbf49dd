package scheduler

import "container/heap"

// ranking is a heap whose first item is the least.
type ranking[T any] struct {
	items []T
	less  func(a, b T) bool
	// moved, if set, is told each item's new index.
	moved func(item T, index int)
}

func (r *ranking[T]) add(item T) {
	r.items = append(r.items, item)
	r.place(len(r.items) - 1)
	heap.Fix(r, len(r.items)-1)
}

func (r *ranking[T]) first() T { return r.items[0] }

func (r *ranking[T]) remove(index int) { heap.Remove(r, index) }

func (r *ranking[T]) fix(index int) { heap.Fix(r, index) }

func (r *ranking[T]) place(index int) {
	if r.moved != nil {
		r.moved(r.items[index], index)
	}
}

func (r *ranking[T]) Len() int { return len(r.items) }

func (r *ranking[T]) Less(a, b int) bool { return r.less(r.items[a], r.items[b]) }

func (r *ranking[T]) Swap(a, b int) {
	r.items[a], r.items[b] = r.items[b], r.items[a]
	r.place(a)
	r.place(b)
}

func (r *ranking[T]) Push(item any) { r.add(item.(T)) }

func (r *ranking[T]) Pop() any {
	last := len(r.items) - 1
	clear(r.items[last:])
	r.items = r.items[:last]
	return nil
}
