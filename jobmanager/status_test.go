package jobmanager

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/jobmanager/internal/scheduler"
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
	var all []api.Failure
	now := time.Unix(0, 0)
	for episode := range 2 {
		now = now.Add(time.Hour)
		for n := range 2 * keptFailures {
			all = withFailure(all, now.Add(time.Duration(n)*time.Second), scheduler.Warn{Cause: errors.New(fmt.Sprint(episode, n))})
		}
	}
	if first, last := all[0], all[len(all)-1]; len(all) != keptFailures || !first.Root || first.Cause != "1 0" || last.Root || last.Cause != "1 59" {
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
