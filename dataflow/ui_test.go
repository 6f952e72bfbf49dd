package dataflow_test

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/client"
	op "github.com/sluice-engine/sluice/operators"
)

func TestAJobsOwnMetricsAreServedWithUI(t *testing.T) {
	job, err := dataflow.Start(t.Context(), func(env *dataflow.Env) error {
		values.Discard(op.MapWith(values.Endless(env, func(n int64) int64 { return n }), func(s *dataflow.Subtask) (func(int64) (int64, error), error) {
			for n := range 300 {
				s.Counter(strconv.Itoa(n)).Add(1)
			}
			for _, value := range []float64{1, 1.5, 7, math.NaN(), math.Inf(1)} {
				s.Gauge("level").Set(value + float64(s.Index()))
				s.Histogram("size", 2, 1, 2, math.NaN()).Observe(value)
			}
			return func(n int64) (int64, error) { return n, nil }, nil
		}))
		return nil
	}, dataflow.WithUI(":0", "secret"), dataflow.WithParallelism(2), dataflow.WithMaxRate(100), dataflow.WithLogger(api.NewLogger(func(api.LogLine) {})))
	if err != nil {
		t.Fatal(err)
	}
	address, _, _ := strings.Cut(job.Dashboard(), "/#ticket=")
	run, err := client.New(address, "secret")
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	var o api.Operator
	for ; len(o.BySubtask) == 0 || slices.Min(o.BySubtask) == 0; time.Sleep(10 * time.Millisecond) {
		described, err := run.Job(t.Context(), "embedded")
		if err != nil {
			t.Fatal(err)
		}
		o = described.Operators[1]
	}
	size := o.Histograms["size"]
	if len(o.Counters) != 200 || o.Counters["199"] != 2 || !slices.Equal(o.Gauges, []api.Gauge{{Name: "level", Value: 7}, {Name: "level", Subtask: 1, Value: 8}}) ||
		!slices.Equal(size.Bounds, []float64{1, 2}) || !slices.Equal(size.Counts, []int64{2, 2, 2}) || size.Sum != 19 {
		t.Errorf("got %d counters, %v and %v", len(o.Counters), o.Gauges, o.Histograms)
	}
	if ended, err := run.Cancel(t.Context(), "embedded"); err != nil || ended.Status != api.Canceled {
		t.Errorf("cancelling gave %s, %v", ended.Status, err)
	}
	if _, err := job.Wait(); err == nil || !strings.Contains(err.Error(), "cancelled") {
		t.Errorf("the job ended with %v", err)
	}
	if _, err := run.Overview(context.Background()); err == nil {
		t.Error("the port outlasts the job")
	}
}

func TestMetricsOfNoSubtaskCanBeUsed(t *testing.T) {
	defer func() {
		if failure := recover(); failure != nil {
			t.Fatal(failure)
		}
	}()
	new(dataflow.Counter).Add(1)
	new(dataflow.Gauge).Set(1)
	new(dataflow.Histogram).Observe(1)
}
