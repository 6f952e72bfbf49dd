package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/timings"
)

// simulation plays the nodes of a profile to a Scheduler.
type simulation struct {
	*Scheduler
	plan    *graph.Plan
	profile *timings.Profile
	// truth is the profile as it was given, while the scheduler's own model goes on learning.
	truth    *timings.Model
	margins  timings.Margins
	clock    float64
	running  []*simulated
	crowding map[*node]int
	schedule timings.Schedule
}

// simulated is a task that first fetches its input, and then works at a pace that depends on the others on its node.
type simulated struct {
	*attempt
	entry    int
	fetched  map[int]time.Duration
	fetching float64
	// left is the share of its work that is not done.
	left float64
}

// Predict runs a batch job on the nodes of a profile, with its times and their margins. What the profile lacks takes no time.
func Predict(plan *graph.Plan, profile *timings.Profile, policy control.Policy, margins timings.Margins) (*timings.Schedule, error) {
	if plan.Streaming {
		return nil, errors.New("a profile predicts only a batch job")
	} else if len(profile.Nodes) == 0 {
		return nil, errors.New("the profile has no nodes")
	}
	s := &simulation{Scheduler: New(), plan: plan, profile: profile, truth: timings.NewModel(profile), margins: margins, crowding: map[*node]int{}}
	var all []labels.Set
	for _, n := range profile.Nodes {
		all = append(all, n.Labels.Of(n.Name, n.Name, "", ""))
		s.tell(Joined{Name: n.Name, Host: all[len(all)-1][labels.Host], Slots: n.Slots, Labels: all[len(all)-1]})
	}
	if err := cmp.Or(plan.CheckLabels(all...), s.checkRecords()); err != nil {
		return nil, err
	}
	s.tell(Submitted{Plan: plan, Settings: Settings{Policy: policy, SlotTimeout: time.Hour}})
	j := s.jobs[0]
	s.tell(Returned{Call{Call: control.Call{Method: control.CallStart}}, control.Return{Start: &control.Start{Profile: profile}}})
	for j.phase == running && j.run.unfinished > 0 {
		if err := s.advance(j); err != nil {
			return nil, err
		}
	}
	s.schedule.Seconds = s.clock
	for _, intake := range plan.Intakes() {
		s.schedule.Records = append(s.schedule.Records, s.recordsOf(intake))
	}
	return &s.schedule, j.outcome
}

func (s *simulation) checkRecords() error {
	for at, intake := range s.plan.Intakes() {
		if node := &s.plan.Nodes[intake]; node.Records == nil && at >= len(s.profile.Records) {
			return fmt.Errorf("the profile does not say how many records %s has", node)
		} else if records := s.recordsOf(intake); records < 0 || records > graph.MaxRecords {
			return fmt.Errorf("the records of %s must be from 0 to %d", node, graph.MaxRecords)
		}
	}
	return nil
}

func (s *simulation) recordsOf(intake int) int {
	if known := s.plan.Nodes[intake].Records; known != nil {
		return known.Count
	}
	return s.profile.Records[slices.Index(s.plan.Intakes(), intake)]
}

var simulationStart = time.Unix(1, 0)

