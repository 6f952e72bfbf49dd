package task

import (
	"sync"
)

// Table is what a subtask in a loop keeps from round to round.
type Table interface {
	// Spill moves it to disk, without reserving memory, and returns the bytes freed.
	Spill() (int64, error)
	Close()
}

// Kept is the tables that a job keeps in one process. Its methods are for any goroutine.
type Kept struct {
	mu     sync.Mutex
	tables map[place]*keptTable
}

type place struct{ node, subtask int }

type keptTable struct {
	Table
	users int
	// lost is why spilling it failed, which may have lost records.
	lost error
}

// Borrow returns the table of a node's subtask with the operator's own number, or
// nil. It is left in memory until the task ends.
func (c *Context) Borrow(node int) Table { return c.borrow(node, nil) }

// Keep makes a table the subtask's, and borrows it.
func (c *Context) Keep(table Table) { c.borrow(c.ID, table) }

func (c *Context) borrow(node int, fresh Table) Table {
	k, at := &c.Task.Kept, place{node, c.Subtask()}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.tables == nil {
		k.tables = map[place]*keptTable{}
	}
	if fresh != nil {
		k.tables[at] = &keptTable{Table: fresh}
	}
	kept := k.tables[at]
	if kept == nil {
		return nil
	}
	Must(kept.lost)
	kept.users++
	c.Defer(func() error {
		k.mu.Lock()
		defer k.mu.Unlock()
		kept.users--
		return nil
	})
	return kept.Table
}

// Reclaim spills tables that no task is using, until so many bytes are free.
func (k *Kept) Reclaim(bytes int64) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, kept := range k.tables {
		if kept.users == 0 && kept.lost == nil && bytes > 0 {
			var freed int64
			if freed, kept.lost = kept.Spill(); kept.lost != nil {
				return kept.lost
			}
			bytes -= freed
		}
	}
	return nil
}

// Release closes the tables of some nodes, whose tasks have all ended.
func (k *Kept) Release(ofNode func(node int) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for at, kept := range k.tables {
		if ofNode(at.node) {
			kept.Close()
			delete(k.tables, at)
		}
	}
}
