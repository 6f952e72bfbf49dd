package state

import (
	"math"
	"slices"
)

func (t *table) Due(upTo int64, ids []int32) (space int64, due []int32, err error) {
	for t.disk != nil && t.disk.next != nil && t.disk.nextSpace() <= upTo && (t.order.empty() || t.disk.nextSpace() < t.order.lowest()) {
		if err := t.refill(); err != nil {
			return 0, nil, err
		}
	}
	if t.order.empty() || t.order.lowest() > upTo {
		return 0, nil, nil
	}
	space = t.order.lowest()
	return space, t.order.list(space, ids), nil
}

func (t *table) TakeDue(upTo int64, limit func() int, visit func(space int64, ids []int32) error) error {
	for t.Soonest() <= upTo {
		n := limit()
		t.due = slices.Grow(t.due[:0], n)[:n]
		space, ids, err := t.Due(upTo, t.due)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := visit(space, ids); err != nil {
			return err
		}
		t.order.removeFirst(space, ids)
		t.index.PrefetchSlots(ids)
		for _, id := range ids {
			t.forget(id)
		}
		if t.store.spills {
			if err := t.store.Settle(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) Soonest() int64 {
	soonest := int64(math.MaxInt64)
	if !t.order.empty() {
		soonest = t.order.lowest()
	}
	if t.disk != nil && t.disk.next != nil {
		soonest = min(soonest, t.disk.nextSpace())
	}
	return soonest
}
