package scheduler

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// source is one source's splits. A batch task asks for one at a time, which
// evens out the load. A streaming task gets its whole share at once, since it must
// know every split that may hold event time back.
type source struct {
	*graph.Node
	number, stage int
	splits        []control.Split
	// size is the work listed so far.
	size int64
	// hard is set if splits are read only on their hosts.
	hard bool

	// taken marks the splits that a batch region has, and left counts the others.
	taken []bool
	left  int
	// lists has the splits by where they may be read.
	lists map[spot][]*splitList
	// leads has a split for each live host that holds any. The first slices start by
	// these, or two might want one host while another's splits found no reader.
	leads []int
	// bound has each subtask's splits instead, under hard placement.
	bound [][]control.Split
	// asking are the tasks that wait until askAt to be let further from the data.
	asking []*task
	askAt  time.Time

	dealer
	// held is set while a streaming source waits for those that it is read after.
	held bool
	// listAt is when a growing source is next listed, or the zero time.
	listAt time.Time
}

// splitList is splits that may be read at a spot after the same wait.
type splitList struct {
	wait    time.Duration
	numbers []int
}

// share is the splits of one source that a batch region has taken. They stay the
// region's, and a source gains none, so that all its attempts read the same.
type share struct {
	from   *source
	splits []control.Split
}

func (j *job) addSources() error {
	for id := range j.plan.Nodes {
		node := &j.plan.Nodes[id]
		if !node.Is(graph.Source) {
			continue
		}
		splits := j.run.start.Splits[id]
		s := &source{Node: node, number: id, stage: j.plan.StageOf(id), splits: splits, size: sizeOf(splits), taken: make([]bool, len(splits)), left: len(splits)}
		j.run.sources = append(j.run.sources, s)
		if s.hard = j.isHard(node); s.hard {
			if err := j.bind(s); err != nil {
				return err
			}
		}
		j.index(s)
	}
	return nil
}

func sizeOf(splits []control.Split) (size int64) {
	for _, split := range splits {
		size += split.Size
	}
	return size
}

// sourceOf is the source at the head of a task's chain, or nil.
func (j *job) sourceOf(t *task) *source { return j.sourceAt(j.plan.Chains[t.id.Chain].Nodes[0]) }

func (j *job) sourceAt(node int) *source {
	if at := slices.IndexFunc(j.run.sources, func(s *source) bool { return s.number == node }); at >= 0 {
		return j.run.sources[at]
	}
	return nil
}

// readers is how many subtasks may have anything to read.
func (s *source) readers() int {
	if s.ListEvery > 0 {
		return s.Parallelism
	}
	return min(s.Parallelism, len(s.splits))
}

// typical is a split like those that a batch region will read, if they have hosts.
func (s *source) typical(r *region) *control.Split {
	if r.Stage != s.stage || r.Slice >= s.Parallelism {
		return nil
	}
	var split *control.Split
	if own := s.shareOf(r).splits; len(own) > 0 {
		split = &own[0]
	} else if s.left > 0 {
		if split = &s.splits[r.Slice%len(s.splits)]; len(split.Hosts) > 0 && r.Slice < len(s.leads) {
			split = &s.splits[s.leads[r.Slice]]
		}
	}
	if split == nil || len(split.Hosts)+len(split.Racks) == 0 {
		return nil
	}
	return split
}

func (s *source) shareOf(r *region) *share {
	at := slices.IndexFunc(r.shares, func(own *share) bool { return own.from == s })
	if at < 0 {
		at, r.shares = len(r.shares), append(r.shares, &share{from: s})
		if s.bound != nil {
			r.shares[at].splits = s.bound[r.Slice]
		}
	}
	return r.shares[at]
}

// index lists the splits that are left under every spot where they may be read.
func (j *job) index(s *source) {
	s.lists, s.leads, s.askAt = map[spot][]*splitList{}, nil, time.Time{}
	led := map[spot]bool{}
	if len(s.asking) > 0 {
		s.askAt = j.now
	}
	for number, split := range s.splits {
		if s.Streaming || s.bound != nil || s.taken[number] {
			continue
		}
		var wait time.Duration
		spots := j.reachable(j.pool.around(split.Hosts, split.Racks), s.stage)
		if at := slices.IndexFunc(spots, func(where spot) bool { return where.level == control.NodeLocal && !led[where] }); at >= 0 {
			led[spots[at]], s.leads = true, append(s.leads, number)
		}
		for i, where := range spots {
			if i > 0 && spots[i-1].level != where.level {
				wait += j.settings.Waits[spots[i-1].level]
			}
			lists := s.lists[where]
			at := slices.IndexFunc(lists, func(l *splitList) bool { return l.wait == wait })
			if at < 0 {
				at, lists = len(lists), append(lists, &splitList{wait: wait})
				s.lists[where] = lists
			}
			lists[at].numbers = append(lists[at].numbers, number)
		}
	}
}

// askForSplit answers a batch task with its region's next split, or with none, or
// has it wait while the splits that are left may yet be read nearer their data.
func (j *job) askForSplit(t *task) {
	s := j.sourceOf(t)
	own := s.shareOf(t.attempt.region)
	if t.given == len(own.splits) && s.left > 0 {
		number, retryAt := j.nearest(s, t)
		if t.asking = number == graph.None; t.asking {
			s.asking, s.askAt = append(s.asking, t), sooner(s.askAt, retryAt)
			return
		}
		s.taken[number], own.splits = true, append(own.splits, s.splits[number])
		if s.left--; s.left == 0 && len(s.asking) > 0 {
			s.askAt = j.now
		}
	}
	answer := control.AssignSplit{Task: t.id}
	if t.given < len(own.splits) {
		answer.Split = new(own.splits[t.given])
		j.noteSplit(t, answer.Split)
	}
	t.given, t.asking = t.given+1, false
	j.send(t.worker, answer)
}

func (j *job) nearest(s *source, t *task) (number int, retryAt time.Time) {
	for _, where := range t.worker.node.spots {
		for _, list := range s.lists[where] {
			for len(list.numbers) > 0 && s.taken[list.numbers[0]] {
				list.numbers = list.numbers[1:]
			}
			if len(list.numbers) == 0 {
				continue
			}
			if list.wait > 0 && t.shortSince.IsZero() {
				// A task that starts with nothing near has been waiting since it was ready.
				if t.shortSince = j.now; t.given == 0 {
					t.shortSince = t.attempt.region.readyAt
				}
			}
			at := t.shortSince.Add(list.wait)
			if list.wait == 0 || j.due(at) {
				return list.numbers[0], retryAt
			}
			retryAt = sooner(retryAt, at)
		}
	}
	return graph.None, retryAt
}

// noteSplit counts a split towards how near its task is to its data.
func (j *job) noteSplit(t *task, split *control.Split) {
	spots := j.pool.around(split.Hosts, split.Racks)
	level := t.worker.node.levelOf(spots)
	if t.given == 0 || level > t.level {
		t.level = level
	}
	if level == control.NodeLocal {
		t.local += split.Size
	} else if len(spots) > 0 {
		t.remote += split.Size
	}
}

func (j *job) answerWaitingTasks() {
	for _, s := range j.run.sources {
		for j.due(s.askAt) {
			asking := s.asking
			s.asking, s.askAt = nil, time.Time{}
			for _, t := range asking {
				if t.outcome == nil && !t.attempt.void {
					j.askForSplit(t)
				}
			}
		}
	}
}
