package operators

import (
	"math"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// reach is a time in the first of the panes that a key has in a window, and one in the last. Only those between are looked up.
type reach struct{ First, Last int64 }

var nowhere = reach{math.MaxInt64, math.MinInt64}

func (r *reach) include(other reach) {
	r.First, r.Last = min(r.First, other.First), max(r.Last, other.Last)
}

// paneTimers has a timer for the next window of each key with shared panes, under the window's last millisecond.
//
// The timers that one window's firing sets are carried in a list. Most fire from there
// in their turn, and the rest go in the table before a checkpoint.
type paneTimers[K any] struct {
	table  *state.Table[reach]
	packer *hashtable.Keys[K]
	// next is the carried timers, all for nextAt, and due those that are being fired.
	next, due carried[K]
	nextAt    int64
	carries   int
	// new is timers on their way to the table.
	new struct {
		keys  []string
		times []int64
		panes []reach
	}
	ids    []int32
	spaces []int64
}

type carried[K any] struct {
	keys  []K
	panes []reach
}

// The memory of carried timers is not reserved, so there are at most about maxCarried. They go
// through the table every maxCarries windows, or a few old keys would pin many blocks of strings.
const maxCarried, maxCarries = 1 << 13, 32

func (c *carried[K]) clear() {
	clear(c.keys)
	c.keys, c.panes = c.keys[:0], c.panes[:0]
}

func (t *paneTimers[K]) soonest() int64 {
	if len(t.next.keys) == 0 {
		return t.table.Soonest()
	}
	return min(t.nextAt, t.table.Soonest())
}

// add takes a timer, whose key must hold until store.
func (t *paneTimers[K]) add(key string, at int64, panes reach) {
	t.new.keys, t.new.times, t.new.panes = append(t.new.keys, key), append(t.new.times, at), append(t.new.panes, panes)
}

// store puts what has been added in the table.
func (t *paneTimers[K]) store() error {
	keys, times, panes := t.new.keys, t.new.times, t.new.panes
	if len(keys) == 0 {
		return nil
	}
	defer clear(keys)
	t.new.keys, t.new.times, t.new.panes, t.ids = keys[:0], times[:0], panes[:0], task.Resize(t.ids, len(keys))
	fresh, err := t.table.PutAll(keys, times, t.ids)
	if err != nil {
		return err
	}
	for _, id := range fresh {
		t.table.Values[id] = nowhere
	}
	for i, id := range t.ids {
		t.table.Values[id].include(panes[i])
	}
	return nil
}

func (t *paneTimers[K]) storeCarried() error {
	defer t.next.clear()
	for i, key := range t.packer.Pack(t.next.keys) {
		t.add(key, t.nextAt, t.next.panes[i])
	}
	return t.store()
}

// carry sets a key's timer for the window after the one that is being fired.
func (t *paneTimers[K]) carry(key K, at int64, panes reach) {
	t.nextAt, t.next.keys, t.next.panes = at, append(t.next.keys, key), append(t.next.panes, panes)
}

// firing takes some of a window's timers, with their keys in table form too.
type firing[K any] func(last int64, keys []K, packed []string, panes []reach) error

// takeDue fires the timers up to a time in order, in groups of at most limit().
func (t *paneTimers[K]) takeDue(upTo int64, limit func() int, store *state.Store, fire firing[K]) (err error) {
	for last := t.soonest(); err == nil && last <= upTo && last != math.MaxInt64; last = t.soonest() {
		if t.carries++; last == t.nextAt && t.carries%maxCarries != 0 {
			err = t.takeCarried(last, limit, store, fire)
		} else {
			err = t.storeCarried()
		}
		if err == nil {
			err = t.table.TakeDue(last, limit, func(at int64, ids []int32) error { return t.takeStored(at, ids, fire) })
		}
	}
	return err
}

// takeCarried takes with each timer the one that its key may have in the table.
func (t *paneTimers[K]) takeCarried(last int64, limit func() int, store *state.Store, fire firing[K]) (err error) {
	t.due, t.next = t.next, t.due
	defer t.due.clear()
	all := t.packer.Pack(t.due.keys)
	for from, to := 0, 0; from < len(all) && err == nil; from = to {
		to = min(len(all), from+limit())
		packed, panes := all[from:to], t.due.panes[from:to]
		t.spaces = task.Resize(t.spaces, len(packed))
		for i := range t.spaces {
			t.spaces[i] = last
		}
		t.table.Prefetch(packed, t.spaces)
		for i, key := range packed {
			if id, err := t.table.Get(key, last); err != nil {
				return err
			} else if id != state.Absent {
				panes[i].include(t.table.Values[id])
				t.table.Delete(id)
			}
		}
		if err = fire(last, t.due.keys[from:to], packed, panes); err == nil {
			err = store.Settle()
		}
	}
	return err
}

func (t *paneTimers[K]) takeStored(last int64, ids []int32, fire firing[K]) error {
	defer t.due.clear()
	t.due.keys = task.Resize(t.due.keys, len(ids))
	for _, id := range ids {
		t.due.panes = append(t.due.panes, t.table.Values[id])
	}
	if err := t.packer.Unpack(t.table.Index(), ids, t.due.keys); err != nil {
		return err
	}
	if err := fire(last, t.due.keys, t.packer.Pack(t.due.keys), t.due.panes); err != nil || len(t.next.keys) < maxCarried {
		return err
	}
	return t.storeCarried()
}
