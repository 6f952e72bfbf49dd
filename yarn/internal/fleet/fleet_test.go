package fleet

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/hosting"
)

// bench plays YARN and the JobManager.
type bench struct {
	*Fleet
	t      *testing.T
	now    time.Time
	demand hosting.Demand
	// open is the asks as YARN has them.
	open     map[int64]yarnrpc.Ask
	released []yarnrpc.ContainerID
	granted  int64
}

var racks = map[string]string{"a": "/1", "b": "/1", "c": "/2"}

func newBench(t *testing.T, least, most int) *bench {
	shape := Shape{Least: least, Most: most, Slots: 2, Resource: yarnrpc.Resource{MemoryMB: 1024}, IdleFor: time.Minute}
	return &bench{Fleet: New(shape, 0), t: t, now: time.Unix(1000, 0), demand: hosting.Demand{Joined: map[string]bool{}}, open: map[int64]yarnrpc.Ask{}}
}

func (b *bench) after(wait time.Duration, wantOpen int) (lost []Ending, idle []string) {
	b.t.Helper()
	b.now = b.now.Add(wait)
	lost, idle = b.Plan(b.now, b.demand, racks)
	news := b.Heartbeat()
	for _, ask := range news.Asks {
		if b.open[ask.Request] = ask; ask.Count == 0 {
			delete(b.open, ask.Request)
		}
	}
	if b.released = append(b.released, news.Release...); len(b.open) != wantOpen {
		b.t.Fatalf("YARN has the asks %v, want %d", b.open, wantOpen)
	}
	return lost, idle
}

func (b *bench) container(request int64) yarnrpc.Container {
	b.granted++
	return yarnrpc.Container{ID: yarnrpc.ContainerID{Attempt: 1, Number: b.granted}, Host: "a", Request: request}
}

func (b *bench) grantAll(join bool) (started []yarnrpc.Container) {
	var answer yarnrpc.Allocation
	for request := range b.open {
		answer.Granted = append(answer.Granted, b.container(request))
	}
	clear(b.open)
	started, _ = b.Take(b.now, answer)
	for _, c := range started {
		if join {
			b.demand.Joined[c.ID.String()] = false
		}
	}
	return started
}

func (b *bench) complete(c yarnrpc.Container, exit int32, diagnostics string) string {
	delete(b.demand.Joined, c.ID.String())
	_, ended := b.Take(b.now, yarnrpc.Allocation{Completed: []yarnrpc.Completed{{ID: c.ID, Exit: exit, Diagnostics: diagnostics}}})
	return ended[0].Cause
}

func (b *bench) contains(text, part string) {
	b.t.Helper()
	if !strings.Contains(text, part) {
		b.t.Errorf("%q is not in %q", part, text)
	}
}

func TestItGrowsWhileTasksWaitAndShrinksWhenIdle(t *testing.T) {
	b := newBench(t, 1, 4)
	b.after(0, 1)
	b.grantAll(true)
	b.demand.Lacking = 3
	b.after(time.Second, 2)
	b.contains(b.Waiting(), "2 containers of 1.0GiB")
	b.demand.Lacking = 1
	b.after(time.Second, 1)
	b.demand.Lacking = 100
	b.after(time.Second, 3)
	b.grantAll(true)
	b.after(time.Second, 0)
	b.contains(b.Waiting(), "--max-taskmanagers, 4")
	b.demand.Lacking = 0
	for name := range b.demand.Joined {
		b.demand.Joined[name] = true
	}
	b.after(time.Second, 0)
	if _, idle := b.after(59*time.Second, 0); len(idle) > 0 {
		t.Errorf("%q go early", idle)
	}
	if _, idle := b.after(time.Second, 0); len(idle) != 3 {
		t.Errorf("%q go, of four of which one is kept", idle)
	}
}

func TestAsksGoWhereTheInputIsForAWhile(t *testing.T) {
	b := newBench(t, 0, 8)
	b.demand.Lacking, b.demand.Unread = 6, map[string]int64{"c": 100, "b": 60, "a": 10, "no node": 1000}
	b.after(0, 3)
	var places []string
	for _, ask := range b.open {
		if places = append(places, ask.Racks[0]+"/"+ask.Hosts[0]); !ask.Strict {
			t.Errorf("%v would be granted anywhere", ask)
		}
	}
	if slices.Sort(places); !slices.Equal(places, []string{"/1/b", "/2/c", "/2/c"}) {
		t.Errorf("the asks are for %q", places)
	}
	b.after(hostPatience, 3)
	for _, ask := range b.open {
		if ask.Strict {
			t.Errorf("%v waits for ever", ask)
		}
	}
}

