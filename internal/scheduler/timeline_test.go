package scheduler

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

// forever is longer than any test runs a timeline.
const forever = 1000 * time.Hour

// timeline plays a cluster whose messages take no time, and whose tasks take as
// long as a test says. Its times count from its start.
type timeline struct {
	// stepping is the real time that the scheduler has taken.
	stepping time.Duration
	*Scheduler
	t       testing.TB
	elapsed time.Duration
	// instant is what happens before time moves on, and agenda the rest.
	instant []func()
	agenda  ranking[appointment]
	booked  int
	// names has each TaskManager's, by its number.
	names []string
	timed []*timedJob
	// follows is the job whose seat those submitted from now on take over.
	follows control.JobID
}

type appointment struct {
	at    time.Duration
	order int
	do    func()
}

type timedJob struct {
	id     control.JobID
	plan   *graph.Plan
	splits []control.Split
	// behave, if set, changes a task as it is launched.
	behave func(*launch)

	launches  []*launch
	running   map[control.WorkerID][]*launch
	warnings  []string
	committed []string
	outcome   *Ended
	endedAt   time.Duration
}

// launch is an attempt of a task.
type launch struct {
	control.Task
	worker control.WorkerID
	on     string
	at     time.Duration
	// takes is how long it runs or, if it is a batch source, reads each split.
	takes time.Duration
	// stores is the bytes that it puts on its blocking edge.
	stores int64
	err    error
	// stubborn has it run on when it is cancelled.
	stubborn bool

	read []string
}

var timelineStart = time.Unix(1000, 0)

// newTimeline joins TaskManagers of so many slots, each named rack/host/process.
func newTimeline(t testing.TB, slots int, names ...string) *timeline {
	c := &timeline{Scheduler: New(), t: t}
	c.agenda.less = func(a, b appointment) bool { return a.at < b.at || a.at == b.at && a.order < b.order }
	c.join(slots, names...)
	return c
}

func (c *timeline) join(slots int, names ...string) {
	for _, name := range names {
		where := strings.Split(name, "/")
		c.names = append(c.names, name)
		c.tell(Joined{Name: name, Rack: where[0], Host: where[1], Slots: slots})
	}
}

// cutOff has the scheduler give up a TaskManager, whose tasks run on and report.
func (c *timeline) cutOff(name string) {
	c.tell(Left{slices.Index(c.names, name), control.Lostf("%s is silent", name)})
}

// submit adds a job, whose first operator is a source with those splits. It starts when the timeline next runs.
func (c *timeline) submit(settings Settings, splits []control.Split, build func(*graphtest.Builder)) *timedJob {
	var b graphtest.Builder
	build(&b)
	plan, err := graph.NewPlan(b.Graph, graph.Settings{Mode: graph.Auto, Chaining: true})
	if err != nil {
		c.t.Fatal(err)
	}
	j := &timedJob{id: control.JobID(len(c.timed)), plan: plan, splits: splits, running: map[control.WorkerID][]*launch{}}
	c.timed = append(c.timed, j)
	settings.Recovers, settings.SlotTimeout = true, cmp.Or(settings.SlotTimeout, time.Minute)
	c.tell(Submitted{Job: j.id, Plan: plan, Settings: settings, Follows: c.follows})
	return j
}

func (c *timeline) in(wait time.Duration, do func()) {
	if wait == 0 {
		c.instant = append(c.instant, do)
		return
	}
	c.booked++
	c.agenda.add(appointment{c.elapsed + wait, c.booked, do})
}

// runTo plays all that happens up to and at a time.
func (c *timeline) runTo(end time.Duration) {
	for c.next(end) {
	}
	c.elapsed = end
}

// runToEnd plays until every job has ended, and wants them all to succeed.
func (c *timeline) runToEnd() {
	c.t.Helper()
	for _, j := range c.timed {
		for j.outcome == nil {
			if !c.next(time.Hour) {
				c.t.Fatalf("job %d never ends: %q", j.id, c.statusOf(j).Waiting)
			}
		}
		if j.outcome.Err != nil {
			c.t.Fatalf("job %d fails: %v", j.id, j.outcome.Err)
		}
	}
}

