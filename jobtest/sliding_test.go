package jobtest_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobtest"
	op "github.com/sluice-engine/sluice/operators"
)

// The larger number of keys is more than the engine carries from one window to the next outside its tables.
func TestSlidingWindowsOutliveACrashBetweenThemAndChangesToTheirKeys(t *testing.T) {
	for _, keys := range []int{3, 9000} {
		jobtest.Test(t, func(t *testing.T, job *jobtest.Job) {
			in, out := jobtest.NewTimedInput(job, func(e event) time.Time { return time.Unix(e.Second, 0) }), jobtest.NewOutput[event](job)
			define := func(env *dataflow.Env) error {
				counts := op.Window(op.KeyBy(in.Stream(env), func(e event) []byte { return []byte(e.Key) }), op.Sliding(4*time.Second, time.Second), op.Counting[event]())
				out.Collect(op.Map(counts, func(w op.Windowed[[]byte, int64]) event {
					defer clear(w.Key)
					return event{string(w.Key), w.End.Unix() * w.Value}
				}))
				return nil
			}
			var sent []event
			missing := map[event]bool{}
			for key := range keys {
				sent = append(sent, event{strconv.Itoa(key), 0})
				for end := range int64(4) {
					missing[event{strconv.Itoa(key), end + 1}] = true
				}
			}
			job.Start(define, dataflow.WithParallelism(1))
			in.Send(sent...)
			in.Watermark(time.Unix(1, 0))
			in.Watermark(time.Unix(2, 0))
			job.Checkpoint()
			job.Crash()
			job.Start(define, dataflow.WithParallelism(2))
			job.Finish()
			got := out.Records()
			for _, result := range got {
				delete(missing, result)
			}
			if len(got) != 4*keys || len(missing) > 0 {
				t.Errorf("%d keys gave %d results, and %d are missing", keys, len(got), len(missing))
			}
		})
	}
}
