package scheduler

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

// splitsOn makes a split for each word, which is its hosts with commas between, or "-" for none.
func splitsOn(words ...string) (splits []control.Split) {
	for i, word := range words {
		splits = append(splits, control.Split{ID: fmt.Sprint(word, "#", i), Size: 100})
		if word != "-" {
			splits[i].Hosts = strings.Split(word, ",")
		}
	}
	return splits
}

func copying(parallelism int, traits graph.Traits) func(*graphtest.Builder) {
	return func(b *graphtest.Builder) { b.Sink(b.Source(parallelism, traits)) }
}

func shuffling(sources, sums int) func(*graphtest.Builder) {
	return func(b *graphtest.Builder) { b.Sink(b.Keyed("sum", sums, b.Source(sources, 0))) }
}

// storing has its source store a result, which the same slice of the next stage reads.
func storing(parallelism int) func(*graphtest.Builder) {
	return func(b *graphtest.Builder) {
		sink := b.Sink(b.Source(parallelism, 0))
		b.Nodes[sink].Group = "apart"
	}
}

// occupy has a job take a slot on each of some hosts for good.
func (c *timeline) occupy(hosts ...string) {
	for _, host := range hosts {
		c.submit(Settings{}, splitsOn(host), copying(1, graph.Unbounded|graph.StaysLocal))
	}
	c.runTo(c.elapsed)
}

func (j *timedJob) launchesOf(chain int) (launches []*launch) {
	return slices.DeleteFunc(slices.Clone(j.launches), func(l *launch) bool { return l.ID.Chain != chain })
}

// wantPlaces compares where, when and at which level the subtasks of a chain have last started.
func (c *timeline) wantPlaces(j *timedJob, chain int, want ...string) {
	c.t.Helper()
	var got []string
	for _, task := range c.statusOf(j).Tasks {
		if task.ID.Chain == chain {
			l := j.launches[slices.IndexFunc(j.launches, func(l *launch) bool { return l.ID == task.ID })]
			got = append(got, fmt.Sprint(l.on, " ", l.at, " ", task.Level))
		}
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("chain %d ran at\n     %q\nwant %q", chain, got, want)
	}
}

func TestATaskIsLetOneLevelFurtherAfterEachWait(t *testing.T) {
	const s = time.Second
	near, all := []string{"r1/a/1", "r1/a/2", "r1/b", "r2/c"}, control.Waits{control.ProcessLocal: 1 * s, control.NodeLocal: 2 * s, control.RackLocal: 4 * s}
	for _, c := range []struct {
		name  string
		waits control.Waits
		// taken is how many of the nearest TaskManagers are busy when the task is ready, at 1s.
		taken int
		want  string
	}{
		{"its data's process is free", all, 0, "r1/a/1 1s PROCESS_LOCAL"},
		{"its data's host has room", all, 1, "r1/a/2 2s NODE_LOCAL"},
		{"its data's rack has room", all, 2, "r1/b 4s RACK_LOCAL"},
		{"only another rack has room", all, 3, "r2/c 8s ANY"},
		{"one wait for every level", everyLevel(3 * s), 3, "r2/c 10s ANY"},
		{"no wait for the process", control.Waits{control.NodeLocal: 2 * s, control.RackLocal: 4 * s}, 1, "r1/a/2 1s NODE_LOCAL"},
		{"no wait for the host", control.Waits{control.ProcessLocal: 1 * s, control.RackLocal: 4 * s}, 2, "r1/b 2s RACK_LOCAL"},
		{"no wait for the rack", control.Waits{control.ProcessLocal: 1 * s, control.NodeLocal: 2 * s}, 3, "r2/c 4s ANY"},
		{"no wait at all", control.Waits{}, 3, "r2/c 1s ANY"},
		{"no wait, and still the nearest", control.Waits{}, 2, "r1/b 1s RACK_LOCAL"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := newTimeline(t, 1, near[0])
			j := cluster.submit(Settings{Waits: c.waits}, nil, storing(1))
			// These wait for slots, and have their turns before the job's second task.
			for range c.taken {
				cluster.submit(Settings{}, nil, copying(1, graph.Unbounded))
			}
			cluster.runTo(s / 2)
			cluster.join(1, near[1:max(1, c.taken)]...)
			cluster.runTo(s)
			cluster.join(1, near[max(1, c.taken):]...)
			cluster.runTo(time.Minute)
			cluster.wantPlaces(j, 1, c.want)
		})
	}
}

