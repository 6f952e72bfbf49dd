package scheduler

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// atEnd stands for a barrier in a piece that a task prepared as it ended.
const atEnd = math.MaxInt64

// ledger is what has happened in one run of a played job.
type ledger struct {
	deployed, finished map[control.TaskID]bool
	unread             map[string]bool
	// waiting has the batch tasks that have ended while others of their region run.
	waiting []*playedTask
	// released has the TaskManagers that have dropped each result that was written.
	released map[control.ResultID][]int
	// rounds is the latest round of each loop, and unsettled the latest that asked for another.
	rounds, unsettled map[int]int
	// uncommitted has the barrier of each piece.
	uncommitted map[string]int64
	stored      *control.Checkpoint
	complete    bool
}

func (w *world) perform(j *playedJob, call Call) Returned {
	r := Returned{Call: call, Err: w.fault(15)}
	switch {
	case r.Err != nil:
	case call.Method == Start:
		j.ledger = ledger{
			deployed: map[control.TaskID]bool{}, finished: map[control.TaskID]bool{}, unread: map[string]bool{},
			released: map[control.ResultID][]int{}, rounds: map[int]int{}, unsettled: map[int]int{}, uncommitted: map[string]int64{},
		}
		r.Start = &control.Start{Splits: map[int][]control.Split{}}
		for id, node := range j.plan.Nodes {
			for i := w.chance.IntN(5); i > 0 && node.Is(graph.Source); i-- {
				split := control.Split{ID: fmt.Sprint(id, i)}
				r.Start.Splits[id], j.unread[split.ID] = append(r.Start.Splits[id], split), true
			}
		}
	case call.Method == Store:
		j.stored = call.Checkpoint
	case call.Method == Commit:
		w.checkCommitted(j, call.Checkpoint)
	}
	return r
}

func (w *world) prepare(t *playedTask, barrier int64) (snapshot control.Snapshot) {
	for _, node := range t.job.plan.Chains[t.ID.Chain].Nodes {
		if t.job.plan.Nodes[node].Is(graph.Commits) {
			w.serial++
			piece := fmt.Sprint(w.serial)
			t.job.uncommitted[piece], t.pieces = barrier, append(t.pieces, piece)
			snapshot.Prepared = append(snapshot.Prepared, control.Prepared{Node: node, Subtask: t.ID.Subtask, Data: []byte(piece)})
		}
	}
	return snapshot
}

func (w *world) checkCommitted(j *playedJob, cut *control.Checkpoint) {
	w.require(cut == j.stored, "checkpoint %d is committed without being stored", cut.Barrier)
	for _, piece := range cut.Prepared {
		_, pending := j.uncommitted[string(piece.Data)]
		w.require(pending, "piece %s is committed twice, or by another run", piece.Data)
		delete(j.uncommitted, string(piece.Data))
	}
	for piece, barrier := range j.uncommitted {
		w.require(barrier > cut.Barrier && !cut.Last, "checkpoint %d leaves out piece %s, of barrier %d", cut.Barrier, piece, barrier)
	}
	j.stored, j.complete = nil, cut.Last
}

func (w *world) takeSplit(t *playedTask, split control.Split) {
	j := t.job
	t.took = append(t.took, split.ID)
	w.require(j.unread[split.ID], "split %s is handed out twice", split.ID)
	delete(j.unread, split.ID)
}

func (w *world) checkDeployed(t *playedTask) {
	j, chain := t.job, t.job.plan.Chains[t.ID.Chain]
	w.require(!j.deployed[t.ID], "%v is deployed twice", t.ID)
	j.deployed[t.ID] = true
	for _, split := range t.Splits {
		w.takeSplit(t, split)
	}
	if loop := j.plan.Stages[chain.Stage].Loop; loop != graph.None {
		w.require(t.ID.Round == j.rounds[loop] || t.ID.Round == j.rounds[loop]+1 && j.goesOn(loop), "%v starts a round that is not due", t.ID)
		j.rounds[loop] = t.ID.Round
	}
	for id, edge := range j.plan.Edges {
		if edge.Transport == graph.Blocking && slices.Contains(chain.Nodes, edge.To) {
			w.checkInput(t, id)
		}
	}
	slots := map[[3]int]bool{}
	for _, other := range w.tasks {
		if other.taskManager == t.taskManager {
			slots[[3]int{int(other.job.id), other.job.plan.Chains[other.ID.Chain].Stage, other.ID.Subtask}] = true
		}
	}
	w.require(len(slots) <= w.sizes[t.taskManager], "TaskManager %d runs %d slices", t.taskManager, len(slots))
}

func (j *playedJob) goesOn(loop int) bool {
	planned, round := j.plan.Loops[loop], j.rounds[loop]
	asked, ever := j.unsettled[loop]
	return round+1 < planned.Rounds && (planned.While == graph.None || ever && asked == round)
}

