package scheduler

// ranking is a heap whose first item is the least.
type ranking[T any] struct {
	items []T
	less  func(a, b T) bool
	// moved, if set, is told each item's new index.
	moved func(item T, index int)
}

func (r *ranking[T]) Len() int { return len(r.items) }

func (r *ranking[T]) first() T { return r.items[0] }

func (r *ranking[T]) add(item T) {
	r.items = append(r.items, item)
	r.fix(len(r.items) - 1)
}

func (r *ranking[T]) remove(index int) {
	last := len(r.items) - 1
	r.items[index] = r.items[last]
	clear(r.items[last:])
	if r.items = r.items[:last]; index < last {
		r.fix(index)
	}
}

// fix moves an item whose order has changed up or down to its place.
func (r *ranking[T]) fix(index int) {
	item := r.items[index]
	for ; index > 0 && r.less(item, r.items[(index-1)/2]); index = (index - 1) / 2 {
		r.put(r.items[(index-1)/2], index)
	}
	for child := 2*index + 1; child < len(r.items); index, child = child, 2*child+1 {
		if child+1 < len(r.items) && r.less(r.items[child+1], r.items[child]) {
			child++
		}
		if !r.less(r.items[child], item) {
			break
		}
		r.put(r.items[child], index)
	}
	r.put(item, index)
}

func (r *ranking[T]) put(item T, index int) {
	if r.items[index] = item; r.moved != nil {
		r.moved(item, index)
	}
}

// line gives its items least first, in constant time for those that were added in order.
type line[T any] struct {
	inOrder []T
	others  ranking[T]
}

func newLine[T any](less func(a, b T) bool) line[T] { return line[T]{others: ranking[T]{less: less}} }

func (l *line[T]) Len() int { return len(l.inOrder) + l.others.Len() }

func (l *line[T]) add(item T) {
	if n := len(l.inOrder); n > 0 && l.others.less(item, l.inOrder[n-1]) {
		l.others.add(item)
	} else {
		l.inOrder = append(l.inOrder, item)
	}
}

func (l *line[T]) isOtherFirst() bool {
	return l.others.Len() > 0 && (len(l.inOrder) == 0 || l.others.less(l.others.first(), l.inOrder[0]))
}

func (l *line[T]) first() T {
	if l.isOtherFirst() {
		return l.others.first()
	}
	return l.inOrder[0]
}

func (l *line[T]) removeFirst() {
	if l.isOtherFirst() {
		l.others.remove(0)
	} else {
		clear(l.inOrder[:1])
		l.inOrder = l.inOrder[1:]
	}
}