func TestASourceStartsNearItsSplit(t *testing.T) {
	for _, c := range []struct {
		name  string
		split control.Split
		busy  []string
		want  string
	}{
		{"on its host", control.Split{Hosts: []string{"c"}}, nil, "r2/c 0s NODE_LOCAL"},
		{"on any of its hosts", control.Split{Hosts: []string{"a", "d"}}, []string{"a"}, "r2/d 0s NODE_LOCAL"},
		{"in its host's rack", control.Split{Hosts: []string{"c"}}, []string{"c"}, "r2/d 1s RACK_LOCAL"},
		{"anywhere in the end", control.Split{Hosts: []string{"c"}}, []string{"c", "d"}, "r1/a 2s ANY"},
		{"at once if it has no hosts", control.Split{}, []string{"a"}, "r1/b 0s NO_PREF"},
		{"at once if its host has no TaskManager", control.Split{Hosts: []string{"x"}}, nil, "r1/a 0s ANY"},
		{"at once in its rack if only that has any", control.Split{Hosts: []string{"x"}, Racks: []string{"r2"}}, nil, "r2/c 0s RACK_LOCAL"},
		{"after one wait if only its rack has any", control.Split{Hosts: []string{"x"}, Racks: []string{"r2"}}, []string{"c", "d"}, "r1/a 1s ANY"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := newTimeline(t, 1, "r1/a", "r1/b", "r2/c", "r2/d")
			cluster.occupy(c.busy...)
			j := cluster.submit(Settings{Waits: everyLevel(time.Second)}, []control.Split{c.split}, copying(1, 0))
			cluster.runTo(time.Minute)
			if cluster.wantPlaces(j, 0, c.want); j.endedAt != j.launches[0].at+time.Second {
				t.Errorf("the task waits again for its split, and ends at %v", j.endedAt)
			}
		})
	}
}

func TestEveryHostWithSplitsGetsAReader(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/b", "/c")
	j := c.submit(Settings{Waits: everyLevel(time.Minute)}, splitsOn("a", "x", "a", "b", "b", "c"), copying(3, 0))
	c.runTo(time.Hour)
	if len(j.launches) != 3 || j.endedAt >= time.Minute || slices.ContainsFunc(j.launches, func(l *launch) bool { return l.at > 0 }) {
		t.Errorf("%d tasks were launched, not all at once, and the job ended at %v", len(j.launches), j.endedAt)
	}
}

func TestAWaitEndsWhenItsHostLeaves(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/b")
	c.occupy("a")
	j := c.submit(Settings{Waits: everyLevel(time.Minute)}, splitsOn("a"), copying(1, 0))
	c.runTo(time.Second)
	if waiting := c.statusOf(j).Waiting; !strings.Contains(waiting, "near its data") {
		t.Errorf("it waits for %q", waiting)
	}
	c.cutOff("/a")
	c.runTo(2 * time.Second)
	c.wantPlaces(j, 0, "/b 1s ANY")
}

func TestAFreeSlotGoesToTheNearestTaskAndNotTheOldest(t *testing.T) {
	c := newTimeline(t, 1, "r1/a", "r1/b", "r2/c")
	c.occupy("b", "c")
	j := c.submit(Settings{}, splitsOn("c", "b", "-", "a"), copying(4, 0))
	c.runTo(time.Minute)
	if first, want := j.launches[0], []string{"a#3", "-#2", "b#1", "c#0"}; first.ID.Subtask != 3 || !slices.Equal(first.read, want) {
		t.Errorf("subtask %d is first and reads %q, want 3 and %q", first.ID.Subtask, first.read, want)
	}
	if status := c.statusOf(j); status.LocalBytes != 100 || status.RemoteBytes != 200 {
		t.Errorf("%d bytes are local and %d remote, want 100 and 200", status.LocalBytes, status.RemoteBytes)
	}
}

