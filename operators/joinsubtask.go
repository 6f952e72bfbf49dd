package operators

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/hashjoin"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/task"
)

// maxBroadcast is the largest hash table that every subtask builds for a side that is measured to be small.
const maxBroadcast = 16 << 20

const broadcastCounter = "joins that broadcast a side for its size"

// joinSubtask picks, from the sizes of a join's inputs, how one subtask joins them.
type joinSubtask struct {
	*hashjoin.Join
	c      *task.Context
	inputs [2]storedInput
	// push takes the side that is not stored, if the other is broadcast by a hint.
	push  any
	probe *hashjoin.Probe
}

type storedInput struct {
	task.Stored
	read func(task.Share, func(records.Batch) error) error
}

func (s *joinSubtask) instance(hint broadcastHint, flush func() error) task.Instance {
	s.c.OnStart(func() error {
		if hint.given {
			return s.build(hint.side, task.Own)
		}
		return nil
	})
	return task.Instance{Inputs: []any{s.push}, Handle: atEnd(s.c, func() (err error) {
		if !hint.given {
			err = s.joinStored()
		}
		if err == nil {
			err = s.probe.Finish()
		}
		if err != nil {
			return err
		}
		return flush()
	})}
}

func (s *joinSubtask) joinStored() error {
	built, building, probing := s.smaller(task.Whole), task.Whole, task.Even
	if !s.broadcasts(built) {
		built, building, probing = s.smaller(task.Own), task.Own, task.Own
		if s.lasts(1-built, task.Own) && !s.lasts(built, task.Own) {
			built = 1 - built
		}
	} else if s.c.Subtask() == 0 {
		s.c.Counter(broadcastCounter).Add(1)
	}
	if err := s.build(built, building); err != nil {
		return err
	}
	return s.inputs[1-built].read(probing, s.probe.Push)
}

func (s *joinSubtask) needs(side int, share task.Share) int64 {
	return hashjoin.Needs(s.inputs[side].Measure(share))
}

func (s *joinSubtask) smaller(share task.Share) int {
	if s.needs(hashjoin.Left, share) < s.needs(hashjoin.Right, share) {
		return hashjoin.Left
	}
	return hashjoin.Right
}

// broadcasts gives every subtask the same answer, so it goes by nothing but the plan and the whole inputs.
func (s *joinSubtask) broadcasts(small int) bool {
	node, plan := s.c.Node, s.c.Task.Plan
	if node.Parallelism == 1 || node.KeyedBy != graph.NoKey || s.Lone[small] != hashjoin.NoneAlone || s.inputs[0].Invariant() || s.inputs[1].Invariant() {
		return false
	}
	size := s.needs(small, task.Whole)
	return size <= maxBroadcast && 2*size*int64(node.Parallelism) <= s.needs(1-small, task.Whole) &&
		slices.ContainsFunc(plan.Inputs(s.c.ID), func(edge int) bool { return plan.Edges[edge].Partitioning == graph.Hash })
}

// lasts reports whether a side's table is worth keeping for the next round of a
// loop. The answer is the same in every round, and so is the side that is then built on.
func (s *joinSubtask) lasts(side int, share task.Share) bool {
	return s.inputs[side].Invariant() && s.needs(side, share) <= s.Allowance.Share()
}

// build makes the table of a side, unless an earlier round has, and starts to probe it.
func (s *joinSubtask) build(side int, share task.Share) (err error) {
	table, _ := s.c.Borrow(s.c.ID).(*hashjoin.Table)
	if table == nil {
		if table, err = s.fill(side, share); err != nil {
			return err
		}
	}
	s.probe = s.Probe(table, side)
	s.c.Defer(s.probe.Close)
	return nil
}

func (s *joinSubtask) fill(side int, share task.Share) (*hashjoin.Table, error) {
	table, lasts, kept := s.NewTable(side), s.lasts(side, share), false
	if lasts {
		table = s.NewLastingTable(side, s.c.NewAllowance(1))
	}
	s.c.Defer(func() error {
		if !kept {
			table.Close()
		}
		return nil
	})
	table.Expect(s.inputs[side].Measure(share))
	if err := s.inputs[side].read(share, table.Add); err != nil {
		return nil, err
	}
	if err := table.Seal(); err != nil {
		return nil, err
	}
	if kept = lasts; kept {
		s.c.Keep(table)
	}
	return table, nil
}
