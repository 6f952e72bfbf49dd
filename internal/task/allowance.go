package task

import (
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
)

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
func (c *Context) Allowance(parts int) *memory.Allowance { return c.Own(c.NewAllowance(parts)) }

// Own has an allowance released when the task ends.
func (c *Context) Own(allowance *memory.Allowance) *memory.Allowance {
	c.Defer(func() error {
		allowance.Release()
		return nil
	})
	return allowance
}

// BufferRoom is how many bytes each end of an exchange may hold outside the budget.
func (j *Job) BufferRoom() int { return int(min(2<<20, j.Memory.Unit()/16/int64(max(1, j.Slots)))) }
