package operators_test

import (
	"fmt"
	"io"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// splitSource reads each slice as a split.
type splitSource struct {
	splits [][]event
	live   bool
	// pace, if set, runs before each read, and says how many of the records it may give.
	pace func(records int) (int, error)
}

type position struct{ Split, Next int }

func (s splitSource) Splits(*dataflow.Coordinator) ([]dataflow.Split[position], error) {
	return listSplits(len(s.splits), s.live), nil
}

func listSplits(n int, live bool) []dataflow.Split[position] {
	splits := make([]dataflow.Split[position], n)
	for i := range splits {
		splits[i] = dataflow.Split[position]{ID: fmt.Sprint("split ", i), Start: position{Split: i}, Live: live}
	}
	return splits
}

func (s splitSource) Open(_ *dataflow.Subtask, from position) (dataflow.Reader[event, position], error) {
	return &splitReader{s, from}, nil
}

type splitReader struct {
	splitSource
	position
}

func (r *splitReader) Read(dst []event) (n int, err error) {
	left := r.splits[r.Split][r.Next:]
	if len(left) == 0 {
		return 0, io.EOF
	}
	if n = min(len(left), len(dst)); r.pace != nil {
		if n, err = r.pace(n); err != nil {
			return 0, err
		}
	}
	r.Next += copy(dst, left[:n])
	return n, nil
}

func (r *splitReader) Position() position { return r.position }

func (*splitReader) Close() error { return nil }

func read(env *dataflow.Env, splits ...[]event) events {
	return dataflow.Read(env, splitSource{splits: splits})
}

func readTimed(env *dataflow.Env, maxDelay time.Duration, splits ...[]event) events {
	return op.EventTime(read(env, splits...), event.time, maxDelay)
}

// times are events of the key "a" with the value 1.
func times(millis ...int64) []event {
	all := make([]event, len(millis))
	for i, at := range millis {
		all[i] = event{"a", at, 1}
	}
	return all
}

// series is n events, a step apart, of keys that take turns.
func series(n, keys int, first, step int64) []event {
	all := make([]event, n)
	for i := range all {
		all[i] = event{fmt.Sprint("k", i%keys), first + int64(i)*step, int64(i)}
	}
	return all
}