func TestAShuffleIsReadWhereMostOfItLies(t *testing.T) {
	for _, c := range []struct {
		name   string
		stores map[string]int64
		want   string
	}{
		{"one host has most", map[string]int64{"/a": heavyBytes, "/b": heavyBytes, "/c": 20 * heavyBytes}, "/c 1s NODE_LOCAL"},
		{"it is too small to matter", map[string]int64{"/a": 1, "/b": 1, "/c": 20}, "/a 1s NO_PREF"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := newTimeline(t, 1, "/a", "/b", "/c")
			j := cluster.submit(Settings{Waits: everyLevel(time.Second)}, nil, shuffling(3, 1))
			j.behave = func(l *launch) { l.stores = c.stores[l.on] }
			cluster.runToEnd()
			cluster.wantPlaces(j, 1, c.want)
		})
	}
}

func TestEachRoundOfALoopRunsWhereItsSliceIsCached(t *testing.T) {
	c := newTimeline(t, 2, "/a", "/b", "/c")
	j := c.submit(Settings{Waits: everyLevel(time.Second)}, splitsOn("c", "b"), func(b *graphtest.Builder) {
		b.Sink(b.Loop(b.Source(2, 0), 3, func(head int) (int, int) { return b.Keyed("sum", 2, head), graph.None }))
	})
	c.runToEnd()
	first := map[[2]int]string{{1, 0}: "/c", {1, 1}: "/b"}
	for _, l := range j.launches {
		if was, known := first[[2]int{l.ID.Chain, l.ID.Subtask}]; known && was != l.on {
			t.Errorf("%v runs on %s, and its data is on %s", l.ID, l.on, was)
		}
		first[[2]int{l.ID.Chain, l.ID.Subtask}] = l.on
	}
	if rounds := len(j.launchesOf(1)) / 2; rounds != 3 {
		t.Errorf("it ran %d rounds", rounds)
	}
}

func TestLocalLaunchesDoNotRenewTheWaitOfOtherTasks(t *testing.T) {
	const wait, short = time.Second, 100 * time.Millisecond
	for name, submit := range map[string]func(*timeline) *timedJob{
		"splits": func(c *timeline) *timedJob {
			return c.submit(Settings{Waits: everyLevel(wait)}, splitsOn(slices.Repeat([]string{"a"}, 100)...), copying(100, 0))
		},
		"a shuffle": func(c *timeline) *timedJob {
			return c.submit(Settings{Waits: everyLevel(wait)}, nil, shuffling(1, 100))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTimeline(t, 1, "/a", "/b", "/c", "/d")
			j := submit(c)
			j.behave = func(l *launch) { l.takes, l.stores = short, 1<<30 }
			c.runToEnd()
			ready := j.launchesOf(len(j.plan.Chains) - 1)[0].at
			for _, host := range []string{"/b", "/c", "/d"} {
				if at := slices.IndexFunc(j.launches, func(l *launch) bool { return l.on == host }); at < 0 || j.launches[at].at != ready+wait {
					t.Errorf("%s does not start when the one wait is over", host)
				}
			}
			// One host does ten during the wait, and four share the rest.
			if took, want := j.endedAt-ready, wait+23*short; took != want {
				t.Errorf("they take %v, want %v", took, want)
			}
		})
	}
}

func TestASourceThatRunsOutOfLocalSplitsWaitsOnceBeforeItTakesOthers(t *testing.T) {
	for wait, want := range map[time.Duration]int{time.Second / 2: 3, 3 * time.Second / 2: 2} {
		c := newTimeline(t, 1, "/a", "/b")
		j := c.submit(Settings{Waits: everyLevel(wait)}, splitsOn("a", "b", "a", "b", "b", "b"), copying(2, 0))
		c.runToEnd()
		if l := j.launches[slices.IndexFunc(j.launches, func(l *launch) bool { return l.on == "/a" })]; len(l.read) != want {
			t.Errorf("with a wait of %v the task on a reads %q, want %d splits", wait, l.read, want)
		}
	}
}

