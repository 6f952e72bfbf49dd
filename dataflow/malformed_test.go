package dataflow_test

import (
	"errors"
	"io"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

// garbled is a source, and its reader, of one record that cannot be decoded.
type garbled struct{ next int }

func (*garbled) Splits(*dataflow.Coordinator) ([]dataflow.Split[int], error) {
	return []dataflow.Split[int]{{ID: "garbled"}}, nil
}

func (*garbled) Open(_ *dataflow.Subtask, at int) (dataflow.Reader[int, int], error) {
	return &garbled{at}, nil
}

func (g *garbled) Read([]int) (int, error) {
	if g.next > 0 {
		return 0, io.EOF
	}
	g.next++
	return 0, dataflow.Reject(errors.New("invalid syntax"), func() dataflow.Malformed {
		return dataflow.Malformed{Where: "item 1", Reason: "no number"}
	})
}

func (g *garbled) Position() int { return g.next }

func (*garbled) Close() error { return nil }

func TestASkippedRecordIsLoggedWithItsPlace(t *testing.T) {
	r := newRig(t)
	r.run(func(env *dataflow.Env) error {
		values.Collect(dataflow.Read[int, int](env, &garbled{}, dataflow.SkipMalformed()))
		return nil
	})
	r.wantLogged("item 1: no number")
}
