package scheduler

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
	"github.com/sluice-engine/sluice/internal/timings"
)

// stagehand ends tasks when a test says so, whatever the profile has foreseen.
type stagehand struct {
	*Scheduler
	t       *testing.T
	at      time.Time
	running map[string]Reported
	started []string
}

// stageOneRecord starts a workflow on the nodes of a profile, and gives it one record.
func stageOneRecord(t *testing.T, plan *graph.Plan, profile *timings.Profile) *stagehand {
	s := &stagehand{Scheduler: New(), t: t, at: time.Unix(1000, 0), running: map[string]Reported{}}
	for _, n := range profile.Nodes {
		s.tell(Joined{Name: n.Name, Host: n.Name, Slots: n.Slots})
	}
	s.tell(Submitted{Plan: plan})
	s.tell(Returned{Return: control.Return{Start: &control.Start{Profile: profile}}})
	s.end("Range0", control.Ended{Snapshot: control.Snapshot{Prepared: []control.Prepared{{}}}})
	return s
}

func (s *stagehand) tell(event Event) {
	for _, effect := range s.Step(s.at, event) {
		send, _ := effect.(Send)
		if deploy, is := send.Command.Action.(control.Deploy); is {
			id := deploy.Tasks[0].ID
			name := fmt.Sprint(s.jobs[id.Job].plan.ChainName(id.Chain), id.Subtask)
			s.running[name], s.started = Reported{Worker: send.Command.Worker, Task: id}, append(s.started, name+"@"+s.pool.nodes[send.TaskManager].Name)
		}
	}
}

func (s *stagehand) pass(time time.Duration) {
	end := s.at.Add(time)
	for at := s.WakeAt(); !at.IsZero() && at.Before(end); at = s.WakeAt() {
		s.at = at
		s.tell(Tick{})
	}
	s.at = end
}

func (s *stagehand) end(name string, ended control.Ended) {
	report := s.running[name]
	report.News = ended
	s.tell(report)
}

func (s *stagehand) expect(want string) {
	s.t.Helper()
	if got := strings.Join(s.started, " "); got != want {
		s.t.Fatalf("started %q, want %q", got, want)
	}
	s.started = nil
}

func TestQueuedWorkIsGivenToTheNodeWithItsInput(t *testing.T) {
	plan := workflowPlan(t, func(b *graphtest.Builder) {
		in := b.Range(1)
		b.Results(b.Task("hog", in))
		b.Results(b.Task("b", b.Task("a", in)))
	})
	// The task b would finish sooner on idle than on holder, but there is its input.
	profile := &timings.Profile{Nodes: []timings.Node{
		{Name: "fast", Slots: 1, Seconds: seconds{"hog": 2, "a": 50, "b": 1}},
		{Name: "idle", Slots: 1, Seconds: seconds{"hog": 50, "a": 50, "b": 5.9}},
		{Name: "holder", Slots: 1, Seconds: seconds{"hog": 50, "a": 1, "b": 6}},
	}}
	s := stageOneRecord(t, plan, profile)
	s.expect("Range0@fast hog0@fast a0@holder")
	s.pass(time.Second)
	s.end("a0", control.Ended{Counters: control.Counters{Busy: time.Second, Stored: map[int]int64{4: 1000}}})
	s.pass(3 * time.Second)
	s.expect("")
	s.pass(20 * time.Second)
	if s.expect("b0@holder"); s.jobs[0].history.Given != 1 {
		t.Errorf("%d tasks were given", s.jobs[0].history.Given)
	}
}

func TestAJobSaysWhichLabelItLacks(t *testing.T) {
	plan := workflowPlan(t, func(b *graphtest.Builder) {
		step := b.Task("a", b.Range(1))
		b.Nodes[step].Labels = []string{"gpu"}
		b.Results(step)
	})
	s := &stagehand{Scheduler: New(), t: t, at: time.Unix(1000, 0), running: map[string]Reported{}}
	s.tell(Joined{Name: "plain", Host: "plain", Slots: 1})
	s.tell(Submitted{Plan: plan, Settings: Settings{SlotTimeout: time.Minute}})
	s.tell(Returned{Return: control.Return{Start: &control.Start{}}})
	s.end("Range0", control.Ended{Snapshot: control.Snapshot{Prepared: []control.Prepared{{}}}})
	const want = "needs a TaskManager with the label gpu for a (main.go:2), and has none"
	if status, _ := s.Status(0, false); status.Waiting != want {
		t.Errorf("it waits with %q", status.Waiting)
	}
	if s.pass(2 * time.Minute); fmt.Sprint(s.jobs[0].outcome) != "the job "+want {
		t.Errorf("it ends with %v", s.jobs[0].outcome)
	}
}

func TestACriticalTaskLeavesABusyNodeForAnIdleOne(t *testing.T) {
	plan := workflowPlan(t, func(b *graphtest.Builder) {
		in := b.Range(1)
		b.Results(b.Task("hog", in))
		alone := b.Task("alone", b.Task("a", in))
		b.Nodes[alone].Step.Critical = true
		b.Results(alone)
	})
	profile := &timings.Profile{Nodes: []timings.Node{
		{Name: "fast", Slots: 2, Seconds: seconds{"hog": 2, "a": 1, "alone": 1}},
		{Name: "slow", Slots: 2, Seconds: seconds{"hog": 50, "a": 50, "alone": 5}},
	}}
	s := stageOneRecord(t, plan, profile)
	s.pass(time.Second)
	s.end("a0", control.Ended{Counters: control.Counters{Busy: time.Second}})
	s.pass(3 * time.Second)
	s.expect("Range0@fast hog0@fast a0@fast")
	s.pass(20 * time.Second)
	s.expect("alone0@slow")
}
