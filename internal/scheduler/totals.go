package scheduler

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// Operator is one operator's counters, summed over its subtasks and rounds.
type Operator struct {
	RecordsIn, Progress int64
	// Outputs has the records of each output, and BySubtask each subtask's part of
	// RecordsIn. Both go as far as the last that has reported.
	Outputs, BySubtask []int64
	// Busy, Idle and BackPressured are those of the operator's whole chain, and Own is its part of Busy.
	Busy, Idle, BackPressured, Own time.Duration
	Named                          map[string]int64
	Histograms                     map[string]control.Histogram
	// Gauges are those of each subtask that has any, in a loop's latest round.
	Gauges map[int]map[string]float64
}

// Keys is what all producers have sampled of an edge's keys.
type Keys struct {
	Sampled int
	// Common counts those that are at least a tenth of some producer's sample.
	Common map[string]int
}

// totals is the counters of tasks, summed.
type totals struct {
	// Operators and Keys, which is by edge, go as far as the last that has reported, until they are in a Status.
	Operators               []Operator
	Keys                    []Keys
	Spilled                 int64
	LocalBytes, RemoteBytes int64
	// Levels counts the tasks at each.
	Levels      [control.Levels]int
	Accumulated []control.Accumulated
}

func (t *totals) addStage(stage *stageRound) {
	for _, region := range stage.regions {
		t.addRegion(region)
	}
}

func (t *totals) addRegion(r *region) {
	if r.latest != nil {
		for _, task := range r.latest.tasks {
			t.addTask(task)
		}
	}
}

// finishedTotals spares each status a pass over a step's many regions.
func (s *stageRound) finishedTotals() *totals {
	if s.done == nil {
		s.done = new(totals)
		for _, r := range s.regions {
			if r.state == finished {
				s.done.addRegion(r)
			}
		}
	}
	return s.done
}

func (t *totals) addTask(task *task) {
	counters := &task.counters
	t.Spilled, t.Accumulated = t.Spilled+counters.Spilled, append(t.Accumulated, counters.Accumulated...)
	t.LocalBytes, t.RemoteBytes = t.LocalBytes+counters.LocalBytes+task.local, t.RemoteBytes+counters.RemoteBytes+task.remote
	t.Levels[task.level]++
	for _, c := range counters.Operators {
		total := grown(&t.Operators, c.Node)
		total.add(Operator{
			RecordsIn: c.RecordsIn, Outputs: c.Outputs, Progress: c.Progress, Named: c.Named, Histograms: c.Histograms,
			Busy: counters.Busy, Idle: counters.Idle, BackPressured: counters.BackPressured, Own: c.Own,
		})
		if task.attempt.region.stage.step != nil {
			continue // it has a subtask for each record
		}
		if *grown(&total.BySubtask, task.id.Subtask) += c.RecordsIn; c.Gauges != nil {
			made(&total.Gauges)[task.id.Subtask] = c.Gauges
		}
	}
	for _, sample := range counters.Keys {
		keys := grown(&t.Keys, sample.Edge)
		if keys.Sampled += sample.Of; sample.Count > 0 && 10*sample.Count >= sample.Of {
			made(&keys.Common)[sample.Key] += sample.Count
		}
	}
}

// addEnded adds the totals of a loop's earlier rounds, or of a step's finished regions.
func (t *totals) addEnded(other *totals) {
	t.Spilled, t.Accumulated = t.Spilled+other.Spilled, append(t.Accumulated, other.Accumulated...)
	t.LocalBytes, t.RemoteBytes = t.LocalBytes+other.LocalBytes, t.RemoteBytes+other.RemoteBytes
	for level, tasks := range other.Levels {
		t.Levels[level] += tasks
	}
	for node, operator := range other.Operators {
		grown(&t.Operators, node).add(operator)
	}
}

func (o *Operator) add(other Operator) {
	o.RecordsIn, o.Progress = o.RecordsIn+other.RecordsIn, o.Progress+other.Progress
	o.Busy, o.Idle, o.BackPressured, o.Own = o.Busy+other.Busy, o.Idle+other.Idle, o.BackPressured+other.BackPressured, o.Own+other.Own
	for output, records := range other.Outputs {
		*grown(&o.Outputs, output) += records
	}
	for subtask, records := range other.BySubtask {
		*grown(&o.BySubtask, subtask) += records
	}
	for name, count := range other.Named {
		made(&o.Named)[name] += count
	}
	for name, values := range other.Histograms {
		sum, begun := o.Histograms[name]
		if !begun {
			sum = control.NewHistogram(slices.Clone(values.Bounds))
		}
		sum.Add(values)
		made(&o.Histograms)[name] = sum
	}
}

// grown returns an element of a slice, which it lengthens if need be.
func grown[T any](s *[]T, index int) *T {
	*s = append(*s, make([]T, max(0, index+1-len(*s)))...)
	return &(*s)[index]
}

// made returns a map, which it makes if it is nil.
func made[K comparable, V any](m *map[K]V) map[K]V {
	if *m == nil {
		*m = map[K]V{}
	}
	return *m
}