func durationOf(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

func (s *simulation) tell(event Event) {
	for _, effect := range s.Step(simulationStart.Add(durationOf(s.clock)), event) {
		send, _ := effect.(Send)
		if deploy, is := send.Command.Action.(control.Deploy); is {
			s.start(s.jobs[0].run.tasks[deploy.Tasks[0].ID].attempt)
		}
	}
}

func (s *simulation) start(a *attempt) {
	t, n := &simulated{attempt: a, entry: len(s.schedule.Tasks), fetched: map[int]time.Duration{}, left: 1}, a.workers[0].node
	for _, in := range a.region.reads {
		seconds := s.truth.Transfer(in.holder.Name, n.Name, in.bytes) * (1 + s.margins.Communication)
		t.fetched[in.edge], t.fetching = durationOf(seconds), t.fetching+seconds
	}
	entry := timings.Task{Operator: s.nameOf(t), Number: a.region.Slice, Node: n.Name, Start: s.clock, Transfer: t.fetching}
	if a.region.stage.step != nil {
		entry.Number = a.region.record()
	}
	if !s.truth.Knows(entry.Operator) && !slices.Contains(s.schedule.Unknown, entry.Operator) {
		s.schedule.Unknown = append(s.schedule.Unknown, entry.Operator)
	}
	s.running, s.schedule.Tasks = append(s.running, t), append(s.schedule.Tasks, entry)
	s.crowding[n]++
}

func (s *simulation) nameOf(t *simulated) string { return s.jobs[0].traits[t.region.Stage].name }

// pace is the seconds that all of a task's work would take as things stand.
func (s *simulation) pace(t *simulated) float64 {
	if n := t.workers[0].node; s.truth.Knows(s.nameOf(t)) {
		return s.truth.Seconds(s.nameOf(t), n.Name, s.crowding[n]-1) * (1 + s.margins.Computation)
	}
	return 0
}

// advance goes on to the next end of a task, or to when the scheduler wants to wake.
func (s *simulation) advance(j *job) error {
	const century = 100 * 365 * 24 * 3600
	wait, next := math.Inf(1), graph.None
	for i, t := range s.running {
		if needs := t.fetching + t.left*s.pace(t); needs < wait {
			wait, next = needs, i
		}
	}
	if at := s.WakeAt(); !at.IsZero() && at.Sub(simulationStart).Seconds()-s.clock < wait {
		// A little late, so that no rounding leaves it not yet due.
		wait, next = max(0, at.Sub(simulationStart).Seconds()-s.clock)*(1+1e-9)+max(1e-9, s.clock*1e-15), graph.None
	}
	if s.clock += wait; s.clock > century {
		return errors.New("by its profile, the job would not end in a century")
	}
	for _, t := range s.running {
		working := max(0, wait-t.fetching)
		if t.fetching = max(0, t.fetching-wait); working > 0 {
			t.left = max(0, t.left-working/s.pace(t))
		}
	}
	if next == graph.None {
		s.tell(Tick{})
	} else {
		s.end(j, next)
	}
	return nil
}

func (s *simulation) end(j *job, at int) {
	done := s.running[at]
	s.running, s.schedule.Tasks[done.entry].End = slices.Delete(s.running, at, at+1), s.clock
	s.crowding[done.workers[0].node]--
	operator := s.profile.Operators[s.nameOf(done)]
	for _, t := range done.tasks {
		ended := control.Ended{Counters: control.Counters{Busy: durationOf(s.clock - s.schedule.Tasks[done.entry].Start), Fetched: done.fetched, Stored: map[int]int64{}}}
		for _, edge := range j.run.outOf[done.region.Stage] {
			if s.plan.Edges[edge].Result == edge {
				ended.Counters.Stored[edge] = operator.Bytes
			}
		}
		for _, id := range s.plan.Chains[t.id.Chain].Nodes {
			if node := &s.plan.Nodes[id]; node.Is(graph.Intake) {
				// Its subtasks share the records evenly.
				share := graph.Step{Offset: t.id.Subtask, Stride: node.Parallelism}
				if done.region.stage.onEachHost {
					share.Stride = len(done.region.stage.regions)
				}
				ended.Snapshot.Prepared = append(ended.Snapshot.Prepared, slices.Repeat([]control.Prepared{{Node: id}}, share.Among(s.recordsOf(id)))...)
			} else if t.id.Round+1 < operator.Rounds {
				ended.Counters.Operators = append(ended.Counters.Operators, control.OperatorCounters{Node: id, RecordsIn: 1})
			}
		}
		s.tell(Reported{t.worker.Worker, t.id, ended})
	}
}
