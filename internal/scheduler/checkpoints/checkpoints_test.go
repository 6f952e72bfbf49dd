package checkpoints

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

var (
	start         = time.Unix(1000, 0)
	first, second = control.TaskID{Subtask: 0}, control.TaskID{Subtask: 1}
)

func twoTasks() *Coordinator {
	c := New(Settings{Interval: time.Second, Timeout: time.Minute})
	c.Add(first, "the first", start)
	c.Add(second, "the second", start)
	return c
}

// snapshot has one state and one piece, both marked with a letter.
func snapshot(task control.TaskID, mark byte) control.Snapshot {
	return control.Snapshot{
		States:   []control.State{{Subtask: task.Subtask, Watermark: int64(mark)}},
		Prepared: []control.Prepared{{Subtask: task.Subtask, Data: []byte{mark}}},
	}
}

func pass(t *testing.T, c *Coordinator, task control.TaskID, barrier int64, mark byte) {
	t.Helper()
	if err := c.Passed(task, control.BarrierPassed{Barrier: barrier, Snapshot: snapshot(task, mark)}); err != nil {
		t.Fatal(err)
	}
}

// wantSealed takes the marks of the states, a slash, and those of the pieces.
func wantSealed(t *testing.T, c *Coordinator, want string) {
	t.Helper()
	var got []byte
	if a := c.Seal(); a != nil {
		for _, state := range a.States {
			got = append(got, byte(state.Watermark))
		}
		got = append(got, '/')
		for _, piece := range a.Prepared {
			got = append(got, piece.Data...)
		}
	}
	if string(got) != want {
		t.Fatalf("sealed %q, want %q", got, want)
	}
}

func TestOneCheckpointAtATimeAndAnIntervalApart(t *testing.T) {
	c := twoTasks()
	if due := start.Add(time.Second); !c.WakeAt().Equal(due) || c.Begin(due.Add(-1), 0) != nil {
		t.Fatalf("it wakes at %v, or began early", c.WakeAt())
	}
	if a := c.Begin(start.Add(time.Second), 7); a.Barrier != 1 || a.Discoveries != 7 || c.Begin(start.Add(time.Hour), 0) != nil {
		t.Fatalf("began %+v, or a second", a)
	}
	pass(t, c, second, 1, 'b')
	wantSealed(t, c, "")
	pass(t, c, first, 1, 'a')
	wantSealed(t, c, "ab/ab")
	wantSealed(t, c, "")
	if c.Expired(start.Add(time.Hour)) != nil || !c.WakeAt().IsZero() {
		t.Error("a checkpoint that is being stored can expire")
	}
	if c.Committed(); !c.WakeAt().Equal(start.Add(2 * time.Second)) {
		t.Errorf("the next is due at %v", c.WakeAt())
	}
}

func TestATaskThatEndsAfterTheBarrierIsCutAtTheBarrier(t *testing.T) {
	c := twoTasks()
	c.Begin(start.Add(time.Second), 0)
	pass(t, c, first, 1, 'a')
	c.Ended(first, snapshot(first, 'b'))
	wantSealed(t, c, "")
	c.Ended(second, snapshot(second, 'c'))
	wantSealed(t, c, "ac/ac")
	c.Committed()
	if c.Begin(start.Add(time.Hour), 0) != nil {
		t.Error("a barrier was sent to no task")
	}
	c.BeginLast(start.Add(time.Hour), 0)
	wantSealed(t, c, "bc/b")
}

func TestAnExpiredCheckpointNamesItsTaskAndHandsOnItsOutput(t *testing.T) {
	c := twoTasks()
	c.Begin(start.Add(time.Second), 0)
	pass(t, c, first, 1, 'a')
	deadline := c.WakeAt()
	if err := c.Expired(deadline); c.Expired(deadline.Add(-1)) != nil || err == nil || !strings.HasPrefix(err.Error(), "the second had not passed the barrier after 1m0s") {
		t.Fatal(err)
	}
	c.GiveUp()
	c.Begin(deadline, 0)
	pass(t, c, second, 1, 'b')
	pass(t, c, first, 2, 'c')
	wantSealed(t, c, "")
	pass(t, c, second, 2, 'd')
	wantSealed(t, c, "cd/acbd")
}

func TestOnlyTheCurrentBarriersErrorCounts(t *testing.T) {
	c, full := twoTasks(), errors.New("disk full")
	c.Begin(start.Add(time.Second), 0)
	if err := c.Passed(first, control.BarrierPassed{Barrier: 1, Err: full}); !errors.Is(err, full) {
		t.Fatal(err)
	}
	c.GiveUp()
	c.Begin(start.Add(time.Hour), 0)
	if err := c.Passed(second, control.BarrierPassed{Barrier: 1, Err: full}); err != nil {
		t.Error(err)
	}
}

func TestRequestsGoInOrderAndAreHandedBack(t *testing.T) {
	c := twoTasks()
	requests := []Request{{ID: 1, Stop: true}, {ID: 2, Savepoint: "/s"}}
	for _, request := range requests {
		c.Request(request)
	}
	if a := c.Begin(start, 0); a.Request != requests[0] || !a.Closed || a.Last {
		t.Errorf("began %+v", a)
	}
	if got := c.Unanswered(); !slices.Equal(got, requests) || c.Unanswered() != nil {
		t.Errorf("got %v", got)
	}
}
