package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

func (c *timeline) wantDemand(lacking int, idle ...int) {
	c.t.Helper()
	if d := c.Demand(); d.Lacking != lacking || !slices.Equal(d.Idle, idle) {
		c.t.Fatalf("at %v the jobs lack %d slots and %v are idle, want %d and %v", c.elapsed, d.Lacking, d.Idle, lacking, idle)
	}
}

func TestJobsLackWhatTheyCouldUseNow(t *testing.T) {
	c := newTimeline(t, 2, "/a")
	c.wantDemand(0, 0)
	streaming := c.submit(Settings{}, nil, copying(5, graph.Unbounded))
	c.runTo(time.Second)
	c.wantDemand(3)
	c.join(2, "/b", "/c", "/d")
	c.runTo(2 * time.Second)
	c.wantDemand(0, 3)
	c.cancel(streaming)
	c.wantDemand(0, 0, 1, 2, 3)
	c.submit(Settings{}, nil, copying(11, 0)).behave = func(l *launch) { l.takes = time.Hour }
	c.runTo(3 * time.Second)
	c.wantDemand(3)
}

func TestDemandSaysWhereInputWaits(t *testing.T) {
	c := newTimeline(t, 1)
	c.submit(Settings{}, []control.Split{{ID: "1", Size: 10, Hosts: []string{"a", "b"}}, {ID: "2", Size: 5, Hosts: []string{"b"}}, {ID: "3", Size: 7}}, copying(2, 0))
	c.runTo(time.Second)
	if c.wantDemand(2); !maps.Equal(c.Demand().Unread, map[string]int64{"a": 10, "b": 15}) {
		t.Errorf("got %v", c.Demand().Unread)
	}
}

func TestHardPlacementWaitsForAClusterThatCanGrow(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/z")
	hard := Settings{Hard: true, Grows: true}
	j := c.submit(hard, splitsOn("a", "c,b", "b,c"), copying(2, 0))
	never, cancelled := c.submit(hard, splitsOn("x"), copying(1, 0)), c.submit(hard, splitsOn("y"), copying(1, 0))
	c.runTo(time.Second)
	c.cancel(cancelled)
	c.runTo(2 * time.Second)
	if c.wantDemand(0, 1); fmt.Sprint(c.Demand().Stranded) != "[[b c] [x]]" || !strings.Contains(c.statusOf(j).Waiting, "on b or c") || cancelled.outcome == nil {
		t.Fatalf("the demand is %+v, and the job %s", c.Demand(), c.statusOf(j).Waiting)
	}
	c.join(1, "/c")
	if c.runTo(time.Minute - time.Second); j.outcome == nil || j.outcome.Err != nil || j.outcome.Status.RemoteBytes > 0 || never.outcome != nil {
		t.Fatalf("the jobs end with %+v and %+v", j.outcome, never.outcome)
	}
	if c.runTo(time.Minute); never.outcome == nil || !strings.Contains(fmt.Sprint(never.outcome.Err), "only on x, where no TaskManager runs") {
		t.Errorf("at its timeout the job ends with %+v", never.outcome)
	}
}

// dismiss offers a TaskManager back. One that goes takes its results with it, and another joins in its place.
func (w *world) dismiss(m *machine) {
	if m.cut || len(m.down) > 0 {
		return
	}
	wasIdle, before := slices.Contains(w.Demand().Idle, m.number), len(w.trace)
	w.tell(Dismissed{m.number})
	if w.pool.nodes[m.number] != nil {
		w.require(!wasIdle, "an idle TaskManager is not dismissed")
		return
	}
	w.require(!slices.ContainsFunc(w.trace[before:], func(effect string) bool { return effect[:4] == "warn" }), "a dismissal is taken for trouble")
	for _, worker := range w.workers {
		if worker.machine == m && !worker.dead {
			w.require(!slices.ContainsFunc(w.tasks, func(t *playedTask) bool { return t.worker == worker }), "a TaskManager is dismissed while it runs a task")
			w.seen["dismissed with a worker"]++
			worker.dismissed = true
			w.bury(worker)
		}
	}
	w.tell(Left{m.number, control.Lostf("released")})
	w.machines = slices.DeleteFunc(w.machines, func(other *machine) bool { return other == m })
	w.join(m.Joined)
}
