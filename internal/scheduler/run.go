package scheduler

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/scheduler/checkpoints"
	"github.com/sluice-engine/sluice/internal/timings"
)

// run is a job from one Start until it ends or restarts.
type run struct {
	*regions
	start *control.Start
	began time.Time

	offers offers
	lanes  lanes
	// records has each workflow's, by intake, once that has finished.
	records map[int][]record
	scratch []float64
	// gang is the streaming region while it is ready, and streaming its attempt once deployed.
	gang         *region
	streaming    *attempt
	slotDeadline time.Time
	speculateAt  time.Time
	relistAt     time.Time
	// bindings has the host that hard placement ties a slot to.
	bindings map[seat]string
	// homes has the worker that holds each slice of the solutions of delta iterations.
	homes map[int]*worker

	workers  []*worker
	workerOn map[*node]*worker
	// tasks are those deployed that have not ended.
	tasks     map[control.TaskID]*task
	cancelled cancellations
	// draining holds back new tasks until those are gone, and then staleLoops are released.
	draining   bool
	staleLoops []int
	// wasted is the bytes spilled by attempts that do not count.
	wasted int64

	sources     []*source
	discoveries int
	times       map[int]*timeGroup

	checkpoints         *checkpoints.Coordinator
	checkpointed, drain bool
	failedCheckpoints   int
}

// worker runs a run's tasks on one TaskManager.
type worker struct {
	control.Peer
	node *node
	// held is the slots that it has, and share those that it has the memory of.
	held, share int
	// warm is set once a task has ended there.
	lost, warm bool
	memory     control.Memory
	heardAt    time.Time
}

// attempt is one copy of a region's tasks. Nothing of a batch attempt counts until
// all its tasks have succeeded: no region reads its results before then, and its
// counters and prepared output wait with it.
type attempt struct {
	region *region
	// workers has that of each slot.
	workers     []*worker
	tasks       []*task
	running     int
	began       time.Time
	took        time.Duration
	speculative bool
	// first is set if it began before its worker was warm.
	first bool
	// expected is the seconds that a placed task should take.
	expected float64
	// crowded is the seconds that all tasks on its node have run meanwhile, once it has ended.
	crowded float64
	// taken is the records of its intakes.
	taken   []control.Prepared
	failure error
	// void is set once it cannot count, and outrun if that is because a copy was faster.
	void, outrun bool
	cancelledAt  time.Time
}

type task struct {
	id       control.TaskID
	attempt  *attempt
	worker   *worker
	counters control.Counters
	// load is set from its first counters until its end.
	load *load
	// outcome is set once it has ended.
	outcome *control.Ended
	// late is set if it ended after it was told to.
	late bool
	// level is the furthest that it has been from its data.
	level control.Level
	// local and remote are the sizes of its splits that have hosts.
	local, remote int64
	// given is how many splits it has been given, and asking is set while it waits for one.
	given  int
	asking bool
	// shortSince is when it ran out of splits that need no wait.
	shortSince time.Time
}

// member is the task's name in checkpoints, which all its attempts share.
func (t *task) member() control.TaskID {
	id := t.id
	id.Attempt = 0
	return id
}

func (a *attempt) stored(edge int) (bytes int64) {
	for _, t := range a.tasks {
		bytes += t.counters.Stored[edge]
	}
	return bytes
}

func (j *job) startRun(start *control.Start) {
	j.run = &run{
		regions: newRegions(j.plan, j.recomputes(), j.offer), start: start, began: j.now, offers: newOffers(),
		bindings: map[seat]string{}, homes: map[int]*worker{}, workerOn: map[*node]*worker{}, tasks: map[control.TaskID]*task{},
		times: map[int]*timeGroup{}, checkpoints: checkpoints.New(j.settings.Checkpoints), records: map[int][]record{},
	}
	if j.model == nil {
		j.model = timings.NewModel(start.Profile)
	}
	j.survey()
	err := j.addSources()
	j.run.addStages(func(*graph.Stage) bool { return true })
	j.layLanes()
	if err != nil {
		j.end(err)
	}
}

// workerAt returns the run's worker on a TaskManager. Ids follow the clock, so
// that a worker of an earlier JobManager is taken for none of this one's.
func (j *job) workerAt(n *node) *worker {
	r := j.run
	if r.workerOn[n] == nil {
		j.lastWorker = max(j.lastWorker+1, control.WorkerID(j.now.UnixNano()))
		r.workerOn[n] = &worker{Peer: control.Peer{Worker: j.lastWorker, Address: n.Address}, node: n}
		r.workers = append(r.workers, r.workerOn[n])
	}
	return r.workerOn[n]
}

func (j *job) workerNamed(id control.WorkerID) *worker {
	if j.run == nil {
		return nil
	}
	if at := slices.IndexFunc(j.run.workers, func(w *worker) bool { return w.Worker == id }); at >= 0 {
		return j.run.workers[at]
	}
	return nil
}

