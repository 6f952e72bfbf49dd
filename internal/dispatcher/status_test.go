package dispatcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/scheduler"
)

func TestRatesAndSharesAreOfTheLatestInterval(t *testing.T) {
	plan := &graph.Plan{
		Graph: graph.Graph{
			Nodes: []graph.Node{{Parallelism: 2, Traits: graph.Source}, {Parallelism: 1, Chain: 1}},
			Edges: []graph.Edge{{To: 1, Output: 1, Transport: graph.Pipelined}},
		},
		Chains: []graph.Chain{{Nodes: []int{0}, Parallelism: 2}, {Nodes: []int{1}, Parallelism: 1}}, Stages: []graph.Stage{{Streaming: true}},
	}
	reading := func(busy, blocked time.Duration, outputs ...int64) control.Counters {
		return control.Counters{Busy: busy * time.Second, BackPressured: blocked * time.Second, Operators: []control.OperatorCounters{{Outputs: outputs, Own: busy * time.Second, Lags: true, Backlog: 5}}}
	}
	status := scheduler.Status{Finished: []int{0}, Running: []scheduler.Task{
		{Before: reading(100, 0, 1000), Now: reading(101, 3, 1040, 400)},
		{ID: control.TaskID{Subtask: 1}, Now: reading(2, 0, 0, 100)},
		{ID: control.TaskID{Chain: 1}},
	}}
	status.Operators = make([]scheduler.Operator, 2)
	var p api.Progress
	addLoad(&p, plan, &status)
	chain, source := p.Chains[0], p.Operators[0]
	got := fmt.Sprint(chain.Running, chain.Shares, chain.Busiest, chain.MostBusy, source.Load, source.RateOut, *source.Backlog, p.Exchanges[0].Rate, p.Chains[1].Running, p.Chains[1].Shares)
	if want := "2 {0.625 0.375} 1 1 1 160 10 150 1 {0 0}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheLatestRootCauseIsNeverDropped(t *testing.T) {
	var j Job
	now := time.Unix(0, 0)
	for episode := range 2 {
		now = now.Add(time.Hour)
		for n := range 2 * KeptFailures {
			j.noteFailure(now.Add(time.Duration(n)*time.Second), scheduler.Warn{Cause: errors.New(fmt.Sprint(episode, n))})
		}
	}
	all := j.failures
	if first, last := all[0], all[len(all)-1]; len(all) != KeptFailures || !first.Root || first.Cause != "1 0" || last.Root || last.Cause != "1 59" {
		t.Errorf("got %+v", all)
	}
}

func TestAnyWatermarkCanBeSentAsJSON(t *testing.T) {
	for _, watermark := range []int64{eventtime.None, -eventtime.Max, 0, eventtime.Max, eventtime.End} {
		if _, err := json.Marshal(timeOf(watermark)); err != nil {
			t.Error(watermark, err)
		}
	}
}

func TestASlowBatchIsNotOverdue(t *testing.T) {
	for _, c := range []struct {
		before, holding time.Duration
		earlier         int64
		want            bool
	}{
		{680 * time.Millisecond, 10 * time.Second, 68, false}, {680 * time.Millisecond, 40 * time.Second, 68, true},
		{time.Millisecond, 5 * time.Second, 68, true}, {time.Second, 5 * time.Second, 0, true},
	} {
		counters := control.OperatorCounters{RecordsIn: c.earlier + 1024, Taken: 1024, Own: c.before + c.holding, Holding: c.holding}
		if got := isOverdue(new(graph.Node), &counters); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestARunningStreamIsSkewedByItsLatestInterval(t *testing.T) {
	plan := &graph.Plan{
		Graph: graph.Graph{
			Nodes: []graph.Node{{Parallelism: 2}, {Parallelism: 2, Chain: 1, Streaming: true}},
			Edges: []graph.Edge{{To: 1, Partitioning: graph.Hash, Transport: graph.Pipelined}},
		},
		Chains: []graph.Chain{{Nodes: []int{0}}, {Nodes: []int{1}}}, Stages: []graph.Stage{{}},
	}
	reading := func(records int64) control.Counters {
		return control.Counters{Operators: []control.OperatorCounters{{Node: 1, RecordsIn: records}}}
	}
	status := scheduler.Status{Finished: []int{0}, Running: []scheduler.Task{
		{ID: control.TaskID{Chain: 1}, Before: reading(9e8), Now: reading(9e8 + 500)},
		{ID: control.TaskID{Chain: 1, Subtask: 1}, Before: reading(1e8), Now: reading(1e8 + 1500)},
	}}
	status.Operators = []scheduler.Operator{{}, {BySubtask: []int64{9e8 + 500, 1e8 + 1500}}}
	status.Keys = []scheduler.Keys{{Sampled: 100, Common: map[string]int{strings.Repeat("é", 200): 50}}}
	var p api.Progress
	addLoad(&p, plan, &status)
	if skew, hot := p.Operators[1].Skew, p.Exchanges[0].HotKey; *skew != (api.Skew{Subtask: 1, Share: 0.75}) || hot.Key != strings.Repeat("é", shownKey)+"…" {
		t.Errorf("got %+v and %+v", skew, hot)
	}
}
