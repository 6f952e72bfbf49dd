package scheduler

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// dealer shares a streaming source's splits evenly among its tasks: each to one on
// its host while that has room, and else in turn.
type dealer struct {
	tasks  []*task
	onHost map[string][]*task
	turn   int
	dealt  int
}

// firstSplits deals the splits listed at the start, if the tasks are a streaming source's.
func (j *job) firstSplits(tasks []*task) [][]control.Split {
	if len(tasks) == 0 || !tasks[0].attempt.region.stage.Streaming {
		return nil
	}
	s := j.sourceOf(tasks[0])
	if s == nil {
		return nil
	}
	if s.ListEvery > 0 {
		s.listAt = j.now.Add(s.ListEvery)
	}
	s.held = j.mustWait(s)
	s.tasks, s.onHost = slices.Clone(tasks), map[string][]*task{}
	for _, t := range tasks {
		j.expectTime(t.id)
		s.onHost[t.worker.node.Host] = append(s.onHost[t.worker.node.Host], t)
	}
	return j.deal(s, s.splits)
}

func (j *job) deal(s *source, splits []control.Split) [][]control.Split {
	hands := make([][]control.Split, len(s.tasks))
	s.dealt += len(splits)
	fair := (s.dealt + len(s.tasks) - 1) / len(s.tasks)
	for _, split := range splits {
		t := s.localTo(split)
		if t == nil || t.given >= fair && !s.hard {
			for s.tasks[s.turn].given >= fair {
				s.turn = (s.turn + 1) % len(s.tasks)
			}
			t, s.turn = s.tasks[s.turn], (s.turn+1)%len(s.tasks)
		}
		j.noteSplit(t, &split)
		t.given, hands[t.id.Subtask] = t.given+1, append(hands[t.id.Subtask], split)
	}
	return hands
}

// localTo is the task with fewest splits on any of a split's hosts, or nil.
func (d *dealer) localTo(split control.Split) (local *task) {
	for _, host := range split.Hosts {
		for _, t := range d.onHost[host] {
			if local == nil || t.given < local.given {
				local = t
			}
		}
	}
	return local
}

func (j *job) listGrowingSources() {
	for _, s := range j.run.sources {
		if j.due(s.listAt) {
			if s.listAt = (time.Time{}); !j.run.drain {
				j.call(control.Call{Method: control.CallDiscover, Node: s.number})
			}
		}
	}
}

func (j *job) discovered(r Returned) {
	if r.Err != nil {
		j.fail(r.Err)
		return
	}
	if j.run.drain {
		return
	}
	s := j.sourceAt(r.Call.Node)
	for _, split := range r.Splits {
		if s.hard && len(split.Hosts) > 0 && s.localTo(split) == nil {
			j.fail(fmt.Errorf("%s has no subtask on the hosts of its new split %s, and its placement is hard", s.Node, split.ID))
			return
		}
	}
	for subtask, splits := range j.deal(s, r.Splits) {
		if t := s.tasks[subtask]; splits != nil {
			j.send(t.worker, control.AddSplits{Task: t.id, Splits: splits, Held: s.held})
			j.noteDelivery(t.id)
		}
	}
	j.run.discoveries++
	s.size, s.listAt = s.size+sizeOf(r.Splits), j.now.Add(s.ListEvery)
}