// deploy starts an attempt of a region in slots that have been taken for it.
func (j *job) deploy(region *region, nodes []*node) {
	r, stage := j.run, region.stage
	a := &attempt{region: region, began: j.now, speculative: region.state == deployed}
	for _, n := range nodes {
		w := j.workerAt(n)
		if w.held == 0 {
			w.heardAt = j.now
		}
		w.held, j.held, a.workers = w.held+1, j.held+1, append(a.workers, w)
	}
	if region.state, region.copies = deployed, append(region.copies, a); !a.speculative {
		region.latest = a
	}
	j.noteResidence(region, a.workers[0])
	var slots []control.Peer
	if stage.Streaming {
		r.streaming, j.seated, j.pool.streaming = a, true, j.pool.streaming+len(nodes)
		for _, w := range a.workers {
			slots, w.node.streaming = append(slots, w.Peer), w.node.streaming+1
			w.node.crowd.change(j.now, 1)
		}
		j.unqueueBarred()
	} else {
		j.noteStart(a)
	}
	specs := make(map[*worker][]control.Task, 1)
	for _, chain := range stage.Chains {
		first := len(a.tasks)
		j.addTasks(a, chain)
		splits := j.firstSplits(a.tasks[first:])
		for i, t := range a.tasks[first:] {
			spec := j.specOf(t)
			if splits != nil {
				spec.Splits, spec.Held = splits[i], j.sourceOf(t).held
			}
			specs[t.worker] = append(specs[t.worker], spec)
		}
	}
	region.attempts++
	for _, w := range a.workers {
		if specs[w] != nil {
			// A worker keeps the memory of slots that it has had, until another job is there too.
			if w.share = max(w.share, w.held); w.node.Slots-w.node.free > w.held {
				w.share = w.held
			}
			j.send(w, control.Deploy{Tasks: specs[w], Restores: r.start.Restores, Slots: slots, Share: w.share})
			delete(specs, w)
		}
	}
}

func (j *job) noteResidence(region *region, w *worker) {
	r := j.run
	if j.traits[region.Stage].resident && r.homes[region.Slice] == nil {
		if r.homes[region.Slice] = w; len(r.loops) > 1 {
			j.relist() // the same slice of another loop may be on offer
		}
	}
	if id := region.stage.Loop; id != graph.None {
		made(&r.loops[id].workers)[w], r.loops[id].nextAttempt = true, max(r.loops[id].nextAttempt, region.attempts+1)
	}
}

func (j *job) addTasks(a *attempt, id int) {
	region, chain := a.region, &j.plan.Chains[id]
	first, end := region.Slice, min(region.Slice+1, chain.Parallelism)
	if region.stage.Streaming {
		end = chain.Parallelism
	} else if region.stage.isPlaced() {
		end = first + 1
	}
	for subtask := first; subtask < end; subtask++ {
		t := &task{
			id:      control.TaskID{Job: j.id, Chain: id, Subtask: subtask, Round: region.Round, Attempt: region.attempts},
			attempt: a, worker: a.workers[chain.FirstSlot+subtask-first],
		}
		t.level = t.worker.node.levelOf(region.wishes)
		if len(region.reads) > 0 {
			if t.level = control.Anywhere; !slices.ContainsFunc(region.reads, func(in read) bool { return in.holder != t.worker.node }) {
				t.level = control.ProcessLocal
			}
		}
		if j.inCheckpoints(t) && region.attempts == 0 {
			j.run.checkpoints.Add(t.id, fmt.Sprintf("subtask %d of the chain %s", subtask, j.plan.ChainName(id)), j.now)
		}
		j.run.tasks[t.id], a.tasks, a.running = t, append(a.tasks, t), a.running+1
	}
}

// inCheckpoints is true of streaming tasks, and those with a committing sink.
func (j *job) inCheckpoints(t *task) bool {
	return t.attempt.region.stage.Streaming ||
		slices.ContainsFunc(j.plan.Chains[t.id.Chain].Nodes, func(node int) bool { return j.plan.Nodes[node].Is(graph.Commits) })
}

func (j *job) specOf(t *task) control.Task {
	spec := control.Task{ID: t.id, Run: j.run.start.Run, Labels: t.worker.node.Labels}
	if s := j.sourceOf(t); s != nil {
		spec.Readers = s.readers()
	}
	for _, in := range t.attempt.region.stage.inputs {
		if region := t.attempt.region; in.partitioning == graph.Dealt {
			spec.Record = j.run.records[region.stage.step.Intake][region.record()].data
		} else if j.plan.Nodes[j.plan.Edges[in.edge].To].Chain == t.id.Chain && !j.run.start.Delivered[in.edge] {
			if spec.Inputs == nil {
				spec.Inputs = map[int]control.Input{}
			}
			spec.Inputs[in.edge] = in.spec(t.id.Subtask)
		}
	}
	return spec
}

func (j *job) reported(report control.Report) {
	if j.run == nil {
		return
	}
	t := j.run.tasks[report.Task]
	if t == nil || t.worker.Worker != report.Worker {
		return
	}
	if ended, ok := report.News.(control.Ended); ok {
		t.worker.heardAt = j.now
		j.taskReturned(t, ended)
	} else if j.phase == running && !t.attempt.void {
		j.heard(t, report.News)
	}
}

func (j *job) heard(t *task, news control.News) {
	switch news := news.(type) {
	case control.SplitWanted:
		if news.Number == t.given && !t.asking {
			j.askForSplit(t)
		}
	case control.Counters:
		t.noteCounters(news)
		t.worker.heardAt = j.now
	case control.SourceTime:
		j.noteTime(t.id, news)
	case control.BarrierPassed:
		if err := j.run.checkpoints.Passed(t.id, news); err != nil {
			j.checkpointFailed(err)
		}
	}
}
