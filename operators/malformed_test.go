package operators_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// numerals is a source of one split.
type numerals struct {
	texts []string
	live  bool
}

func (n numerals) Splits(*dataflow.Coordinator) ([]dataflow.Split[int], error) {
	return []dataflow.Split[int]{{ID: "numerals", Live: n.live}}, nil
}

func (n numerals) Open(_ *dataflow.Subtask, at int) (dataflow.Reader[int, int], error) {
	return &numeralReader{n.texts, at}, nil
}

type numeralReader struct {
	texts []string
	next  int
}

func (r *numeralReader) Read(dst []int) (n int, err error) {
	for ; n < len(dst); n++ {
		if r.next == len(r.texts) {
			return n, io.EOF
		}
		text := r.texts[r.next]
		r.next++
		if dst[n], err = strconv.Atoi(text); err != nil {
			return n, dataflow.Reject(err, func() dataflow.Malformed {
				return dataflow.Malformed{Where: fmt.Sprint("item ", r.next), Reason: "no number", Data: []byte(text)}
			})
		}
	}
	return n, nil
}

func (r *numeralReader) Position() int { return r.next }

func (*numeralReader) Close() error { return nil }

func TestASourceOfOnesOwnRejectsRecords(t *testing.T) {
	for _, way := range []struct {
		mode dataflow.Mode
		live bool
	}{{dataflow.Batch, false}, {dataflow.Streaming, false}, {dataflow.Streaming, true}} {
		source := numerals{texts: []string{"x", "1", "2", "y", "z", "3", ""}, live: way.live}
		for _, choice := range []string{"fail", "skip", "side"} {
			var good *values.Collected[int]
			var bad *values.Collected[dataflow.Malformed]
			result, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
				side := op.NewSideOutput[dataflow.Malformed]()
				options := map[string][]dataflow.Option{"skip": {dataflow.SkipMalformed()}, "side": {op.DroppedTo(side)}}
				read := dataflow.Read(env, source, options[choice]...)
				if good = values.Collect(read); choice == "side" {
					bad = values.Collect(op.Side(read, side))
				}
				return nil
			}, dataflow.WithMode(way.mode))
			if choice == "fail" {
				if !errors.Is(err, strconv.ErrSyntax) || !strings.Contains(err.Error(), "item 1: no number") {
					t.Errorf("%+v: got %v", way, err)
				}
				continue
			}
			if err != nil || !slices.Equal(good.Records(), []int{1, 2, 3}) || result.Counters["malformed records skipped"] != 4 {
				t.Fatalf("%+v, %s: got %+v, %v", way, choice, result, err)
			}
			const want = "[{item 1 no number x} {item 4 no number y} {item 5 no number z} {item 7 no number }]"
			if choice == "side" && fmt.Sprintf("%s", bad.Records()) != want {
				t.Errorf("%+v: set aside %s", way, bad.Records())
			}
		}
	}
}

func TestASourceRefusesASideOutputOfAnotherType(t *testing.T) {
	_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		values.Collect(dataflow.Read(env, numerals{}, op.DroppedTo(op.NewSideOutput[string]())))
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "DroppedTo") {
		t.Errorf("got %v", err)
	}
}
