package nexmark

import (
	"fmt"
	"io"

	"github.com/sluice-engine/sluice/dataflow"
)

// source is a generator's events up to end. Its splits take the epochs in turn, so they stay close in event time.
type source struct {
	generator
	end int64
}

// position is an event's number, and how many splits share the events.
type position struct{ Next, Splits int64 }

func (s source) Splits(c *dataflow.Coordinator) (all []dataflow.Split[position], _ error) {
	splits := int64(c.Parallelism())
	for i := range splits {
		all = append(all, dataflow.Split[position]{
			ID: fmt.Sprintf("generator %d of %d", i+1, splits), Input: "the generator", Start: position{i * epoch, splits}, Size: s.end / splits,
			Version: fmt.Sprintf("%d events at %d a second from %x", s.end, s.rate, s.seed),
		})
	}
	return all, nil
}

func (s source) Open(subtask *dataflow.Subtask, at position) (dataflow.Reader[event, position], error) {
	return &reader{s, subtask, at}, nil
}

type reader struct {
	source
	subtask *dataflow.Subtask
	at      position
}

func (r *reader) Read(into []event) (n int, err error) {
	for n < len(into) && r.at.Next < r.end {
		made := r.fill(into[n:][:min(int64(len(into)-n), r.end-r.at.Next)], r.at.Next)
		if n, r.at.Next = n+made, r.at.Next+int64(made); r.at.Next%epoch == 0 {
			r.at.Next += (r.at.Splits - 1) * epoch
		}
	}
	if r.subtask.Progress(int64(n)); r.at.Next >= r.end {
		err = io.EOF
	}
	return n, err
}

func (r *reader) Position() position { return r.at }

func (r *reader) Close() error { return nil }