func TestAJobWithALongBacklogUsesANewHostAtOnceAndSoonForItsOwnSplits(t *testing.T) {
	c := newTimeline(t, 1, "/a")
	j := c.submit(Settings{}, splitsOn(append(slices.Repeat([]string{"a"}, 2*longBacklog), "b")...), copying(2, 0))
	c.runTo(time.Second / 2)
	c.join(1, "/b")
	c.runTo(2*time.Second + relistEvery)
	if len(j.launches) != 2 || j.launches[1].at != time.Second/2 || !slices.Contains(j.launches[1].read, j.splits[2*longBacklog].ID) {
		t.Errorf("the last of %d tasks is %+v", len(j.launches), j.launches[len(j.launches)-1])
	}
}

func TestHardPlacementWaitsForTheHostOfEachSplit(t *testing.T) {
	c := newTimeline(t, 1, "r/a", "r/b", "r/c")
	c.submit(Settings{}, splitsOn("b"), copying(1, 0)).behave = func(l *launch) { l.takes = 30 * time.Second }
	c.runTo(0)
	j := c.submit(Settings{Hard: true}, splitsOn("b", "c", "b", "gone,c"), copying(2, 0))
	c.runToEnd()
	c.wantPlaces(j, 0, "r/b 30s NODE_LOCAL", "r/c 0s NODE_LOCAL")
	if status := c.statusOf(j); status.LocalBytes != 400 || status.RemoteBytes != 0 {
		t.Errorf("%d bytes are local and %d remote", status.LocalBytes, status.RemoteBytes)
	}
}

func TestHardPlacementThatCannotBeMetSaysWhy(t *testing.T) {
	for _, c := range []struct {
		splits []control.Split
		leaves string
		want   string
	}{
		{splitsOn("a", "x,y"), "", "x,y#1 is only on x, y, where no TaskManager runs, and the placement of Read (main.go:1) is hard"},
		{splitsOn("a", "b", "c"), "", "lie on more hosts than it has subtasks (2), and its placement is hard: raise its parallelism"},
		{splitsOn("a", "b"), "/b", "hard placement needs the host b, which has no TaskManager any more"},
	} {
		for _, traits := range []graph.Traits{graph.StaysLocal, graph.StaysLocal | graph.Unbounded} {
			cluster := newTimeline(t, 1, "/a", "/b", "/c")
			cluster.occupy("b")
			j := cluster.submit(Settings{}, c.splits, copying(2, traits))
			if cluster.runTo(0); c.leaves != "" {
				cluster.cutOff(c.leaves)
			}
			if cluster.runTo(0); j.outcome == nil || !strings.Contains(fmt.Sprint(j.outcome.Err), c.want) {
				t.Errorf("it ends with %+v, want %q at once", j.outcome, c.want)
			}
		}
	}
}

func TestHardPlacementIsNotOverruledByADeltaIterationsResult(t *testing.T) {
	for group, want := range map[string]string{"": "give the source another SlotGroup", "apart": "<nil>"} {
		c := newTimeline(t, 1, "/a", "/b")
		j := c.submit(Settings{}, splitsOn("b"), func(b *graphtest.Builder) {
			source := b.Source(1, graph.StaysLocal)
			result := b.Loop(b.Source(1, 0), 2, func(head int) (int, int) { return head, graph.None })
			b.Sink(source, result)
			b.Nodes[source].Group = group
			b.Nodes[b.Loops[0].Head].Traits |= graph.Resident
			b.Nodes[result].Traits |= graph.Resident
		})
		if c.runTo(time.Minute); j.outcome == nil || !strings.Contains(fmt.Sprint(j.outcome.Err), want) || j.outcome.Status.RemoteBytes > 0 {
			t.Errorf("with the group %q it ends with %+v, want %q", group, j.outcome, want)
		}
	}
}