func (c *timeline) next(end time.Duration) (happened bool) {
	if len(c.instant) > 0 {
		do := c.instant[0]
		c.instant = c.instant[1:]
		do()
		return true
	}
	next := appointment{at: forever}
	if c.agenda.Len() > 0 {
		next = c.agenda.first()
	}
	if wake := c.WakeAt(); !wake.IsZero() && wake.Sub(timelineStart) < next.at {
		next = appointment{at: max(c.elapsed, wake.Sub(timelineStart)), do: func() { c.tell(Tick{}) }}
	} else if next.at <= end {
		c.agenda.remove(0)
	}
	if happened = next.at <= end; happened {
		c.elapsed = next.at
		next.do()
	}
	return happened
}

func (c *timeline) statusOf(j *timedJob) Status {
	if j.outcome != nil {
		return j.outcome.Status
	}
	status, _ := c.Status(j.id, true)
	return status
}

func (c *timeline) tell(event Event) {
	began := time.Now()
	effects := c.Step(timelineStart.Add(c.elapsed), event)
	c.stepping += time.Since(began)
	for _, effect := range effects {
		switch e := effect.(type) {
		case Send:
			c.obey(c.timed[e.Command.Job], e)
		case Call:
			c.perform(c.timed[e.Job], e)
		case Warn:
			c.timed[e.Job].warnings = append(c.timed[e.Job].warnings, e.Message)
		case Ended:
			c.timed[e.Job].outcome, c.timed[e.Job].endedAt = new(e), c.elapsed
		}
	}
}

func (c *timeline) perform(j *timedJob, call Call) {
	if call.Method == control.CallCommit {
		for _, piece := range call.Checkpoint.Prepared {
			j.committed = append(j.committed, string(piece.Data))
		}
	}
	c.in(0, func() {
		c.tell(Returned{call, control.Return{Start: &control.Start{Splits: map[int][]control.Split{0: j.splits}}}})
	})
}

func (c *timeline) obey(j *timedJob, send Send) {
	running := j.running[send.Command.Worker]
	switch a := send.Command.Action.(type) {
	case control.Deploy:
		for _, spec := range a.Tasks {
			c.launch(j, &launch{Task: spec, worker: send.Command.Worker, on: c.names[send.TaskManager], at: c.elapsed, takes: time.Second})
		}
	case control.AssignSplit:
		if l := running[slices.IndexFunc(running, func(l *launch) bool { return l.ID == a.Task })]; a.Split == nil {
			c.in(0, func() { c.end(j, l) })
		} else {
			l.read = append(l.read, a.Split.ID)
			c.in(l.takes, func() { c.askForSplit(l) })
		}
	case control.CancelTasks:
		for _, l := range running {
			if !l.stubborn && (a.Tasks == nil || slices.Contains(a.Tasks, l.ID)) {
				l.err = errors.New("cancelled")
				c.in(0, func() { c.end(j, l) })
			}
		}
	}
}

func (c *timeline) launch(j *timedJob, l *launch) {
	head := &j.plan.Nodes[j.plan.Chains[l.ID.Chain].Nodes[0]]
	if head.Streaming {
		l.takes = forever
	}
	if j.behave != nil {
		j.behave(l)
	}
	j.launches, j.running[l.worker] = append(j.launches, l), append(j.running[l.worker], l)
	if head.Is(graph.Source) && !head.Streaming && len(j.splits) > 0 {
		c.in(0, func() { c.askForSplit(l) })
	} else {
		c.in(l.takes, func() { c.end(j, l) })
	}
}

func (c *timeline) askForSplit(l *launch) {
	c.tell(Reported{l.worker, l.ID, control.SplitWanted{Number: len(l.read)}})
}

// end reports a task's end. What a sink prepares is the name of its TaskManager.
func (c *timeline) end(j *timedJob, l *launch) {
	at := slices.Index(j.running[l.worker], l)
	if at < 0 {
		return
	}
	j.running[l.worker] = slices.Delete(j.running[l.worker], at, at+1)
	ended := control.Ended{Err: l.err}
	for id, edge := range j.plan.Edges {
		if edge.Transport == graph.Blocking && j.plan.Nodes[edge.From].Chain == l.ID.Chain {
			ended.Counters.Stored = map[int]int64{id: l.stores}
		}
	}
	if nodes := j.plan.Chains[l.ID.Chain].Nodes; j.plan.Nodes[nodes[len(nodes)-1]].Is(graph.Commits) {
		ended.Snapshot.Prepared = []control.Prepared{{Subtask: l.ID.Subtask, Data: []byte(l.on)}}
	}
	c.tell(Reported{l.worker, l.ID, ended})
}
