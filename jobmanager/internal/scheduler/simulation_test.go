package scheduler

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
	"github.com/sluice-engine/sluice/jobmanager/internal/checkpoints"
)

var errInjected = errors.New("injected")

// world plays the TaskManagers, coordinators and users of some random jobs, in
// a random order. Its ledgers check each effect.
type world struct {
	*Scheduler
	t      *testing.T
	seed   uint64
	chance *rand.Rand
	at     time.Time
	faulty bool
	sizes  []int
	played []*playedJob
	tasks  []*playedTask
	serial int
	trace  []string
}

type playedJob struct {
	id       control.JobID
	plan     *graph.Plan
	calls    []Call
	requests map[int]bool
	ledger
	cancelled, ended bool
}

type playedTask struct {
	control.Task
	job         *playedJob
	taskManager int
	barriers    []int64
	// took, pieces and counters are what it has done, and failed is set if it ended with an error.
	took, pieces []string
	counters     control.Counters
	failed       bool
	// reading is set for a batch source that has not been told of its last split.
	reading, stopped, cancelled bool
}

func TestRandomJobsKeepEveryPromise(t *testing.T) {
	seeds := uint64(800)
	if testing.Short() {
		seeds = 300
	}
	for seed := range seeds {
		simulate(t, seed)
	}
}

func TestTheSameEventsGiveTheSameEffects(t *testing.T) {
	for seed := range uint64(50) {
		if !slices.Equal(simulate(t, seed), simulate(t, seed)) {
			t.Fatalf("seed %d ran in two ways", seed)
		}
	}
}

func simulate(t *testing.T, seed uint64) (trace []string) {
	w := &world{Scheduler: New(Spread{}), t: t, seed: seed, chance: rand.New(rand.NewPCG(seed, 1)), at: time.Unix(1000, 0), faulty: seed%2 == 0}
	w.sizes = [][]int{{3}, {1, 2}, {1, 1, 1}, {2, 3}}[w.chance.IntN(4)]
	for _, slots := range w.sizes {
		w.tell(Joined{Slots: slots})
	}
	for id := range control.JobID(1 + w.chance.IntN(3)) {
		mode := []graph.Mode{graph.Auto, graph.Streaming}[w.chance.IntN(2)]
		plan, err := graph.NewPlan(graphtest.Random(w.chance, w.oneIn(4)), graph.Settings{Mode: mode, Chaining: !w.oneIn(4)})
		w.require(err == nil, "planning: %v", err)
		w.played = append(w.played, &playedJob{id: id, plan: plan, requests: map[int]bool{}})
		settings := Settings{Restarts: 2, Retries: w.chance.IntN(3)}
		if plan.Streaming {
			settings.Checkpoints = checkpoints.Settings{Interval: time.Second, Timeout: 5 * time.Second}
		}
		w.tell(Submitted{Job: id, Plan: plan, Settings: settings})
	}
	for steps := 0; slices.ContainsFunc(w.played, func(j *playedJob) bool { return !j.ended }); steps++ {
		w.require(steps < 100_000, "the jobs never end")
		w.move()
	}
	free, all := w.slots()
	w.require(free == all && w.WakeAt().IsZero(), "%d of %d slots are free at the end, and it wakes at %v", free, all, w.WakeAt())
	return w.trace
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		w.t.Helper()
		w.t.Fatalf("seed %d: %s", w.seed, fmt.Sprintf(format, args...))
	}
}

func (w *world) oneIn(n int) bool { return w.chance.IntN(n) == 0 }

func (w *world) fault(oneIn int) error {
	if w.faulty && w.oneIn(oneIn) {
		return errInjected
	}
	return nil
}

func (w *world) move() {
	j := w.played[w.chance.IntN(len(w.played))]
	switch choice := w.chance.IntN(100); {
	case choice < 60 && len(w.tasks) > 0:
		w.moveTask(w.tasks[w.chance.IntN(len(w.tasks))])
	case choice < 90 && len(j.calls) > 0:
		call := j.calls[0]
		j.calls = j.calls[1:]
		w.tell(w.perform(j, call))
	case choice == 90 && !j.ended:
		w.serial++
		j.requests[w.serial] = true
		request := checkpoints.Request{ID: w.serial, Savepoint: []string{"", "/s"}[w.chance.IntN(2)], Stop: j.plan.Unbounded() && w.oneIn(3)}
		w.tell(Requested{Job: j.id, Request: request})
	case choice == 91 && w.fault(5) != nil:
		j.cancelled = true
		w.tell(Cancelled{Job: j.id, Cause: errInjected})
	case choice > 96 && !w.WakeAt().IsZero():
		w.require(w.WakeAt().After(w.at), "it asks to wake in the past")
		if w.at = w.at.Add(300 * time.Millisecond); !w.WakeAt().After(w.at) {
			w.tell(Tick{})
		}
	}
}

