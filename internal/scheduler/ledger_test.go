package scheduler

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// atEnd stands for a barrier in a piece that a task prepared as it ended.
const atEnd = math.MaxInt64

// lineage says which attempt of each region, and which slice's reading of each split, some records come from.
type lineage map[origin]int

type origin struct {
	stage, slice, round int
	split               string
}

// ledger is what has happened in one run of a played job.
type ledger struct {
	earlier  *ledger
	epoch    int64
	splits   map[int][]control.Split
	deployed map[control.TaskID]bool
	// uncommitted has the pieces that have been prepared, by name.
	uncommitted map[string]piece
	stored      *control.Checkpoint
	// committed is the lineage of all that has been, and complete is set by the last commit.
	committed lineage
	complete  bool
}

type piece struct {
	barrier int64
	by      *playedTask
}

func (j *playedJob) ledgerOf(run control.Run) *ledger {
	l := j.ledger
	for l.epoch != run.Epoch {
		l = l.earlier
	}
	return l
}

func (w *world) perform(j *playedJob, call control.Call) control.Return {
	r := control.Return{Err: w.fault(15)}
	switch {
	case r.Err != nil:
	case call.Method == control.CallStart:
		w.serial++
		j.ledger = &ledger{
			earlier: j.ledger, epoch: int64(w.serial), splits: map[int][]control.Split{},
			deployed: map[control.TaskID]bool{}, uncommitted: map[string]piece{}, committed: lineage{},
		}
		for id, node := range j.plan.Nodes {
			for i := w.chance.IntN(5); i > 0 && node.Is(graph.Source); i-- {
				hosts := pick(w, [][]string{nil, {"host0"}, {"host1", "host2"}, {"host0", "elsewhere"}})
				j.splits[id] = append(j.splits[id], control.Split{ID: fmt.Sprint(id, i), Hosts: hosts})
			}
		}
		r.Start = &control.Start{Run: control.Run{Epoch: j.epoch}, Splits: j.splits}
	case call.Method == control.CallStore:
		j.stored = call.Checkpoint
	case call.Method == control.CallCommit:
		w.checkCommitted(j, call.Checkpoint)
	}
	return r
}

// merge adds one lineage to another. Output that counts never comes from two attempts of one region.
func (w *world) merge(into, from lineage, counts bool) {
	for o, attempt := range from {
		earlier, known := into[o]
		w.require(!known || earlier == attempt || !counts, "records come from two attempts or readings of %+v", o)
		into[o] = attempt
	}
}

func (w *world) takeSplit(t *playedTask, split control.Split) {
	w.with(t.job.id, func(j *job) {
		local := len(split.Hosts) == 0 || slices.Contains(split.Hosts, t.worker.machine.Host)
		w.require(local || !j.settings.Hard, "%v reads %s away from its hosts", t.ID, split.ID)
	})
	read := origin{split: split.ID}
	_, twice := t.made.lineage[read]
	w.require(!twice, "%v is given %s twice", t.ID, split.ID)
	t.made.lineage[read] = t.ID.Subtask
}

func (w *world) prepare(t *playedTask, barrier int64) (snapshot control.Snapshot) {
	for _, node := range t.chain().Nodes {
		for i := w.chance.IntN(4); i > 0 && t.job.plan.Nodes[node].Is(graph.Intake); i-- {
			w.serial++
			w.dealt[fmt.Sprint(w.serial)] = t.made
			snapshot.Prepared = append(snapshot.Prepared, control.Prepared{Node: node, Data: fmt.Append(nil, w.serial)})
			w.seen["dealt again"] += t.ID.Attempt
		}
		if t.job.plan.Nodes[node].Is(graph.Commits) {
			w.serial++
			name := fmt.Sprint(w.serial)
			t.uncommitted[name] = piece{barrier, t}
			snapshot.Prepared = append(snapshot.Prepared, control.Prepared{Node: node, Subtask: t.ID.Subtask, Data: []byte(name)})
		}
	}
	return snapshot
}

func (w *world) checkCommitted(j *playedJob, cut *control.Checkpoint) {
	w.require(cut == j.stored, "checkpoint %d is committed without being stored", cut.Barrier)
	ofSubtask := map[[2]int]int{}
	for _, prepared := range cut.Prepared {
		p, pending := j.uncommitted[string(prepared.Data)]
		w.require(pending, "piece %s is committed twice, or by another run", prepared.Data)
		delete(j.uncommitted, string(prepared.Data))
		if ofSubtask[[2]int{prepared.Node, prepared.Subtask}]++; !j.plan.Streaming {
			w.merge(j.committed, p.by.made.lineage, true)
		}
	}
	for name, p := range j.uncommitted {
		w.require(!p.by.stage().Streaming || p.barrier > cut.Barrier && !cut.Last, "checkpoint %d leaves out piece %s, of barrier %d", cut.Barrier, name, p.barrier)
	}
	if j.stored, j.complete = nil, cut.Last; cut.Drained {
		w.seen["drained"]++
	}
	for id, node := range j.plan.Nodes {
		for subtask := 0; subtask < node.Parallelism && node.Is(graph.Commits) && !j.plan.Streaming; subtask++ {
			w.require(ofSubtask[[2]int{id, subtask}] == 1, "subtask %d of %d commits %d pieces", subtask, id, ofSubtask[[2]int{id, subtask}])
		}
		if node.Is(graph.Source) && !j.plan.Streaming {
			w.checkCovered(j, id)
		}
	}
}

