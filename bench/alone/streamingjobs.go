package main

import (
	"fmt"
	"io"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type event struct {
	Key [2]uint64
	// Due is when the event was scheduled, and Seen how often its key has come.
	Due  time.Duration
	Seen int64
}

// totals is 40 bytes of state.
type totals struct {
	Count int64
	Sums  [4]float64
}

// eventAt gives every key in a scattered order, and then again.
func eventAt(i int64) event {
	key := uint64(i%*keys) * 0x9e3779b97f4a7c15
	return event{Key: [2]uint64{key, ^key}}
}

// count reads and writes a key's state for every event.
func count[E dataflow.Extent](in dataflow.Flow[E, event]) dataflow.Flow[E, event] {
	state := op.NewValueState[totals]("totals")
	return op.Process(op.KeyBy(in, func(e event) [2]uint64 { return e.Key }), op.Processor[[2]uint64, event, event]{
		OnRecord: func(c *op.Context[[2]uint64, event], e event) error {
			t, _ := state.Get(c)
			t.Count++
			t.Sums[t.Count%4] += float64(e.Key[0])
			state.Set(c, t)
			e.Seen = t.Count
			c.Emit(e)
			return nil
		},
	}, op.Uses(state))
}

// countJob fails unless each key was new exactly once.
func countJob(env *dataflow.Env) error {
	var fresh int64
	dataflow.Write(op.Filter(count(values.Generate(env, *events, eventAt)), func(e event) bool { return e.Seen == 1 }), sink{
		write: func(batch []event) { fresh += int64(len(batch)) },
		close: func() error {
			if fresh != min(*keys, *events) {
				return fmt.Errorf("%d keys were new", fresh)
			}
			return nil
		},
	}, dataflow.Parallelism(1))
	return nil
}

const (
	eventsPerSecond = 500_000
	// warmUp is left out of the latencies, and bucket is their resolution.
	warmUp = time.Second
	bucket = 10 * time.Microsecond
)

// latencyJob measures from each event's scheduled time, so that a stall counts
// against every event that it delays.
func latencyJob(env *dataflow.Env) error {
	began := time.Now()
	counts, total := make([]int64, time.Second/bucket), int64(0)
	quantile := func(q float64) time.Duration {
		at := 0
		for seen := counts[0]; float64(seen) < q*float64(total); seen += counts[at] {
			at++
		}
		return time.Duration(at+1) * bucket
	}
	dataflow.Write(count(dataflow.ReadStream(env, schedule{began})), sink{
		write: func(batch []event) {
			now := time.Since(began)
			for _, e := range batch {
				if e.Due >= warmUp {
					counts[min(int((now-e.Due)/bucket), len(counts)-1)]++
					total++
				}
			}
		},
		close: func() error {
			_, err := fmt.Printf("p50 %v, p99 %v, p99.9 %v, most %v\n", quantile(0.5), quantile(0.99), quantile(0.999), quantile(1))
			return err
		},
	}, dataflow.Parallelism(1))
	return nil
}

// schedule is a source of events that are due at a steady rate.
type schedule struct{ began time.Time }

func (schedule) Splits(*dataflow.Coordinator) ([]dataflow.Split[int64], error) {
	return []dataflow.Split[int64]{{ID: "schedule", Live: true}}, nil
}

func (s schedule) Open(_ *dataflow.Subtask, next int64) (dataflow.Reader[event, int64], error) {
	return &scheduleReader{s.began, next}, nil
}

type scheduleReader struct {
	began time.Time
	next  int64
}

func (r *scheduleReader) Read(dst []event) (n int, err error) {
	const step = time.Second / eventsPerSecond
	if r.next == *events {
		return 0, io.EOF
	}
	// Events come in small bursts, as they would from a network.
	time.Sleep(time.Duration(r.next)*step - time.Since(r.began) + 200*time.Microsecond)
	for due := min(int64(time.Since(r.began)/step)+1, *events); n < len(dst) && r.next < due; n++ {
		dst[n] = eventAt(r.next)
		dst[n].Due = time.Duration(r.next) * step
		r.next++
	}
	return n, nil
}

func (r *scheduleReader) Position() int64 { return r.next }

func (r *scheduleReader) Close() error { return nil }

// sink is for one subtask.
type sink struct {
	write func([]event)
	close func() error
}

func (s sink) Open(*dataflow.Subtask) (dataflow.Writer[event], error) { return s, nil }

func (s sink) Write(batch []event) error {
	s.write(batch)
	return nil
}

func (sink) Flush() error { return nil }

func (s sink) Close() error { return s.close() }
