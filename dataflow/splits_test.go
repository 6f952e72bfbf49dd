package dataflow_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// decoding is a source of numbers, each in a slice of its own. Like
// json.Unmarshal, its reader uses any memory that it finds in dst.
type decoding struct {
	splits [][]int64
	live   bool
}

type place struct{ Split, Next int }

func (d decoding) Splits(*dataflow.Coordinator) (splits []dataflow.Split[place], _ error) {
	for i := range d.splits {
		splits = append(splits, dataflow.Split[place]{ID: fmt.Sprint(i), Start: place{Split: i}, Live: d.live})
	}
	return splits, nil
}

func (d decoding) Open(_ *dataflow.Subtask, at place) (dataflow.Reader[[]int64, place], error) {
	return &decoder{d.splits[at.Split], at}, nil
}

func (d decoding) read(env *dataflow.Env) dataflow.DataSet[[]int64] {
	return dataflow.Read[[]int64, place](env, d)
}

type decoder struct {
	numbers []int64
	at      place
}

func (d *decoder) Read(dst [][]int64) (n int, err error) {
	for ; n < len(dst) && d.at.Next < len(d.numbers); n++ {
		dst[n] = append(dst[n][:0], d.numbers[d.at.Next])
		d.at.Next++
	}
	if d.at.Next == len(d.numbers) {
		err = io.EOF
	}
	return n, err
}

func (d *decoder) Position() place { return d.at }

func (*decoder) Close() error { return nil }

func TestAReaderThatReusesItsBufferLeavesKeptRecordsUnchanged(t *testing.T) {
	all := upTo(200)
	for _, c := range []struct {
		mode dataflow.Mode
		live bool
	}{{dataflow.Batch, false}, {dataflow.Streaming, false}, {dataflow.Streaming, true}} {
		r := newRig(t)
		var kept *values.Collected[[]int64]
		r.run(func(env *dataflow.Env) error {
			kept = values.Collect(decoding{[][]int64{all[:100], all[100:]}, c.live}.read(env))
			return nil
		}, dataflow.WithMode(c.mode), dataflow.WithBatchSize(4))
		wantSame(r, fmt.Sprint(c), sorted(slices.Concat(kept.Records()...)), all)
	}
}

// alignedJob's last split ends with the record that is peeked at.
func alignedJob(env *dataflow.Env) error {
	all := upTo(inputSize)
	records := decoding{splits: [][]int64{all[:60], all[60 : inputSize-1], all[inputSize-1:]}}.read(env)
	timed := op.EventTime(op.Map(records, func(record []int64) int64 { return record[0] }), time.UnixMilli, 0, op.Align(10*time.Millisecond))
	writeAll(timed, "/numbers")
	writeAll(sums(timed, tumbling), "/out")
	return nil
}

func TestAPeekedSplitWaitsForAlignmentAndIsReadOnceAcrossAStop(t *testing.T) {
	for parallelism := 1; parallelism <= 3; parallelism++ {
		bubble(t, func(r *rig) {
			r.stopAfter(40*time.Millisecond, r.start(alignedJob, replay(dataflow.WithParallelism(parallelism))...), "")
			early := r.output("/numbers")
			wantSame(r, "numbers before the stop", early, asLines(upTo(int64(len(early)))))
			wantSame(r, "sums before the stop", r.output("/out"), naiveSums(upTo(windowSize)))
			r.run(alignedJob, replay(dataflow.WithParallelism(4-parallelism))...)
			wantSame(r, "numbers", r.output("/numbers"), asLines(upTo(inputSize)))
			wantSame(r, "sums", r.output("/out"), allSums)
		})
	}
}

func TestTheTimeThatAFinishedSplitReachedSurvivesAResume(t *testing.T) {
	define := func(env *dataflow.Env) error {
		text := files.Watch(env, "/in", lines.Text(), files.PollEvery(10*time.Millisecond))
		writeAll(sums(timedNumbers(text, time.Second), tumbling), "/out")
		return nil
	}
	for parallelism := 1; parallelism <= 3; parallelism++ {
		bubble(t, func(r *rig) {
			r.put("/in/ahead.txt", "5000\n")
			r.put("/in/behind.txt", strings.Join(asLines(upTo(100)), "\n"))
			r.stopAfter(midway, r.start(define, replay()...), "")
			wantSame(r, "sums before the stop", r.output("/out"), nil)
			// Only the file that the first run finished can take time past these windows.
			r.stopAfter(time.Second, r.start(define, replay(dataflow.WithParallelism(parallelism))...), "")
			wantSame(r, "sums", r.output("/out"), naiveSums(upTo(100)))
		})
	}
}
