package scheduler

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/scheduler/checkpoints"
)

var (
	seeds       = flag.Uint64("seeds", 2000, "how many worlds to simulate")
	errInjected = errors.New("injected")
)

// world plays the TaskManagers, coordinators and users of some random jobs, in
// a random order. Every message may be late, a report may come twice, and a link
// may lose all that is sent on it. Its ledgers check each effect.
type world struct {
	*Scheduler
	t      *testing.T
	seed   uint64
	chance *rand.Rand
	at     time.Time
	// A world that is not embedded has losses left to suffer. In a faulty one, code fails and users cancel too.
	embedded, faulty bool
	losses           int

	machines []*machine
	workers  map[control.WorkerID]*playedWorker
	played   []*playedJob
	tasks    []*playedTask
	// dealt has what each of the workflows' records comes from.
	dealt  map[string]*output
	serial int
	trace  []string
	// seen counts what has happened, to show that the seeds reach it.
	seen map[string]int
}

type playedJob struct {
	id       control.JobID
	plan     *graph.Plan
	calls    []Call
	requests map[int]bool
	*ledger
	cancelled, ended bool
}

func TestRandomJobsKeepEveryPromise(t *testing.T) {
	count, seen := *seeds, map[string]int{}
	if testing.Short() {
		count = 400
	}
	for seed := range count {
		for event, times := range simulate(t, seed).seen {
			seen[event] += times
		}
	}
	t.Log(seen)
	for _, event := range []string{"lost message", "repeated report", "worker crash", "unreachable", "killed", "copy", "copy won", "recomputed", "drained", "exact after loss", "dismissed with a worker", "critical", "given", "dealt again"} {
		if seen[event] == 0 {
			t.Errorf("no world had any %q", event)
		}
	}
}

func TestTheSameEventsGiveTheSameEffects(t *testing.T) {
	for seed := range uint64(100) {
		if !slices.Equal(simulate(t, seed).trace, simulate(t, seed).trace) {
			t.Fatalf("seed %d ran in two ways", seed)
		}
	}
}

func simulate(t *testing.T, seed uint64) *world {
	w := &world{
		Scheduler: New(), t: t, seed: seed, chance: rand.New(rand.NewPCG(seed, 1)), at: time.Unix(1000, 0),
		embedded: seed%5 == 0, faulty: seed%3 == 0, workers: map[control.WorkerID]*playedWorker{}, seen: map[string]int{}, dealt: map[string]*output{},
	}
	sizes := [][]int{{6}, {2, 4}, {1, 1, 1, 1, 2}, {2, 2, 3}}[w.chance.IntN(4)]
	if w.losses = w.chance.IntN(6); w.embedded {
		w.losses, sizes = 0, sizes[:1]
		sizes[0] = 6
	}
	for i, slots := range sizes {
		w.join(Joined{Name: fmt.Sprint("tm", i), Host: fmt.Sprint("host", i%3), Rack: fmt.Sprint("rack", i%3/2), Slots: slots, Labels: labels.Set{[]string{"big", "small"}[min(i, len(sizes)-1-i, 1)]: ""}})
	}
	for id := range control.JobID(1 + w.chance.IntN(3)) {
		w.submit(id)
	}
	for steps := 0; slices.ContainsFunc(w.played, func(j *playedJob) bool { return !j.ended }); steps++ {
		if steps == 300_000 {
			w.require(false, "job %d never ends, and says %q\n%s", w.jobs[0].id, w.jobs[0].status(false).Waiting, w.jobs[0].plan.Text())
		}
		w.move()
	}
	w.require(w.pool.free == w.pool.slots && w.pool.streaming == 0 && w.WakeAt().IsZero(), "%d of %d slots are free at the end, and it wakes at %v", w.pool.free, w.pool.slots, w.WakeAt())
	return w
}