func (w *world) checkInput(t *playedTask, id int) {
	j, edge := t.job, t.job.plan.Edges[id]
	from := j.plan.Nodes[edge.From]
	want := control.ResultID{Edge: id, Round: j.rounds[from.Loop]}
	got, reads := t.Results[id]
	switch {
	case edge.Role == graph.Initial && t.ID.Round > 0, edge.Role == graph.Feedback && t.ID.Round == 0:
		w.require(!reads, "%v reads its %s edge", t.ID, edge.Role)
		return
	case edge.Role == graph.Feedback:
		want.Round--
	case edge.Role == graph.Exit:
		want.Edge = j.plan.Loops[from.Loop].Feedback
		w.require(!j.goesOn(from.Loop), "%v leaves a loop early", t.ID)
	}
	w.require(reads && got == want, "%v reads %v, not %v", t.ID, got, want)
	w.require(len(j.released[want]) == 0, "%v reads %v after its release", t.ID, want)
	for producer, end := edge.Peers(t.ID.Subtask, from.Parallelism); producer < end; producer++ {
		w.require(j.finished[control.TaskID{Job: j.id, Chain: from.Chain, Subtask: producer, Round: want.Round}], "%v starts before its input %v", t.ID, want)
	}
}

// noteEnded counts the tasks of a batch region once all have succeeded, and takes back all that they did if one has not.
func (w *world) noteEnded(t *playedTask) {
	j := t.job
	stageOf := func(t *playedTask) int { return j.plan.Chains[t.ID.Chain].Stage }
	if j.plan.Stages[stageOf(t)].Streaming {
		if !t.failed {
			j.noteFinished(t)
		}
		return
	}
	sameRegion := func(other *playedTask) bool { return stageOf(other) == stageOf(t) && other.ID.Subtask == t.ID.Subtask }
	if j.waiting = append(j.waiting, t); slices.ContainsFunc(w.tasksOf(j), sameRegion) {
		return
	}
	failed := slices.ContainsFunc(j.waiting, func(other *playedTask) bool { return sameRegion(other) && other.failed })
	for _, member := range j.waiting {
		if sameRegion(member) && failed {
			j.takeBack(member)
		} else if sameRegion(member) {
			j.noteFinished(member)
		}
	}
	j.waiting = slices.DeleteFunc(j.waiting, sameRegion)
}

func (j *playedJob) takeBack(t *playedTask) {
	delete(j.deployed, t.ID)
	for _, split := range t.took {
		j.unread[split] = true
	}
	for _, piece := range t.pieces {
		delete(j.uncommitted, piece)
	}
}

func (j *playedJob) noteFinished(t *playedTask) {
	j.finished[t.ID] = true
	for _, operator := range t.counters.Operators {
		if loop := j.plan.Nodes[operator.Node].Loop; loop != graph.None && j.plan.Loops[loop].While == operator.Node && operator.RecordsIn > 0 {
			j.unsettled[loop] = t.ID.Round
		}
		for _, edge := range j.plan.Outputs(operator.Node) {
			if result := (control.ResultID{Edge: edge, Round: t.ID.Round}); j.plan.Edges[edge].Transport == graph.Blocking && j.released[result] == nil {
				j.released[result] = nil
			}
		}
	}
}

func (w *world) checkReleased(j *playedJob, taskManager int, result control.ResultID) {
	w.require(!slices.Contains(j.released[result], taskManager), "%v is released twice", result)
	j.released[result] = append(j.released[result], taskManager)
	for _, t := range w.tasksOf(j) {
		for _, read := range t.Results {
			w.require(read != result, "%v is released while %v reads it", result, t.ID)
		}
		writes := j.plan.Nodes[j.plan.Edges[result.Edge].From].Chain == t.ID.Chain && t.ID.Round == result.Round
		w.require(!writes, "%v is released while %v writes it", result, t.ID)
	}
}

func (w *world) checkEnd(j *playedJob, ended Ended) {
	w.require(!j.ended && len(j.calls) == 0 && len(j.requests) == 0, "job %d ends twice, or with calls %v and requests %v open", j.id, j.calls, j.requests)
	if j.ended = true; ended.Err != nil || ended.Status.Stopped {
		return
	}
	w.require(j.complete && len(j.unread) == 0, "job %d succeeds without its last commit, or with %v unread", j.id, j.unread)
	for result, taskManagers := range j.released {
		w.require(len(taskManagers) > 0, "%v is never released", result)
	}
	for id, chain := range j.plan.Chains {
		for subtask := range chain.Parallelism {
			task := control.TaskID{Job: j.id, Chain: id, Subtask: subtask, Round: j.rounds[j.plan.Stages[chain.Stage].Loop]}
			w.require(j.finished[task], "%v never ran", task)
		}
	}
}
