package operators_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// event is the record of most tests. Its time is in milliseconds.
type event struct {
	Key       string
	At, Value int64
}

type (
	events = dataflow.DataSet[event]
	// rows are results as text, so that one sink and one comparison serve all tests.
	rows        = dataflow.DataSet[string]
	keyedEvents = op.Keyed[dataflow.Bounded, string, event]
	scope       = op.Context[string, string]
	processor   = op.Processor[string, event, string]
)

const ms = time.Millisecond

var quiet = dataflow.WithLogger(slog.New(slog.DiscardHandler))

func (e event) time() time.Time { return time.UnixMilli(e.At) }

func (e event) row() string { return row(e.Key, e.At, e.Value) }

func byKey(in events) keyedEvents { return op.KeyBy(in, func(e event) string { return e.Key }) }

func row(cells ...any) string { return strings.TrimSuffix(fmt.Sprintln(cells...), "\n") }

func at(millis int64, cells ...any) string { return row(row(cells...), "at", millis) }

// stamped adds each row's event time to it, as at does, and marks a late one.
func stamped(in rows) rows {
	return op.Process(op.KeyBy(in, func(r string) string { return r }), op.Processor[string, string, string]{
		OnRecord: func(c *scope, r string) error {
			if !c.Watermark().IsZero() && !c.Time().After(c.Watermark()) {
				r += " behind the watermark"
			}
			c.Emit(at(c.Time().UnixMilli(), r))
			return nil
		},
	})
}

func pairRows[K, V any](in dataflow.DataSet[op.Pair[K, V]]) rows {
	return op.Map(in, func(p op.Pair[K, V]) string { return row(p.Key, p.Value) })
}

func windowRows[K, V any](in dataflow.DataSet[op.Windowed[K, V]]) rows {
	return op.Map(in, func(w op.Windowed[K, V]) string {
		r := row(w.Key, w.Start.UnixMilli(), w.End.UnixMilli(), w.Value)
		if w.Late {
			r += " late"
		}
		for _, old := range w.Replaces {
			r = row(r, "replaces", old.Start.UnixMilli(), old.End.UnixMilli())
		}
		return r
	})
}

// try runs a job once, by default on one subtask.
func try(t *testing.T, job func(*dataflow.Env) rows, options ...dataflow.RunOption) ([]string, *dataflow.Result, error) {
	var out *values.Collected[string]
	result, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		out = values.Collect(job(env))
		return nil
	}, append([]dataflow.RunOption{quiet, dataflow.WithParallelism(1)}, options...)...)
	if err != nil {
		return nil, result, err
	}
	return out.Records(), result, nil
}

func run(t *testing.T, job func(*dataflow.Env) rows, options ...dataflow.RunOption) ([]string, *dataflow.Result) {
	t.Helper()
	got, result, err := try(t, job, options...)
	if err != nil {
		t.Fatal(err)
	}
	return got, result
}

func inBothModes(t *testing.T, test func(*testing.T, dataflow.RunOption)) {
	for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
		t.Run(string(mode), func(t *testing.T) { test(t, dataflow.WithMode(mode)) })
	}
}

var streaming = dataflow.WithMode(dataflow.Streaming)

// wantRows compares rows in any order.
func wantRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	surplus := map[string]int{}
	for _, r := range got {
		surplus[r]++
	}
	for _, r := range want {
		surplus[r]--
	}
	var wrong []string
	for r, n := range surplus {
		if n != 0 {
			wrong = append(wrong, fmt.Sprintf("%.200s (%+d)", r, n))
		}
	}
	if slices.Sort(wrong); wrong != nil {
		t.Fatalf("got %d rows, want %d; %d differ:\n%s", len(got), len(want), len(wrong), strings.Join(wrong[:min(12, len(wrong))], "\n"))
	}
}

func wantSequence(t *testing.T, got []string, want ...string) {
	t.Helper()
	if wantRows(t, got, want...); !slices.Equal(got, want) {
		t.Fatalf("got the order %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}
