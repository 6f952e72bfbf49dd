package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/scheduler/checkpoints"
	"github.com/sluice-engine/sluice/internal/timings"
)

const (
	firstBackOff = 100 * time.Millisecond
	maxBackOff   = 30 * time.Second
	// healthyAfter is how long a run must last, with a checkpoint, for the next
	// failure to count as a new one.
	healthyAfter = 10 * time.Second
)

var errEnded = errors.New("the job has ended")

// phase is where a job is in its life:
//
//	starting → running → halting → closing → ended
//	    ↑                   ↓
//	    └──── backingOff ←──┘
type phase uint8

const (
	starting phase = iota
	running
	// halting waits for the run's tasks and calls to end.
	halting
	backingOff
	closing
	ended
)

type job struct {
	*Scheduler
	id       control.JobID
	plan     *graph.Plan
	settings Settings
	traits   []stageTraits
	intakes  []int
	policy   policy
	// model is nil until the first run starts.
	model *timings.Model
	access
	// held is the slots that it has, and served the serial of when it last got any.
	held   int
	served int64
	// seated is set once its streaming region has run.
	seated bool

	phase phase
	// run is the current run, or the last. It is nil until the first has started.
	run *run
	// unplaced is the next run, while it waits for hosts. It counts only in the phase starting.
	unplaced *unplaced
	calls    int
	// outcome is how the job ends, once final is set.
	outcome error
	final   bool
	stopped bool
	// cancelled is set by a cancel that came too late to end the run, and rules out another.
	cancelled bool
	// firstCause is the first of the failures in a row.
	firstCause error
	failures   int
	restartAt  time.Time
	requests   []checkpoints.Request
	history    History
	recent     recent
}

type stageTraits struct {
	// resident is set if a slice must run where it has before, and copyable if two attempts can run at once.
	resident, copyable bool
	// name is the stage's in profiles, and labels what a batch stage needs of its TaskManagers.
	name   string
	labels []string
	// class is the same for stages with the same labels.
	class int
	// reaches is by stage, once it has been asked for.
	reaches []reach
}

func newJob(s *Scheduler, submitted Submitted) *job {
	j := &job{
		Scheduler: s, id: submitted.Job, plan: submitted.Plan, settings: submitted.Settings,
		served: s.nextSerial(), access: access{strikes: map[string]strikes{}, resurveyAt: s.now},
		intakes: submitted.Plan.Intakes(), policy: policies[cmp.Or(submitted.Settings.Policy, control.FIFO)],
	}
	names := j.plan.StageNames()
	for id, stage := range j.plan.Stages {
		// A copy that lost could still be reading what a loop has released.
		inLoop := stage.Loop != graph.None || slices.ContainsFunc(j.plan.Edges, func(e graph.Edge) bool { return e.Role == graph.Exit && j.plan.StageOf(e.To) == id })
		j.traits = append(j.traits, stageTraits{
			resident: j.plan.StageHas(id, func(n *graph.Node) bool { return n.Is(graph.Resident) }),
			copyable: !inLoop && !j.plan.StageHas(id, (*graph.Node).WritesAtOnce) && j.plan.Head(id).Step == nil && !j.plan.Head(id).Is(graph.OnEachHost),
			name:     names[id], labels: j.plan.LabelsOf(id, 0),
		})
		j.traits[id].class = slices.IndexFunc(j.traits, func(t stageTraits) bool { return slices.Equal(t.labels, j.traits[id].labels) })
	}
	j.call(control.Call{Method: control.CallStart})
	return j
}

func (j *job) call(call control.Call) {
	j.calls++
	j.emit(Call{j.id, call})
}

func (j *job) send(w *worker, action control.Action) {
	if !w.lost {
		j.emit(Send{w.node.id, control.Command{Job: j.id, Worker: w.Worker, Action: action}})
	}
}

// sendToAll sends to every worker of the current run.
func (j *job) sendToAll(action control.Action) {
	for _, w := range j.run.workers {
		j.send(w, action)
	}
}

func (j *job) returned(r Returned) {
	j.calls--
	switch {
	case j.phase == closing && j.calls == 0:
		j.phase = ended
		j.linger()
		if r.Err != nil {
			j.emit(Warn{j.id, "the job's leftovers were not all removed", r.Err})
		}
		j.emit(Ended{j.id, j.outcome, j.status(j.settings.Recovers)})
	case j.phase == starting:
		j.started(r)
	case j.phase == running && r.Call.Method == control.CallDiscover:
		j.discovered(r)
	case j.phase == running:
		j.checkpointStepReturned(r)
	}
}

func (j *job) started(r Returned) {
	switch {
	case r.Err != nil && j.run == nil && !control.IsLost(r.Err):
		j.end(r.Err)
	case r.Err != nil:
		j.fail(r.Err)
	case r.Start.Finished:
		j.history.AlreadyFinished = j.run == nil
		j.end(nil)
	default:
		j.history.From = cmp.Or(j.history.From, r.Start.From)
		j.awaitHosts(r.Start)
	}
}

