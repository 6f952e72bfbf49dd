package dataflow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// The records are too few for their number alone to have the state weighed again.
func TestAFewLargeRecordsInStateCountAgainstMemory(t *testing.T) {
	type keyed = op.Keyed[dataflow.Bounded, int64, string]
	for operator, keep := range map[string]func(keyed){
		"Window": func(in keyed) {
			values.Collect(op.Map(op.Window(in, tumbling, op.All[string]()), func(w op.Windowed[int64, []string]) int64 { return w.Key }))
		},
		"Process": func(in keyed) {
			kept := op.NewValueState[[]string]("kept")
			values.Collect(op.Process(in, op.Processor[int64, string, int64]{OnRecord: func(c *op.Context[int64, int64], record string) error {
				earlier, _ := kept.Get(c)
				kept.Set(c, append(earlier, record))
				return nil
			}}, op.Uses(kept)))
		},
	} {
		t.Run(operator, func(t *testing.T) {
			r := newRig(t)
			r.wantError(r.failure(func(env *dataflow.Env) error {
				large := values.Generate(env, 100, func(int64) string { return strings.Repeat("x", 256<<10) })
				keep(op.KeyBy(op.EventTime(large, func(string) time.Time { return time.UnixMilli(0) }, 0), func(string) int64 { return 0 }))
				return nil
			}, streaming, dataflow.WithMemory(16<<20), dataflow.WithBatchSize(1)), operator, "out of memory", "--state badger")
		})
	}
}
