package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

// wantAgain compares the attempts after the first, as chain.subtask and TaskManager.
func (c *timeline) wantAgain(j *timedJob, want ...string) {
	c.t.Helper()
	var got []string
	for _, l := range j.launches {
		if l.ID.Attempt > 0 {
			got = append(got, fmt.Sprintf("%d.%d %s", l.ID.Chain, l.ID.Subtask, l.on))
		}
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("it runs %q again, want %q", got, want)
	}
}

func (c *timeline) wantCommitted(j *timedJob, want ...string) {
	c.t.Helper()
	if !slices.Equal(j.committed, want) {
		c.t.Errorf("it commits the output of %q, want %q", j.committed, want)
	}
}

func TestOnlyLostPartitionsThatAreStillNeededAreRecomputed(t *testing.T) {
	for _, c := range []struct {
		name   string
		lostAt time.Duration
		want   []string
	}{
		{"while they are written", 500 * time.Millisecond, []string{"0.2 /a"}},
		{"while they are read", 1500 * time.Millisecond, []string{"0.2 /a", "1.0 /a"}},
		{"once they have been read", 2500 * time.Millisecond, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := newTimeline(t, 1, "/a", "/b", "/c")
			j := cluster.submit(Settings{Retries: 1}, splitsOn("-", "-", "-"), func(b *graphtest.Builder) {
				b.Sink(b.Keyed("top", 1, b.Keyed("sum", 1, b.Source(3, 0))))
			})
			cluster.runTo(c.lostAt)
			cluster.cutOff("/c")
			cluster.runToEnd()
			cluster.wantAgain(j, c.want...)
			if sources := j.launchesOf(0); !slices.Equal(sources[len(sources)-1].read, sources[2].read) {
				t.Errorf("it reads %q in place of %q", sources[len(sources)-1].read, sources[2].read)
			}
		})
	}
}

func TestASlowTaskGetsOneCopyAndTheFirstToEndCounts(t *testing.T) {
	for _, c := range []struct {
		name       string
		copyTakes  time.Duration
		copyErr    error
		winner     string
		wantEndsAt time.Duration
	}{
		{"the copy", time.Second, nil, "/a", 3 * time.Second},
		{"the original", time.Minute, nil, "/d", 10 * time.Second},
		{"the original, if the copy fails", time.Second, errors.New("disk full"), "/d", 10 * time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := newTimeline(t, 1, "/a", "/b", "/c", "/d")
			j := cluster.submit(Settings{Speculation: 2}, nil, copying(4, 0))
			j.behave = func(l *launch) {
				if l.ID.Attempt > 0 {
					l.takes, l.err = c.copyTakes, c.copyErr
				} else if l.on == "/d" {
					l.takes = 10 * time.Second
				}
			}
			cluster.runToEnd()
			cluster.wantAgain(j, "0.3 /a")
			if cluster.wantCommitted(j, "/a", "/b", "/c", c.winner); j.endedAt != c.wantEndsAt {
				t.Errorf("it ends at %v, want %v", j.endedAt, c.wantEndsAt)
			}
		})
	}
}

func TestATaskWhoseOutputCannotBeTakenBackGetsNoCopy(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/b", "/c", "/d")
	j := c.submit(Settings{Speculation: 2}, nil, func(b *graphtest.Builder) { b.Step("Print", graph.Sink, b.Source(4, 0)) })
	j.behave = func(l *launch) { l.takes = time.Duration(1+l.ID.Subtask/3*60) * time.Second }
	c.runToEnd()
	c.wantAgain(j)
}

func TestARecomputedTaskThatIsSlowGetsACopyToo(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/b", "/c", "/d", "/e", "/f", "/g", "/h")
	j := c.submit(Settings{Speculation: 2}, nil, shuffling(8, 1))
	j.behave = func(l *launch) {
		if l.on == "/h" || l.ID.Subtask == 6 && l.ID.Attempt == 1 {
			l.takes = forever
		}
	}
	c.runTo(1500 * time.Millisecond)
	c.cutOff("/g")
	c.runToEnd()
	c.wantAgain(j, "0.6 /a", "0.7 /b", "0.6 /b")
}

