package task

import (
	"sync"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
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
		if kept.users == 0 && bytes > 0 {
			freed, err := kept.Spill()
			if bytes -= freed; err != nil {
				return err
			}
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

// NewAllowance returns one of so many equal parts of a spilling operator's
// memory, which the caller releases. The spilling operators of a stage share their slot's.
func (c *Context) NewAllowance(parts int) *memory.Allowance {
	plan, spilling := c.Task.Plan, 0
	stage := &plan.Stages[plan.StageOf(c.ID)]
	for _, chain := range stage.Chains {
		for _, node := range plan.Chains[chain].Nodes {
			if plan.Nodes[node].Is(graph.Spills) && !plan.Nodes[node].Streaming {
				spilling++
			}
		}
	}
	return c.Task.Memory.Allow(parts * max(1, spilling) * max(1, min(c.Task.Slots, stage.Parallelism)))
}

// Allowance is NewAllowance, released when the task ends.
func (c *Context) Allowance(parts int) *memory.Allowance {
	allowance := c.NewAllowance(parts)
	c.Defer(func() error {
		allowance.Release()
		return nil
	})
	return allowance
}

// BufferRoom is how many bytes each end of an exchange may hold outside the budget.
func (j *Job) BufferRoom() int { return int(min(2<<20, j.Memory.Limit()/16/int64(max(1, j.Slots)))) }
