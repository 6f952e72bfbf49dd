package operators

import (
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// cell is a key's state as it is stored.
type cell[V any] struct {
	Value V
	// Changed is the time of the last change, and Watched is set while an expiry
	// timer is due. They are kept only under a time to live.
	Changed int64
	Watched bool
}

// cells is one subtask's part of a ValueState.
//
// Whether a value has expired goes by the time of the record or timer that
// reads it, so that it does not depend on when the watermark came. The
// watermark only frees the memory.
type cells[V any] struct {
	*scope
	table      *state.Table[cell[V]]
	expiry     *state.Table[struct{}]
	timeToLive int64
	mutable    bool
	// known is the key's entry in the turn knownIn, which saves a Set the search of its Get.
	known   int32
	knownIn uint64
}

func (v *ValueState[V]) attach(to host) {
	if !to.isKeyed("keyed state") {
		return
	}
	if v.name == "" || v.timeToLive < 0 {
		to.node.Env.Failf("a state needs a name, and a time to live that is not negative")
	}
	values := build.Declare(to.node, state.Spec[cell[V]]{Name: v.name, Key: to.keyed.key})
	var expiries state.Spec[struct{}]
	if v.timeToLive > 0 {
		expiries = build.Declare(to.node, state.Spec[struct{}]{Name: v.name + " (expiry)", Key: to.keyed.key, Ordered: true})
	}
	to.keyed.keepsStrings = to.keyed.keepsStrings || values.Values != nil && values.Values.HasStrings()
	to.keyed.bind(v, func(in *scope) any {
		c := &cells[V]{scope: in, table: state.Open(in.c.Store(), values), timeToLive: v.timeToLive, mutable: values.Values.Mutable()}
		if c.timeToLive > 0 {
			c.expiry = state.Open(in.c.Store(), expiries)
			in.expiries = append(in.expiries, expiry{c.expiry.Soonest, c.dropExpired})
		}
		return c
	})
}

func (c *cells[V]) expired(found *cell[V], now int64) bool {
	return found.Watched && c.timeToLive > 0 && now >= found.Changed+c.timeToLive
}

// find returns the key's value, or nil. The pointer is good while the key is current.
func (c *cells[V]) find() *V {
	id, err := c.table.Get(c.packed, 0)
	if task.Must(err); id == state.Absent || c.expired(&c.table.Values[id], c.now) {
		return nil
	}
	if c.known, c.knownIn = id, c.turn; c.mutable {
		c.table.Touch(id) // the caller can change what the value points to
	}
	return &c.table.Values[id].Value
}

// edit returns the key's value to be changed, making it if there is none.
func (c *cells[V]) edit() *V {
	id := c.known
	if c.knownIn == c.turn {
		c.table.Touch(id)
	} else {
		var err error
		id, _, err = c.table.Put(c.packed, 0)
		task.Must(err)
	}
	found := &c.table.Values[id]
	switch {
	case c.timeToLive == 0:
		found.Watched = false
	case !found.Watched:
		found.Changed, found.Watched = c.now, true
		c.set(c.expiry, c.now+c.timeToLive)
	case c.expired(found, c.now):
		*found = cell[V]{Changed: c.now, Watched: true}
	default:
		found.Changed = max(found.Changed, c.now)
	}
	return &found.Value
}

func (c *cells[V]) clear() {
	c.knownIn = 0
	id, err := c.table.Get(c.packed, 0)
	if task.Must(err); id != state.Absent {
		c.table.Delete(id)
	}
}

// dropExpired looks at each key whose timer is due, and sets the timer again if
// the key has changed since.
func (c *cells[V]) dropExpired(upTo int64) error {
	var key []byte
	return c.expiry.TakeDue(upTo, func() int { return dueAtOnce }, func(at int64, timers []int32) error {
		for _, timer := range timers {
			key = append(key[:0], c.expiry.Index().Key(timer)...)
			id, err := c.table.Get(hashtable.View(key), 0)
			if err == nil && id != state.Absent {
				if deadline := c.table.Values[id].Changed + c.timeToLive; deadline > max(at, upTo) {
					_, _, err = c.expiry.Put(hashtable.View(key), deadline)
				} else {
					c.table.Delete(id)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