// checkCovered checks that output which comes from all of a source's subtasks comes from all its splits.
func (w *world) checkCovered(j *playedJob, source int) {
	for slice := range j.plan.Nodes[source].Parallelism {
		if _, read := j.committed[origin{j.plan.StageOf(source), slice, 0, ""}]; !read {
			return
		}
	}
	for _, split := range j.splits[source] {
		_, read := j.committed[origin{split: split.ID}]
		w.require(read, "the output lacks split %s", split.ID)
	}
}

func (w *world) checkDeployed(t *playedTask, deploy control.Deploy) {
	plan, chain := t.job.plan, t.chain()
	w.require(!t.deployed[t.ID], "%v is deployed twice", t.ID)
	t.deployed[t.ID] = true
	for _, split := range t.Splits {
		w.require(t.committed[origin{split: split.ID}] == 0, "split %s is dealt twice", split.ID)
		t.committed[origin{split: split.ID}] = 1
		w.takeSplit(t, split)
	}
	if t.stage().Streaming {
		w.require(deploy.Slots[chain.FirstSlot+t.ID.Subtask].Worker == t.worker.id, "%v is not in its slot", t.ID)
	}
	for id, edge := range plan.Edges {
		if edge.Transport == graph.Blocking && edge.Partitioning != graph.Dealt && slices.Contains(chain.Nodes, edge.To) {
			w.checkInput(t, id)
		}
	}
	for _, node := range chain.Nodes {
		w.require(t.worker.machine.Labels.Meets(plan.Nodes[node].Labels), "%v is on a TaskManager that lacks its labels", t.ID)
	}
	slots := map[[5]int]bool{}
	for _, other := range w.tasks {
		if other.worker.machine == t.worker.machine {
			if step := other.job.plan.Nodes[other.chain().Nodes[0]].Step; step != nil && step.Critical {
				w.require(other == t && !slices.ContainsFunc(w.tasks, func(third *playedTask) bool { return third != t && third.worker.machine == t.worker.machine }), "%v is not alone", other.ID)
				w.seen["critical"]++
			}
			slots[[5]int{int(other.job.id), other.chain().Stage, other.chain().FirstSlot + other.ID.Subtask, other.ID.Round, other.ID.Attempt}] = true
		}
		if twin := other.ID; other.job == t.job && twin.Attempt < t.ID.Attempt && !other.cancelled && w.counts(other) && w.counts(t) {
			if twin.Attempt = t.ID.Attempt; twin == t.ID {
				w.seen["copy"]++
				w.require(other.worker != t.worker, "%v is copied onto its own worker", t.ID)
			}
		}
	}
	w.require(len(slots) <= t.worker.machine.Slots, "%s runs %d slices", t.worker.machine.Name, len(slots))
}

func (w *world) checkInput(t *playedTask, id int) {
	edge := t.job.plan.Edges[id]
	loop := t.job.plan.Nodes[edge.From].Loop
	got, reads := t.Inputs[id]
	want := control.ResultID{Edge: edge.Result}
	switch {
	case edge.Role == graph.Initial && t.ID.Round > 0, edge.Role == graph.Feedback && t.ID.Round == 0:
		w.require(!reads, "%v reads its %s edge", t.ID, edge.Role)
		return
	case edge.Role == graph.Feedback:
		want.Round = t.ID.Round - 1
	case edge.Role == graph.Exit:
		planned := t.job.plan.Loops[loop]
		if want = (control.ResultID{Edge: planned.Feedback, Round: planned.Rounds - 1}); planned.While != graph.None {
			want.Round = min(want.Round, got.Result.Round)
		}
	case loop != graph.None:
		want.Round = t.ID.Round
	}
	w.require(reads && got.Result == want, "%v reads %v, not %v", t.ID, got.Result, want)
}

func (w *world) checkEnd(j *playedJob, ended Ended) {
	w.require(!j.ended && len(j.calls) == 0 && len(j.requests) == 0, "job %d ends twice, or with calls %v and requests %v open", j.id, j.calls, j.requests)
	w.require(ended.Err == nil || w.faulty, "job %d fails for nothing but losses: %v", j.id, ended.Err)
	if j.ended = true; ended.Err != nil || ended.Status.Stopped {
		return
	}
	w.require(j.complete, "job %d succeeds without its last commit", j.id)
	ran := map[[2]int]bool{}
	for id := range maps.Keys(j.deployed) {
		ran[[2]int{id.Chain, id.Subtask}] = true
	}
	for id, chain := range j.plan.Chains {
		for subtask := range chain.Parallelism {
			w.require(ran[[2]int{id, subtask}] || j.plan.Head(chain.Stage).Step != nil, "subtask %d of chain %d never ran", subtask, id)
		}
	}
	for node, splits := range j.splits {
		for _, split := range splits {
			w.require(!j.plan.Nodes[node].Streaming || j.committed[origin{split: split.ID}] == 1, "split %s was never dealt", split.ID)
		}
	}
	for _, t := range ended.Status.Tasks {
		if t.Speculative {
			w.seen["copy won"]++
		}
	}
	w.seen["given"] += ended.Status.Given
	if w.seen["recomputed"] += ended.Status.Retries; !w.faulty && ended.Status.Retries+ended.Status.Restarts > 0 {
		w.seen["exact after loss"]++
	}
}
