package scheduler

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

func (c *timeline) wantSlots(want ...int) {
	c.t.Helper()
	var got []int
	for _, j := range c.timed {
		got = append(got, c.statusOf(j).Slots)
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("at %v the jobs hold %v slots, want %v", c.elapsed, got, want)
	}
}

func (c *timeline) cancel(j *timedJob) {
	c.tell(Cancelled{j.id, errors.New("enough")})
	c.runTo(c.elapsed)
}

func TestAStreamingJobTakesAllItsSlotsOrNone(t *testing.T) {
	c := newTimeline(t, 2, "/a", "/b")
	first, second := c.submit(Settings{}, nil, copying(3, graph.Unbounded)), c.submit(Settings{}, nil, copying(3, graph.Unbounded))
	c.runTo(time.Hour)
	if c.wantSlots(3, 0); c.statusOf(second).Waiting != "needs 3 slots, has 1" {
		t.Errorf("it waits for %q", c.statusOf(second).Waiting)
	}
	c.cancel(first)
	c.wantSlots(0, 3)
}

func TestTwoJobsNeverEachHoldHalfTheSlots(t *testing.T) {
	c := newTimeline(t, 1)
	for range 2 {
		c.submit(Settings{}, nil, copying(4, graph.Unbounded)).behave = func(l *launch) { l.takes = 5 * time.Second }
	}
	for _, name := range []string{"/a", "/b", "/c", "/d"} {
		c.runTo(c.elapsed + time.Second)
		c.wantSlots(0, 0)
		c.join(1, name)
	}
	c.wantSlots(4, 0)
	c.runTo(9 * time.Second)
	c.wantSlots(0, 4)
	c.runToEnd()
}

func TestBatchJobsComeToHoldEqualShares(t *testing.T) {
	c := newTimeline(t, 3, "/a", "/b")
	for _, want := range [][]int{{6}, {3, 3}, {2, 2, 2}} {
		c.submit(Settings{}, nil, copying(100, 0))
		c.runTo(c.elapsed + 2*time.Second)
		c.wantSlots(want...)
	}
	c.runToEnd()
}

func TestJobsTakeTurnsOnOneSlot(t *testing.T) {
	c := newTimeline(t, 1, "/a")
	for range 3 {
		c.submit(Settings{}, nil, copying(8, 0))
	}
	c.runToEnd()
	for first, j := range c.timed {
		for wave, l := range j.launches {
			if want := time.Duration(first+3*wave) * time.Second; l.at != want {
				t.Errorf("task %d of job %d starts at %v, want %v", wave, j.id, l.at, want)
			}
		}
		if len(j.committed) != 8 {
			t.Errorf("job %d commits %d subtasks", j.id, len(j.committed))
		}
	}
}

func TestBatchTasksDoNotStarveAStreamingJob(t *testing.T) {
	c := newTimeline(t, 4, "/a")
	c.submit(Settings{}, nil, copying(100, 0)).behave = func(l *launch) { l.takes = time.Duration(1+l.ID.Subtask%4) * time.Second }
	c.runTo(0)
	c.submit(Settings{}, nil, copying(3, graph.Unbounded))
	c.runTo(3 * time.Second)
	c.wantSlots(1, 3)
}

func TestAStreamingJobThatWaitsForAnothersSlotsHoldsUpNoBatchJob(t *testing.T) {
	c := newTimeline(t, 4, "/a")
	c.submit(Settings{}, nil, copying(3, graph.Unbounded))
	c.submit(Settings{}, nil, copying(2, graph.Unbounded))
	batch := c.submit(Settings{}, nil, copying(8, 0))
	if c.runTo(time.Minute); batch.endedAt != 8*time.Second {
		t.Errorf("the batch job ends at %v", batch.endedAt)
	}
}

func TestARestartingStreamKeepsItsSlotsFromAQueuedOne(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/b", "/c")
	c.submit(Settings{Restarts: 1, Recoveries: 1}, nil, copying(2, graph.Unbounded))
	c.submit(Settings{}, nil, copying(2, graph.Unbounded))
	c.runTo(time.Second)
	c.cutOff("/a")
	c.runTo(time.Minute)
	c.wantSlots(2, 0)
}

func TestALingeringStreamsSlotsGoToItsFollowerOrAreFreedWhenItRetires(t *testing.T) {
	for _, followed := range []bool{true, false} {
		c := newTimeline(t, 3, "/a")
		c.submit(Settings{}, nil, copying(1, graph.Unbounded))
		first := c.submit(Settings{Lingers: true}, nil, copying(2, graph.Unbounded))
		c.submit(Settings{}, nil, copying(2, graph.Unbounded))
		c.runTo(time.Second)
		c.cancel(first)
		if c.wantSlots(1, 0, 0); followed {
			c.follows = first.id
			c.submit(Settings{}, nil, copying(2, graph.Unbounded))
			c.runTo(c.elapsed)
			c.wantSlots(1, 0, 0, 2)
		} else {
			c.tell(Retired{first.id})
			c.wantSlots(1, 0, 2)
		}
	}
}

func TestSlotsAreSpreadInProportionOverTaskManagers(t *testing.T) {
	for _, traits := range []graph.Traits{0, graph.Unbounded} {
		c := newTimeline(t, 4, "/a", "/b")
		c.join(8, "/c")
		c.submit(Settings{}, nil, copying(8, traits))
		c.runTo(0)
		if got, want := c.FreeSlots(), (map[int]int{0: 2, 1: 2, 2: 4}); !maps.Equal(got, want) {
			t.Errorf("the free slots are %v, want %v", got, want)
		}
	}
}

func TestChainsShareASlotOnlyWithinTheirGroup(t *testing.T) {
	for group, want := range map[string][]string{"": {"/a", "/b", "/a", "/b"}, "apart": {"/a", "/b", "/c", "/d"}} {
		c := newTimeline(t, 1, "/a", "/b", "/c", "/d")
		j := c.submit(Settings{}, nil, func(b *graphtest.Builder) {
			b.Sink(b.Keyed("sum", 2, b.Source(2, graph.Unbounded)))
			b.Nodes[1].Group = group
		})
		c.runTo(0)
		var got []string
		for _, task := range c.statusOf(j).Tasks {
			got = append(got, task.TaskManager)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with the group %q the tasks are on %q, want %q", group, got, want)
		}
	}
}
