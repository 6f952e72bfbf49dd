package scheduler

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// lookAhead is how far down the list a task's own host is looked for.
const lookAhead = 256

// source is one source's splits. A batch task asks for one at a time, which
// evens out the load. A streaming task gets its whole share at once, dealt in
// turn, since it must know every split that may hold event time back.
type source struct {
	node    int
	waiting []control.Split
	// size is the work listed so far.
	size int64
	turn int
	// listAt is when a growing source is next listed, or the zero time.
	listAt time.Time
}

func (j *job) addSources() {
	for id, node := range j.plan.Nodes {
		if node.Is(graph.Source) {
			splits := j.run.start.Splits[id]
			j.run.sources = append(j.run.sources, &source{node: id, waiting: slices.Clone(splits), size: sizeOf(splits), turn: len(splits)})
		}
	}
}

func sizeOf(splits []control.Split) (size int64) {
	for _, split := range splits {
		size += split.Size
	}
	return size
}

func (j *job) sourceOf(node int) *source {
	return j.run.sources[slices.IndexFunc(j.run.sources, func(s *source) bool { return s.node == node })]
}

// assignSplit answers a batch task with the next split, or one on its own host.
func (j *job) assignSplit(id control.TaskID) {
	s, taskManager := j.sourceOf(j.plan.Chains[id.Chain].Nodes[0]), j.run.tasks[id].taskManager
	answer := control.AssignSplit{Task: id}
	if len(s.waiting) > 0 {
		at := max(0, slices.IndexFunc(s.waiting[:min(len(s.waiting), lookAhead)], func(split control.Split) bool {
			return slices.Contains(split.Hosts, j.hosts[taskManager].Name)
		}))
		split := s.waiting[at]
		copy(s.waiting[1:], s.waiting[:at])
		s.waiting, answer.Split = s.waiting[1:], &split
		region := j.run.tasks[id].region
		region.splits = append(region.splits, takenSplit{s, split})
	}
	j.send(taskManager, answer)
}

// firstSplits is a streaming task's share of the splits listed at the start.
func (j *job) firstSplits(id control.TaskID) []control.Split {
	chain := &j.plan.Chains[id.Chain]
	s := j.sourceOf(chain.Nodes[0])
	if every := j.plan.Nodes[s.node].ListEvery; every > 0 {
		s.listAt = j.now.Add(every)
	}
	j.expectTime(id)
	return share(s.waiting, 0, id.Subtask, chain.Parallelism)
}

// share deals splits in turn, starting with the subtask whose turn it is.
func share(splits []control.Split, turn, subtask, parallelism int) (mine []control.Split) {
	for i := (subtask - turn%parallelism + parallelism) % parallelism; i < len(splits); i += parallelism {
		mine = append(mine, splits[i])
	}
	return mine
}

func (j *job) listGrowingSources() {
	for _, s := range j.run.sources {
		if !s.listAt.IsZero() && !j.now.Before(s.listAt) {
			s.listAt = time.Time{}
			j.call(Call{Method: Discover, Node: s.node})
		}
	}
}

func (j *job) discovered(r Returned) {
	if r.Err != nil {
		j.fail(r.Err)
		return
	}
	s, node := j.sourceOf(r.Call.Node), &j.plan.Nodes[r.Call.Node]
	for subtask := range node.Parallelism {
		id := control.TaskID{Job: j.id, Chain: node.Chain, Subtask: subtask}
		if splits := share(r.Splits, s.turn, subtask, node.Parallelism); splits != nil {
			j.send(j.run.tasks[id].taskManager, control.AddSplits{Task: id, Splits: splits})
			j.noteDelivery(id)
		}
	}
	j.run.discoveries++
	s.turn, s.size, s.listAt = s.turn+len(r.Splits), s.size+sizeOf(r.Splits), j.now.Add(node.ListEvery)
}
