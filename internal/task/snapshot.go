package task

import (
	"cmp"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/state"
)

// Prepare hands over a piece of a sink's output with the current Barrier or End.
func (c *Context) Prepare(piece []byte) {
	c.Task.prepared = append(c.Task.prepared, control.Prepared{Node: c.ID, Subtask: c.Subtask(), Data: piece})
}

// Store returns the operator's tables, which are saved at each barrier. The
// operator opens its tables and then calls Load.
func (c *Context) Store() *state.Store {
	if c.store == nil {
		t := c.Task
		c.store = t.State.NewStore(t.ctx, state.Owner{
			Node: c.ID, Subtask: c.Subtask(), Parallelism: c.Node.Parallelism, Epoch: t.Spec.Run.Epoch,
			Durable: c.Node.ID != "", Streaming: c.Node.Streaming, Restore: t.Spec.Restores[c.ID],
		})
		c.Defer(c.store.Close)
	}
	return c.store
}

// RestoredWatermark is the watermark that a node starts this run with.
func (t *Task) RestoredWatermark(node int) int64 {
	if restore := t.Spec.Restores[node]; restore != nil {
		return restore.Watermark
	}
	return eventtime.None
}

// atEnd stands for a barrier in the snapshot that a task takes when it ends.
const atEnd = 0

// capture encodes the chain's state as it is now. The function it returns waits
// until that is stored and the barrier before is reported; any goroutine may call it.
func (t *Task) capture(barrier int64) func() (control.Snapshot, error) {
	snapshot := control.Snapshot{Prepared: t.prepared}
	t.prepared = nil
	var failure error
	var saves []func(*control.State) error
	for _, c := range t.operators {
		if !c.Node.Streaming || c.Node.ID == "" {
			continue
		}
		s := control.State{Node: c.ID, Subtask: c.Subtask(), Watermark: c.Watermark}
		if source, ok := t.head.(Source); ok && c == t.root {
			failure = c.blame(source.Save(&s))
		}
		snapshot.States, saves = append(snapshot.States, s), append(saves, c.save(barrier))
	}
	earlier := t.reported
	return func() (control.Snapshot, error) {
		if earlier != nil {
			<-earlier
		}
		for i, save := range saves {
			failure = cmp.Or(failure, save(&snapshot.States[i]))
		}
		return snapshot, failure
	}
}

func (c *Context) save(barrier int64) func(*control.State) error {
	// Nothing will reach an operator that has ended, so it needs no tables.
	if c.store == nil || barrier == atEnd {
		return func(*control.State) error { return nil }
	}
	c.Task.switchTo(c)
	stored := c.store.Save(barrier)
	c.Task.switchTo(c.Task.root)
	return func(s *control.State) error { return c.blame(stored(s)) }
}

func (t *Task) reportBarrier(barrier int64) {
	stored, reported := t.capture(barrier), make(chan struct{})
	t.reported = reported
	go func() {
		defer close(reported)
		snapshot, err := stored()
		t.report(control.BarrierPassed{Barrier: barrier, Snapshot: snapshot, Err: err})
	}()
}