func (w *world) moveTask(t *playedTask) {
	chain := t.job.plan.Chains[t.ID.Chain]
	switch {
	case t.cancelled || w.fault(150) != nil:
		w.end(t, control.Ended{Err: errInjected})
	case t.reading:
		w.tell(Reported{t.ID, control.SplitWanted{}})
	case len(t.barriers) > 0 && !w.oneIn(8):
		passed := control.BarrierPassed{Barrier: t.barriers[0], Snapshot: w.prepare(t, t.barriers[0]), Err: w.fault(30)}
		t.barriers = t.barriers[1:]
		w.tell(Reported{t.ID, passed})
	case t.stopped || t.job.plan.Nodes[chain.Nodes[0]].Is(graph.Unbounded):
	case !t.job.plan.Stages[chain.Stage].Streaming || w.oneIn(10):
		ended := control.Ended{Snapshot: w.prepare(t, atEnd)}
		for _, node := range chain.Nodes {
			ended.Counters.Operators = append(ended.Counters.Operators, control.OperatorCounters{Node: node, RecordsIn: int64(w.chance.IntN(2))})
		}
		w.end(t, ended)
	}
}

func (w *world) end(t *playedTask, ended control.Ended) {
	w.tasks = slices.DeleteFunc(w.tasks, func(other *playedTask) bool { return other == t })
	t.counters, t.failed = ended.Counters, ended.Err != nil
	w.noteEnded(t)
	w.tell(Reported{t.ID, ended})
}

func (w *world) tell(event Event) {
	for _, effect := range w.Step(w.at, event) {
		w.trace = append(w.trace, spell(effect))
		switch e := effect.(type) {
		case Send:
			w.obey(w.played[e.Command.Job], e.TaskManager, e.Command.Action)
		case Call:
			j := w.played[e.Job]
			w.require(e.Method != Start && e.Method != Close || len(w.tasksOf(j)) == 0, "%s while tasks run", spell(e))
			w.require(e.Method != Start || !j.cancelled, "a cancelled job restarts")
			j.calls = append(j.calls, e)
		case Answer:
			w.require(w.played[e.Job].requests[e.Request], "request %d is answered twice", e.Request)
			delete(w.played[e.Job].requests, e.Request)
		case Ended:
			w.checkEnd(w.played[e.Job], e)
		}
	}
}

func (w *world) tasksOf(j *playedJob) []*playedTask {
	return slices.DeleteFunc(slices.Clone(w.tasks), func(t *playedTask) bool { return t.job != j })
}

func (w *world) obey(j *playedJob, taskManager int, action control.Action) {
	switch a := action.(type) {
	case control.Deploy:
		for _, spec := range a.Tasks {
			head := j.plan.Nodes[j.plan.Chains[spec.ID.Chain].Nodes[0]]
			t := &playedTask{Task: spec, job: j, taskManager: taskManager, reading: head.Is(graph.Source) && !head.Streaming}
			w.tasks = append(w.tasks, t)
			w.checkDeployed(t)
		}
	case control.ReleaseResult:
		w.checkReleased(j, taskManager, a.Result)
	}
	for _, t := range w.tasksOf(j) {
		if t.taskManager != taskManager {
			continue
		}
		switch a := action.(type) {
		case control.AssignSplit:
			if t.ID == a.Task {
				if t.reading = a.Split != nil; t.reading {
					w.takeSplit(t, *a.Split)
				}
			}
		case control.InjectBarrier:
			if j.plan.Stages[j.plan.Chains[t.ID.Chain].Stage].Streaming {
				t.barriers, t.stopped = append(t.barriers, a.Barrier), t.stopped || a.Stop
			}
		case control.CancelTasks:
			t.cancelled = t.cancelled || a.Tasks == nil || slices.Contains(a.Tasks, t.ID)
		case control.ReleaseJob:
			w.require(false, "the job is released while %v runs", t.ID)
		}
	}
}