// prepare does what may free slots or change which regions want them.
func (j *job) prepare() {
	if j.startIfPlaced(); j.run == nil {
		return
	}
	j.killStubborn()
	if j.phase == running && j.survey() {
		j.planRelisting()
		j.checkBindings()
		j.layLanes()
	}
	if j.phase == running {
		j.relistIfDue()
		j.finishDraining()
		j.widen()
		j.startClaimants()
		if ls := &j.run.lanes; j.due(ls.giveAt) {
			ls.changed, ls.giveAt = true, time.Time{}
		}
	}
}

// advance does whatever else has become possible.
func (j *job) advance() {
	for _, step := range []func(*job){(*job).watchSlots, (*job).settleStuckRequests, (*job).answerWaitingTasks, (*job).listGrowingSources, (*job).advanceCheckpoint} {
		if j.phase == running {
			step(j)
		}
	}
	if j.phase == halting && j.calls == 0 && (j.run == nil || len(j.run.tasks) == 0) {
		j.halted()
	}
	if j.phase == backingOff && j.due(j.restartAt) {
		j.phase = starting
		j.history.Restarts++
		j.call(control.Call{Method: control.CallStart})
	}
}

func (j *job) halted() {
	if j.run != nil {
		j.sendToAll(control.ReleaseJob{})
		j.run.workers, j.run.workerOn = nil, nil
	}
	if j.phase = backingOff; j.final {
		j.phase = closing
		j.answerRemaining()
		closing := control.Call{Method: control.CallClose}
		if j.settings.Profiles && j.outcome == nil && j.run != nil && j.run.unfinished == 0 && !j.plan.Streaming {
			closing.Profile = j.profile()
		}
		j.call(closing)
	}
}

func (j *job) wakeAt() (at time.Time) {
	if j.phase == backingOff {
		return j.restartAt
	} else if j.lacksHosts() {
		return j.unplaced.deadline
	}
	r := j.run
	if r == nil {
		return at
	}
	if _, at = j.nextToKill(); j.phase != running {
		return at
	}
	if r.streaming != nil {
		at = sooner(at, r.checkpoints.WakeAt())
	}
	for _, other := range []time.Time{r.slotDeadline, r.offers.wakeAt(), r.speculateAt, j.resurveyAt, r.relistAt, r.lanes.giveAt} {
		at = sooner(at, other)
	}
	for _, source := range r.sources {
		at = sooner(at, sooner(source.listAt, source.askAt))
	}
	return at
}

// restartsAfter is how many restarts in a row a failure allows.
func (j *job) restartsAfter(cause error) int {
	// With no checkpoint to refuse it, a second run would take the rest of a pipe for all of it.
	readsPipe := j.run != nil && slices.ContainsFunc(j.run.sources, func(s *source) bool {
		return slices.ContainsFunc(s.splits, func(split control.Split) bool { return split.Live })
	})
	if control.IsLost(cause) && !readsPipe {
		return max(j.settings.Restarts, j.settings.Recoveries)
	}
	return j.settings.Restarts
}

// fail restarts the job from its newest checkpoint, unless it has failed too often.
func (j *job) fail(cause error) {
	if j.phase == running && j.run.checkpointed && j.now.Sub(j.run.began) >= healthyAfter {
		j.failures, j.firstCause = 0, nil
	}
	restarts := j.restartsAfter(cause)
	j.firstCause = cmp.Or(j.firstCause, cause)
	j.failures++
	switch {
	case j.cancelled || errors.Is(cause, control.ErrSuperseded):
		j.end(cause)
	case j.failures <= restarts:
		wait := min(firstBackOff<<min(j.failures-1, 16), maxBackOff)
		j.restartAt = j.now.Add(wait)
		j.emit(Warn{j.id, fmt.Sprintf("restarting in %v (%d of %d)", wait, j.failures, restarts), cause})
		j.halt()
	case j.failures == 1 && control.IsLost(cause) && j.plan.Streaming && j.settings.Checkpoints.Interval == 0:
		j.end(fmt.Errorf("%w\n  and the job has nothing to restart from: give --checkpoint-dir", cause))
	case j.failures == 1:
		j.end(cause)
	default:
		if cause.Error() != j.firstCause.Error() {
			j.emit(Warn{j.id, "the last restart failed too", cause})
		}
		j.end(fmt.Errorf("%w\n  and the job failed again each of the %d times it was restarted", j.firstCause, j.failures-1))
	}
}

func (j *job) cancel(cause error) {
	// Once the last checkpoint is being stored the job has succeeded or failed by itself.
	if j.phase == running {
		if current := j.run.checkpoints.Current(); current != nil && current.Last {
			j.cancelled = true
			return
		}
	}
	j.end(cause)
}

// end settles the job's outcome, unless it is settled, and winds the job up.
func (j *job) end(outcome error) {
	if !j.final {
		j.final, j.outcome = true, outcome
		j.emit(Interrupt{j.id})
		j.halt()
	}
}

func (j *job) halt() {
	if j.phase == running {
		j.sendToAll(control.CancelTasks{})
		for _, l := range slices.Clone(j.run.lanes.claims) {
			j.dropClaim(l)
		}
		for _, stage := range j.run.stages {
			for _, region := range stage.regions {
				for _, a := range region.copies {
					if a.running > 0 && a.cancelledAt.IsZero() {
						j.run.cancelled.add(a, j.now)
					}
				}
			}
		}
		j.requests = append(j.run.checkpoints.Unanswered(), j.requests...)
	}
	j.phase = halting
}
