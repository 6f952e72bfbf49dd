package hashjoin

import (
	"context"

	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/spill"
)

// Set is a lasting Table with one record for each key: the last that was added.
// On disk it is a log of all that was added, which is rewritten when it has doubled.
type Set struct {
	*Table
	// compact is how many records the log had when it was last known to have no others.
	compact int64
}

// NewSet returns an empty Set.
func NewSet(side Side, disk *spill.Disk, allowance *memory.Allowance) *Set {
	t := newTable(side, disk, allowance, 0, true)
	t.lasting = true
	return &Set{Table: t}
}

// Seal ends a run of Adds. The allowance is for rewriting the log.
func (s *Set) Seal(ctx context.Context, allowance *memory.Allowance) error {
	if err := s.Table.Seal(); err != nil || s.spilled == nil {
		return err
	}
	var logged int64
	for partition := range s.divider.FanOut {
		logged += s.spilled.Volume(partition).Records
	}
	if s.compact == 0 {
		s.compact = logged
	}
	if logged <= 2*s.compact {
		return nil
	}
	fresh := NewSet(s.side, s.disk, s.allowance)
	err := s.Each(ctx, allowance, fresh.Add)
	if err == nil {
		err = fresh.Table.Seal()
	}
	if err != nil {
		fresh.Close()
		return err
	}
	s.spilled.Close()
	s.Table, s.compact = fresh.Table, fresh.added
	return nil
}

// Each passes on every record of a sealed Set, as a Join gives them.
func (s *Set) Each(ctx context.Context, allowance *memory.Allowance, visit func(records.Batch) error) error {
	return s.eachLatest(ctx, allowance, visit)
}

func (t *Table) eachLatest(ctx context.Context, allowance *memory.Allowance, visit func(records.Batch) error) error {
	err := t.each(batchLimit(t.width()), nil, func(batch records.Batch, _ []string) error { return visit(batch) })
	if !t.lasting {
		t.clear()
	}
	for partition := t.inMemory; t.spilled != nil && partition < t.divider.FanOut && err == nil; partition++ {
		var child *Table
		if child, err = t.load(ctx, t.side, t.spilled, partition, allowance, true); err == nil {
			err = child.eachLatest(ctx, allowance, visit)
			child.Close()
		}
	}
	return err
}

// ProbeSet starts probing a sealed Set, which is the join's right side.
func (j *Join) ProbeSet(s *Set) *Probe {
	p := j.Probe(s.Table, Right)
	p.fixed = true
	return p
}
