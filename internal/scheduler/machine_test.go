package scheduler

import (
	"maps"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// machine is a played TaskManager, and its link.
type machine struct {
	Joined
	number int
	down   []control.Command
	up     []Event
	// cut is set while the link loses everything. Each end finds that out in its own time.
	cut, noticed, fenced bool
}

type playedWorker struct {
	id              control.WorkerID
	machine         *machine
	dead, dismissed bool
	results         map[storedPart]*output
	// kept has the latest round of each slice of a loop's solution.
	kept map[[2]int]solution
}

type storedPart struct {
	control.ResultID
	producer int
}

type solution struct {
	round int
	lineage
}

// output is what one attempt of a region has read, and so what it has written.
type output struct{ lineage }

type playedTask struct {
	control.Task
	job *playedJob
	*ledger
	worker *playedWorker
	// made is shared by a batch region's tasks.
	made     *output
	barriers []int64
	asked    int
	// reading is set for a batch source that has not been told of its last split, and waiting while it has asked.
	reading, waiting, stopped, drained, cancelled bool
	// A slow task seldom moves, and a stubborn one does not end when it is cancelled.
	slow, stubborn bool
}

func (w *world) join(joined Joined) {
	w.machines = append(w.machines, &machine{Joined: joined, number: w.pool.joined})
	w.tell(joined)
}

func (w *world) machineNumbered(number int) *machine {
	return w.machines[slices.IndexFunc(w.machines, func(m *machine) bool { return m.number == number })]
}

func (m *machine) send(w *world, command control.Command) {
	if m.cut {
		w.seen["lost message"]++
	} else {
		m.down = append(m.down, command)
	}
}

func (w *world) report(t *playedTask, news control.News) {
	if m := t.worker.machine; !m.cut {
		m.up = append(m.up, Reported{t.worker.id, t.ID, news})
	}
}

// suffer kills a worker, or cuts its TaskManager off.
func (w *world) suffer(worker *playedWorker) {
	m := worker.machine
	if w.oneIn(2) {
		m.cut, m.down, m.up = true, nil, nil
		return
	}
	w.seen["worker crash"]++
	job := w.tasks[slices.IndexFunc(w.tasks, func(t *playedTask) bool { return t.worker == worker })].job
	if w.bury(worker); !m.cut {
		m.up = append(m.up, WorkerLost{job.id, worker.id, control.Lostf("crashed")})
	}
}

func (w *world) bury(worker *playedWorker) {
	worker.dead = true
	w.tasks = slices.DeleteFunc(w.tasks, func(t *playedTask) bool { return t.worker == worker })
}

func (w *world) moveMachine(m *machine) {
	switch {
	case m.cut:
		w.moveCutMachine(m)
	case len(m.down) > 0 && w.oneIn(2):
		command := m.down[0]
		m.down = m.down[1:]
		w.obey(m, command)
	case len(m.up) > 0:
		event := m.up[0]
		if m.up = m.up[1:]; !w.embedded && w.oneIn(10) {
			w.seen["repeated report"]++
			m.up = slices.Insert(slices.Clone(m.up), w.chance.IntN(len(m.up)+1), event)
		}
		w.tell(event)
	}
}

func (w *world) moveCutMachine(m *machine) {
	switch choice := w.chance.IntN(12); {
	case choice == 0 && !m.noticed:
		m.noticed = true
		w.tell(Left{m.number, control.Lostf("silent")})
	case choice == 1:
		m.fenced = true
		for _, worker := range w.workers {
			if worker.machine == m {
				w.bury(worker)
			}
		}
	case m.noticed && m.fenced:
		w.machines = slices.DeleteFunc(w.machines, func(other *machine) bool { return other == m })
		w.join(m.Joined)
	}
}

func (w *world) obey(m *machine, command control.Command) {
	j, worker := w.played[command.Job], w.workers[command.Worker]
	if worker == nil {
		_, deploys := command.Action.(control.Deploy)
		w.require(deploys, "a worker's first command is %v", command)
		worker = &playedWorker{id: command.Worker, machine: m, results: map[storedPart]*output{}, kept: map[[2]int]solution{}}
		w.workers[worker.id] = worker
	}
	if w.require(worker.machine == m, "a worker is on two TaskManagers"); worker.dead {
		return
	}
	switch a := command.Action.(type) {
	case control.Deploy:
		w.deploy(j, worker, a)
	case control.KillWorker:
		w.seen["killed"]++
		w.bury(worker)
	case control.ReleaseJob:
		w.require(!slices.ContainsFunc(w.tasks, func(t *playedTask) bool { return t.worker == worker }), "a job is released while its tasks run")
		if w.embedded && j.complete && j.earlier == nil {
			w.require(len(worker.results) == 0, "%d results were never released", len(worker.results))
		}
		w.bury(worker)
	case control.ReleaseResult:
		maps.DeleteFunc(worker.results, func(part storedPart, _ *output) bool { return part.ResultID == a.Result })
	case control.ReleaseLoop:
		w.require(!slices.ContainsFunc(w.tasks, func(t *playedTask) bool { return t.worker == worker && t.stage().Loop == a.Loop }), "a loop is released while it runs")
		maps.DeleteFunc(worker.kept, func(at [2]int, _ solution) bool { return at[0] == a.Loop })
		maps.DeleteFunc(worker.results, func(part storedPart, _ *output) bool {
			return j.plan.Nodes[j.plan.Edges[part.Edge].From].Loop == a.Loop
		})
	default:
		for _, t := range w.tasks {
			if t.worker == worker {
				t.obey(w, a)
			}
		}
	}
}

func (t *playedTask) chain() *graph.Chain { return &t.job.plan.Chains[t.ID.Chain] }

func (t *playedTask) stage() *graph.Stage { return &t.job.plan.Stages[t.chain().Stage] }

func (t *playedTask) obey(w *world, action control.Action) {
	switch a := action.(type) {
	case control.AssignSplit:
		if t.ID == a.Task {
			w.require(t.waiting, "%v gets a split that it did not ask for", t.ID)
			if t.waiting, t.reading = false, a.Split != nil; t.reading {
				w.takeSplit(t, *a.Split)
			}
		}
	case control.InjectBarrier:
		if t.stage().Streaming {
			t.barriers, t.stopped = append(t.barriers, a.Barrier), t.stopped || a.Stop
		}
	case control.EndInput:
		t.drained = true
	case control.CancelTasks:
		t.cancelled = t.cancelled || a.Tasks == nil || slices.Contains(a.Tasks, t.ID)
	}
}

func (w *world) deploy(j *playedJob, worker *playedWorker, deploy control.Deploy) {
	made := &output{lineage{}}
	w.serial++
	for _, spec := range deploy.Tasks {
		t := &playedTask{Task: spec, job: j, ledger: j.ledgerOf(spec.Run), worker: worker, made: made, slow: w.oneIn(25), stubborn: !w.embedded && w.oneIn(40)}
		head := j.plan.Nodes[t.chain().Nodes[0]]
		t.reading, w.tasks = head.Is(graph.Source) && !head.Streaming, append(w.tasks, t)
		made.lineage[origin{t.chain().Stage, t.ID.Subtask, t.ID.Round, ""}] = w.serial
		w.checkDeployed(t, deploy)
	}
}

func (w *world) moveTask(t *playedTask) {
	switch {
	case t.cancelled && t.stubborn, t.slow && !w.oneIn(30):
	case t.cancelled || w.fault(150) != nil:
		w.end(t, control.Ended{Err: errInjected})
	case t.waiting:
	case t.reading:
		t.waiting, t.asked = true, t.asked+1
		w.report(t, control.SplitWanted{Number: t.asked - 1})
	case len(t.barriers) > 0 && !w.oneIn(8):
		passed := control.BarrierPassed{Barrier: t.barriers[0], Snapshot: w.prepare(t, t.barriers[0]), Err: w.fault(30)}
		t.barriers = t.barriers[1:]
		w.report(t, passed)
	case t.stopped || t.job.plan.Nodes[t.chain().Nodes[0]].Is(graph.Unbounded) && !t.drained:
	case !t.stage().Streaming || w.oneIn(10):
		w.end(t, w.finish(t))
	}
}

func (w *world) end(t *playedTask, ended control.Ended) {
	w.tasks = slices.DeleteFunc(w.tasks, func(other *playedTask) bool { return other == t })
	w.report(t, ended)
}

// finish has a task read its inputs and write its outputs.
func (w *world) finish(t *playedTask) (ended control.Ended) {
	plan := t.job.plan
	for _, id := range slices.Sorted(maps.Keys(t.Inputs)) {
		in, edge := t.Inputs[id], plan.Edges[id]
		producer, end := edge.Peers(t.ID.Subtask, plan.Nodes[edge.From].Parallelism)
		if edge.FromStep() {
			producer, end = in.Producers()
		}
		for ; producer < end; producer++ {
			holder := w.workers[in.Holder(producer).Worker]
			read := holder.results[storedPart{in.Result, producer}]
			if w.require(!holder.dismissed || !w.counts(t), "%v reads from a worker that was dismissed", t.ID); holder.dead || holder != t.worker && (holder.machine.cut || t.worker.machine.cut) {
				w.seen["unreachable"]++
				return control.Ended{Err: &control.Lost{Worker: holder.id, Cause: "unreachable"}}
			} else if read == nil {
				w.require(!w.counts(t), "%v finds no %v of %d", t.ID, in.Result, producer)
				return control.Ended{Err: errInjected}
			}
			w.merge(t.made.lineage, read.lineage, w.counts(t))
		}
	}
	if t.Record != nil {
		w.merge(t.made.lineage, w.dealt[string(t.Record)].lineage, w.counts(t))
	}
	ended.Counters.Stored = map[int]int64{}
	for _, node := range t.chain().Nodes {
		w.useSolution(t, node)
		ended.Counters.Operators = append(ended.Counters.Operators, control.OperatorCounters{Node: node, RecordsIn: int64(w.chance.IntN(2))})
		for _, id := range plan.Outputs(node) {
			if plan.Edges[id].Transport == graph.Blocking && plan.Edges[id].Result == id {
				t.worker.results[storedPart{control.ResultID{Edge: id, Round: t.ID.Round}, t.ID.Subtask}] = t.made
				ended.Counters.Stored[id] = int64(w.chance.IntN(4 * heavyBytes))
			}
		}
	}
	ended.Snapshot = w.prepare(t, atEnd)
	return ended
}

// useSolution checks that a delta iteration's head, or its exit, finds its slice as the round before left it.
func (w *world) useSolution(t *playedTask, id int) {
	plan := t.job.plan
	if !plan.Nodes[id].Is(graph.Resident) || !w.counts(t) {
		return
	}
	loop, wanted := plan.Nodes[id].Loop, t.ID.Round-1
	if loop == graph.None {
		exit := plan.Inputs(id)[0]
		loop, wanted = plan.Nodes[plan.Edges[exit].From].Loop, t.Inputs[exit].Result.Round
	}
	kept, has := t.worker.kept[[2]int{loop, t.ID.Subtask}]
	if !has {
		kept = solution{-1, lineage{}}
	}
	w.require(kept.round == wanted || kept.round == t.ID.Round && plan.Nodes[id].Loop == loop, "%v finds the solution of round %d", t.ID, kept.round)
	w.merge(t.made.lineage, kept.lineage, true)
	if plan.Nodes[id].Loop == loop {
		// Applying a round twice gives the same, so which attempt did it leaves no trace.
		inputs := maps.Clone(t.made.lineage)
		maps.DeleteFunc(inputs, func(o origin, _ int) bool { return o.stage == t.chain().Stage && o.round == t.ID.Round })
		t.worker.kept[[2]int{loop, t.ID.Subtask}] = solution{t.ID.Round, inputs}
	}
}