func (w *world) submit(id control.JobID) {
	g := graphtest.Random(w.chance, w.oneIn(5))
	for _, edge := range g.Edges {
		if edge.Role == graph.Exit && w.oneIn(2) {
			g.Nodes[edge.To].Traits |= graph.Resident
			g.Nodes[g.Loops[slices.IndexFunc(g.Loops, func(l graph.Loop) bool { return g.Edges[l.Feedback].From == edge.From })].Head].Traits |= graph.Resident
		}
	}
	if w.oneIn(3) {
		b := graphtest.Builder{Graph: g}
		b.RandomWorkflow(w.chance, 0)
		g = b.Graph
	}
	if w.oneIn(4) {
		g.Nodes[w.chance.IntN(len(g.Nodes))].Group = "apart"
	} else if w.oneIn(3) {
		g.Nodes[w.chance.IntN(len(g.Nodes))].Labels = []string{"big"}
	}
	plan, err := graph.NewPlan(g, graph.Settings{Mode: []graph.Mode{graph.Auto, graph.Auto, graph.Streaming}[w.chance.IntN(3)], Chaining: !w.oneIn(4)})
	w.require(err == nil, "planning: %v", err)
	w.played = append(w.played, &playedJob{id: id, plan: plan, requests: map[int]bool{}})
	settings := Settings{Restarts: 100, Retries: 100, Recoveries: 100, SlotTimeout: time.Hour, Checkpoints: checkpoints.Settings{Timeout: time.Hour}}
	settings.Policy, settings.Profiles = pick(w, control.Policies), w.oneIn(2)
	if w.faulty {
		settings.Restarts, settings.Retries, settings.Recoveries, settings.Checkpoints.Timeout = 2, w.chance.IntN(3), 2, 5*time.Second
	}
	if plan.Streaming {
		settings.Checkpoints.Interval = time.Second
	} else {
		settings.Restarts = 0
	}
	if wait := time.Duration(w.chance.IntN(3)) * 400 * time.Millisecond; !w.embedded {
		settings.Recovers, settings.CancelTimeout, settings.Speculation, settings.Hard = true, 10*time.Second, 1.5, w.faulty && w.oneIn(3)
		settings.Waits = control.Waits{control.ProcessLocal: wait, control.NodeLocal: wait, control.RackLocal: wait}
	}
	w.tell(Submitted{Job: id, Plan: plan, Settings: settings})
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

func pick[T any](w *world, among []T) T { return among[w.chance.IntN(len(among))] }

func (w *world) move() {
	j := pick(w, w.played)
	switch choice := w.chance.IntN(200); {
	case choice < 100:
		w.moveMachine(pick(w, w.machines))
	case choice < 170 && len(w.tasks) > 0:
		w.moveTask(pick(w, w.tasks))
	case choice < 190 && len(j.calls) > 0:
		call := j.calls[0]
		j.calls = j.calls[1:]
		w.tell(Returned{call, w.perform(j, call.Call)})
	case choice == 190 && !j.ended && w.oneIn(2):
		w.serial++
		j.requests[w.serial] = true
		request := checkpoints.Request{ID: w.serial, Savepoint: pick(w, []string{"", "/s"}), Stop: j.plan.Unbounded() && w.oneIn(3)}
		request.Drain = request.Stop && w.oneIn(2)
		w.tell(Requested{Job: j.id, Request: request})
	case choice == 191 && w.fault(20) != nil:
		j.cancelled = true
		w.tell(Cancelled{Job: j.id, Cause: errInjected})
	case choice == 192 && w.losses > 0 && len(w.tasks) > 0:
		w.losses--
		w.suffer(pick(w, w.tasks).worker)
	case choice == 193 && !w.embedded:
		w.dismiss(pick(w, w.machines))
	case choice > 195:
		w.at = w.at.Add(200 * time.Millisecond)
	}
	if at := w.WakeAt(); !at.IsZero() && !at.After(w.at) {
		w.tell(Tick{})
		w.require(w.WakeAt().IsZero() || w.WakeAt().After(w.at), "it asks to wake in the past")
	}
}

func (w *world) tell(event Event) {
	for _, effect := range w.Step(w.at, event) {
		w.trace = append(w.trace, spell(effect))
		switch e := effect.(type) {
		case Send:
			w.require(w.pool.nodes[e.TaskManager] != nil, "a command goes to a TaskManager that has left")
			w.machineNumbered(e.TaskManager).send(w, e.Command)
		case Call:
			j := w.played[e.Job]
			w.require(e.Method != control.CallStart || !j.cancelled, "a cancelled job restarts")
			j.calls = append(j.calls, e)
		case Answer:
			w.require(w.played[e.Job].requests[e.Request], "request %d is answered twice", e.Request)
			delete(w.played[e.Job].requests, e.Request)
		case Ended:
			w.checkEnd(w.played[e.Job], e)
		}
	}
}

// counts looks inside: it is false for a task that the scheduler has given up.
func (w *world) counts(t *playedTask) (counts bool) {
	w.with(t.job.id, func(j *job) {
		known := j.run.tasks[t.ID]
		counts = j.phase == running && known != nil && known.worker.Worker == t.worker.id && !known.attempt.void && known.attempt.failure == nil
	})
	return counts
}
