package scheduler

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/timings"
)

type seconds = map[string]float64

func workflowPlan(t *testing.T, build func(*graphtest.Builder)) *graph.Plan {
	var b graphtest.Builder
	build(&b)
	plan, err := graph.NewPlan(b.Graph, graph.Settings{Mode: graph.Auto, Chaining: true})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// predicted is the tasks of a workflow's steps, in the order of their starts.
func predicted(t *testing.T, plan *graph.Plan, policy control.Policy, profile timings.Profile) (tasks []timings.Task) {
	schedule, err := Predict(plan, &profile, policy, timings.Margins{})
	if err != nil {
		t.Fatal(err)
	}
	for _, task := range schedule.Tasks {
		if !strings.HasPrefix(task.Operator, "Range") && !strings.HasPrefix(task.Operator, "Results") {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

func orderOf(tasks []timings.Task, spell func(timings.Task) string) string {
	var all []string
	for _, task := range tasks {
		all = append(all, spell(task))
	}
	return strings.Join(all, " ")
}

func placeOf(task timings.Task) string {
	return fmt.Sprintf("%s%d@%s:%.4g", task.Operator, task.Number, task.Node, math.Round(task.End*1000)/1000)
}

func one(times seconds) timings.Profile {
	return timings.Profile{Nodes: []timings.Node{{Name: "n", Slots: 1, Seconds: times}}}
}

// The graph has one record, and these steps, with their seconds:
//
//	a 3 → d 1 → e 2 → f 1.5        a has 3 successors, 1 direct, and a path of 7.5
//	b 0.5 → g 0.7, h 4             b has 2, both direct, and a path of 4.5
//	c 9                            c has none, and a path of 9
func TestEachPolicysOrderOnOneSlot(t *testing.T) {
	plan := workflowPlan(t, func(b *graphtest.Builder) {
		in := b.Range(1)
		b.Task("c", in)
		first, second := b.Task("b", in), b.Task("a", in)
		b.Task("g", first)
		b.Task("h", first)
		b.Task("f", b.Task("e", b.Task("d", second)))
		b.Sink(b.Add("Results", 1, graph.NeedsEnd, graph.Forward))
	})
	profile := one(seconds{"a": 3, "b": 0.5, "c": 9, "d": 1, "e": 2, "f": 1.5, "g": 0.7, "h": 4})
	for policy, want := range map[control.Policy]string{
		control.FIFO:         "c b a g h d e f",
		control.LNS:          "a b d e c g h f",
		control.LNSNL:        "b a d e c g h f",
		control.SPT:          "b g a d e f h c",
		control.LPT:          "c a d e f b h g",
		control.CriticalPath: "c a b d h e f g",
	} {
		if got := orderOf(predicted(t, plan, policy, profile), func(task timings.Task) string { return task.Operator }); got != want {
			t.Errorf("%s: got %s, want %s", policy, got, want)
		}
	}
}

// With three records, d0 has 6 successors (t0 to t2 and p0 to p2), t0 has 5, d1 has 4, and so on.
func TestSuccessorsCountThoseOfLaterRecords(t *testing.T) {
	plan := workflowPlan(t, func(b *graphtest.Builder) { b.Results(b.Task("p", b.Task("t", b.Task("d", b.Range(3)), graph.None))) })
	for policy, want := range map[control.Policy]string{
		control.FIFO:         "d0 d1 d2 t0 t1 p0 t2 p1 p2",
		control.LNS:          "d0 t0 d1 t1 d2 t2 p0 p1 p2",
		control.LNSNL:        "d0 t0 d1 t1 d2 p0 p1 t2 p2",
		control.CriticalPath: "d0 d1 d2 t0 t1 t2 p0 p1 p2",
	} {
		// The paths are d0 10, d1 9, d2 8, t0 4, t1 3, t2 2 and p 1.
		tasks := predicted(t, plan, policy, one(seconds{"d": 6, "t": 1, "p": 1}))
		if got := orderOf(tasks, func(task timings.Task) string { return fmt.Sprint(task.Operator, task.Number) }); got != want {
			t.Errorf("%s: got %s, want %s", policy, got, want)
		}
	}
}

func TestATaskGoesWhereItFinishesFirst(t *testing.T) {
	tasks := func(records int) *graph.Plan {
		return workflowPlan(t, func(b *graphtest.Builder) { b.Results(b.Task("a", b.Range(records))) })
	}
	pair := workflowPlan(t, func(b *graphtest.Builder) { b.Results(b.Task("b", b.Task("a", b.Range(1)))) })
	moving := func(bandwidth float64) timings.Profile {
		return timings.Profile{
			Nodes:     []timings.Node{{Name: "edge", Slots: 1, Seconds: seconds{"a": 1, "b": 5}}, {Name: "cloud", Slots: 1, Seconds: seconds{"a": 9, "b": 1}}},
			Operators: map[string]timings.Operator{"a": {Bytes: 100}}, Links: []timings.Link{{From: "edge", To: "cloud", BytesPerSecond: bandwidth}},
		}
	}
	crowded := func(interference float64) timings.Profile {
		return timings.Profile{Nodes: []timings.Node{
			{Name: "wide", Slots: 2, Interference: interference, Seconds: seconds{"a": 1}}, {Name: "other", Slots: 1, Seconds: seconds{"a": 1.5}},
		}}
	}
	unequal := timings.Profile{Nodes: []timings.Node{{Name: "slow", Slots: 1, Seconds: seconds{"a": 3.5}}, {Name: "fast", Slots: 1, Seconds: seconds{"a": 1}}}}
	for name, c := range map[string]struct {
		plan    *graph.Plan
		profile timings.Profile
		want    string
	}{
		"waiting beats a slow node":  {tasks(3), unequal, "a0@fast:1 a1@fast:2 a2@fast:3"},
		"until the queue is long":    {tasks(4), unequal, "a3@slow:3.5 a0@fast:1 a1@fast:2 a2@fast:3"},
		"a fast link is worth using": {pair, moving(50), "a0@edge:1 b0@cloud:4"},
		"a slow one is not":          {pair, moving(20), "a0@edge:1 b0@edge:6"},
		"little interference":        {tasks(2), crowded(0.2), "a0@wide:1.2 a1@wide:1.2"},
		"much interference":          {tasks(2), crowded(0.8), "a0@wide:1 a1@other:1.5"},
	} {
		if got := orderOf(predicted(t, c.plan, control.FIFO, c.profile), placeOf); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestLabelsAndPinsBindSteps(t *testing.T) {
	plan := workflowPlan(t, func(b *graphtest.Builder) {
		first := b.Task("a", b.Range(6))
		second := b.Task("b", first)
		third := b.Task("c", second)
		b.Nodes[first].Labels, b.Nodes[third].Labels = []string{"gpu"}, []string{"zone=cloud"}
		b.Nodes[second].Step.Pin, b.Nodes[third].Step.Pin = "one", "one"
		b.Results(third)
	})
	times := seconds{"a": 1, "b": 5, "c": 5}
	profile := timings.Profile{Nodes: []timings.Node{
		{Name: "w", Slots: 1, Seconds: times, Labels: labels.Set{"gpu": "t4", "zone": "edge"}}, {Name: "x", Slots: 4, Seconds: times},
		{Name: "y", Slots: 1, Seconds: times, Labels: labels.Set{"zone": "cloud"}}, {Name: "z", Slots: 2, Seconds: times, Labels: labels.Set{"zone": "cloud"}},
	}}
	for _, task := range predicted(t, plan, control.LNS, profile) {
		if want := map[string]string{"a": "w", "b": "z", "c": "z"}[task.Operator]; task.Node != want {
			t.Errorf("%s should be on %s", placeOf(task), want)
		}
	}
	profile.Nodes = profile.Nodes[1:]
	if _, err := Predict(plan, &profile, control.LNS, timings.Margins{}); !strings.Contains(fmt.Sprint(err), "the label gpu for a") {
		t.Errorf("got %v", err)
	}
}

func TestACriticalTaskIsAloneAndNotStarved(t *testing.T) {
	plan := workflowPlan(t, func(b *graphtest.Builder) {
		b.Results(b.Task("long", b.Range(1)))
		alone := b.Task("critical", b.Task("first", b.Range(1)))
		b.Nodes[alone].Step.Critical = true
		b.Results(alone)
		b.Results(b.Task("small", b.Task("wait", b.Range(50), graph.None)))
	})
	// A small task is ready each second and takes two, so that the node is never idle by itself.
	profile := timings.Profile{Nodes: []timings.Node{{Name: "n", Slots: 4, Seconds: seconds{"long": 7.5, "first": 3.2, "critical": 2, "wait": 1, "small": 2}}}}
	tasks := predicted(t, plan, control.FIFO, profile)
	for _, critical := range tasks {
		if critical.Operator != "critical" {
			continue
		} else if math.Abs(critical.Start-7.5) > 1e-3 {
			t.Errorf("it starts at %v, and should as soon as the long task ends", critical.Start)
		}
		for _, other := range tasks {
			if other != critical && other.Start < critical.End && other.End > critical.Start {
				t.Errorf("%s overlaps it", placeOf(other))
			}
		}
	}
	if len(tasks) != 103 {
		t.Errorf("%d tasks ran", len(tasks))
	}
}
