package task

import (
	"errors"
	"testing"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

type failingTable struct{ spills int }

var errFull = errors.New("the disk is full")

func (f *failingTable) Spill() (int64, error) {
	f.spills++
	return 0, errFull
}

func (*failingTable) Close() {}

func TestATableIsNotSpilledInUseNorUsedAfterItsSpillFailed(t *testing.T) {
	job := &Job{Plan: &graph.Plan{Graph: graph.Graph{Nodes: make([]graph.Node, 1)}}}
	first, table := New(t.Context(), job, control.Task{}, nil), &failingTable{}
	first.Add(0).Keep(table)
	if err := job.Kept.Reclaim(1); err != nil || table.spills > 0 {
		t.Fatalf("a borrowed table was spilled: %v", err)
	}
	if err := errors.Join(first.close(nil), job.Kept.Reclaim(1)); !errors.Is(err, errFull) {
		t.Fatalf("reclaiming gave %v", err)
	}
	if err := Guard(func() error {
		New(t.Context(), job, control.Task{}, nil).Add(0).Borrow(0)
		return nil
	}); !errors.Is(err, errFull) {
		t.Fatalf("borrowing gave %v", err)
	}
}