func TestAsksForHardPlacementNeverRelax(t *testing.T) {
	b := newBench(t, 1, 4)
	b.after(0, 1)
	b.demand.Stranded = [][]string{{"a"}, {"b", "c"}, {"c", "far"}, {"far", "off"}}
	b.after(0, 2)
	b.after(time.Minute, 2)
	for _, ask := range b.open {
		if !ask.Strict || ask.Hosts[0] == "b" {
			t.Errorf("YARN has the ask %v", ask)
		}
	}
	b.contains(b.Waiting(), "no running node on far or off")
	b.grantAll(false) // both on a
	b.after(0, 1)
	b.demand.Stranded = nil
	b.after(0, 0)
}

func TestWhatIsLostIsReplacedAndExplained(t *testing.T) {
	b := newBench(t, 1, 4)
	for exit, want := range map[int32]string{
		yarnrpc.ExitPhysicalMemory: "for using too much memory (2 GB of 1 GB physical memory used): give the session more --memory",
		yarnrpc.ExitVirtualMemory:  "too much virtual memory", yarnrpc.ExitPreempted: "pre-empted", yarnrpc.ExitAborted: "took away", 137: "was killed", 1: "status 1: Container is",
	} {
		b.after(0, 1)
		c := b.grantAll(true)[0]
		b.after(0, 0)
		b.contains(b.complete(c, exit, "[2026-01-01 00:00:00]Container is over. Current usage: 2 GB of 1 GB physical memory used. Killing container.\nDump"), want)
	}
	b.after(0, 1)
	silent := b.grantAll(true)[0]
	b.after(0, 0)
	clear(b.demand.Joined)
	b.after(0, 0)
	b.contains(b.Waiting(), "1 container has lost touch")
	if lost, _ := b.after(rejoinPatience+1, 1); len(lost) != 1 || !slices.Contains(b.released, silent.ID) {
		t.Errorf("%v were given up, and %v released", lost, b.released)
	}
}

func TestContainersThatNeverJoinAreAskedForLessAndLessOften(t *testing.T) {
	b := newBench(t, 1, 4)
	b.after(0, 1)
	for pause := firstPause; pause < longestPause; pause *= 2 {
		b.complete(b.grantAll(false)[0], 126, "Exception from container-launch.\nbash: ./sluice: cannot execute binary file")
		b.after(pause-1, 0)
		b.after(1, 1)
	}
	b.contains(b.Waiting(), "cannot execute binary file")
}

func TestANewRegistrationHearsAllAgainAndSurplusGoesBack(t *testing.T) {
	b := newBench(t, 3, 4)
	b.Registered(b.now, []yarnrpc.Container{b.container(-1)})
	b.after(0, 2)
	clear(b.open)
	b.Registered(b.now, nil)
	b.after(0, 2)
	b.grantAll(true)
	surplus := b.container(1)
	if start, _ := b.Take(b.now, yarnrpc.Allocation{Granted: []yarnrpc.Container{surplus}}); len(start) > 0 {
		t.Errorf("%v is started", start)
	}
	b.after(0, 0)
	b.Registered(b.now, nil)
	if b.after(0, 0); !slices.Equal(b.released, []yarnrpc.ContainerID{surplus.ID, surplus.ID}) {
		t.Errorf("the releases were %v", b.released)
	}
}

func TestAMastersEndIsExplained(t *testing.T) {
	b := newBench(t, 0, 1)
	b.contains(ExplainAttempt("AM Container for appattempt_1_0001_000001 exited with  exitCode: -104\nFailing this attempt.Diagnostics: [2026-01-01 00:00:00]Over. Current usage: 2 GB of 1 GB. Killing container."),
		"the JobManager's container for using too much memory (2 GB of 1 GB): give the session more --jobmanager-memory")
	b.contains(ExplainAttempt("ApplicationMaster for attempt appattempt_1_0001_000001 timed out"), "was lost: ApplicationMaster for attempt")
}