func TestATaskManagerThatKeepsFailingIsSetAsideForAWhile(t *testing.T) {
	c := newTimeline(t, 1, "/bad", "/good")
	j := c.submit(Settings{Retries: 3}, nil, copying(1000, 0))
	j.behave = func(l *launch) {
		if l.on == "/bad" && l.at < time.Minute {
			l.err = errors.New("disk full")
		}
	}
	c.runTo(asideFor)
	tries := slices.DeleteFunc(slices.Clone(j.launches), func(l *launch) bool { return l.on != "/bad" })
	if aside := c.statusOf(j).Aside; len(tries) != strikesOut || !slices.Equal(aside, []string{"/bad"}) {
		t.Errorf("it has tried there %d times, and keeps off %q", len(tries), aside)
	}
	if !slices.ContainsFunc(j.warnings, func(w string) bool { return strings.Contains(w, "keeps off /bad") }) {
		t.Errorf("it warns only %q", j.warnings)
	}
	if c.runToEnd(); !slices.Contains(j.committed, "/bad") {
		t.Error("it is never used again")
	}
}

func TestTheOnlyTaskManagerIsNotSetAside(t *testing.T) {
	c := newTimeline(t, 1, "/a")
	j := c.submit(Settings{Retries: 3}, nil, copying(1, 0))
	j.behave = func(l *launch) {
		if l.ID.Attempt < 3 {
			l.err = errors.New("not yet")
		}
	}
	if c.runToEnd(); j.endedAt != 4*time.Second {
		t.Errorf("it ends at %v", j.endedAt)
	}
}

func TestABatchWorkerThatWasCutOffCommitsNothing(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/b")
	j := c.submit(Settings{Retries: 1}, nil, copying(2, 0))
	c.runTo(time.Second / 2)
	c.cutOff("/b")
	c.join(1, "/c")
	c.runToEnd()
	if c.wantCommitted(j, "/a", "/c"); j.endedAt != 1500*time.Millisecond {
		t.Errorf("it ends at %v, and not with the second attempt", j.endedAt)
	}
}

func TestAStreamingWorkerThatWasCutOffCompletesNoCheckpoint(t *testing.T) {
	c := newTimeline(t, 1, "/a", "/b")
	j := c.submit(restarting, nil, copying(1, graph.Unbounded))
	c.runTo(time.Second / 2)
	c.cutOff("/a")
	c.runTo(2 * time.Second)
	// The task has the same id in both runs, and so has the barrier.
	for _, l := range j.launches {
		c.tell(Reported{l.worker, l.ID, control.BarrierPassed{Barrier: 1, Snapshot: control.Snapshot{Prepared: []control.Prepared{{Data: []byte(l.on)}}}}})
		c.runTo(c.elapsed)
	}
	c.wantCommitted(j, "/b")
}

func TestAWorkerIsKilledOnceACancelledTaskHoldsTheJobUp(t *testing.T) {
	for name, c := range map[string]struct {
		speculation      float64
		cancelAt, endsAt time.Duration
	}{
		"the job is cancelled": {0, 5 * time.Second, 15 * time.Second},
		"its copy has won":     {2, time.Minute, 3*time.Second + outrunPatience},
	} {
		cluster := newTimeline(t, 1, "/a", "/b", "/c", "/d")
		j := cluster.submit(Settings{Speculation: c.speculation, CancelTimeout: 10 * time.Second}, nil, copying(4, 0))
		j.behave = func(l *launch) {
			if l.on == "/d" {
				l.takes, l.stubborn = forever, true
			}
		}
		cluster.runTo(c.cancelAt)
		cluster.cancel(j)
		if cluster.runTo(time.Hour); j.endedAt != c.endsAt {
			t.Errorf("%s: it ends at %v, want %v", name, j.endedAt, c.endsAt)
		}
	}
}
