package dataflow_test

import (
	"fmt"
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

// putLive goes on from putInput, in two files that overlap in time.
func (r *rig) putLive() {
	for file := range 2 {
		var content string
		for n := inputSize + file; n < 2*inputSize; n += 2 {
			content += fmt.Sprintln(n)
		}
		r.put(fmt.Sprintf("/live/%d.txt", file), content)
	}
}

func historyThenLive(env *dataflow.Env) dataflow.DataStream[int64] {
	return timedNumbers(op.Concat(files.Read(env, "/in", lines.Text(), files.SplitSize(40)), files.Watch(env, "/live", lines.Text(), files.PollEvery(10*time.Millisecond))), 0)
}

func (r *rig) drainAfter(wait time.Duration, job *dataflow.Job) *dataflow.Result {
	time.Sleep(wait)
	r.must(job.Drain(r.context()))
	return r.wait(job)
}

func TestLiveDataWaitsForHistoryAndHoldsNoWindowBack(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.putLive()
		job := r.start(func(env *dataflow.Env) error {
			numbers := historyThenLive(env)
			writeAll(numbers, "/numbers")
			writeAll(sums(numbers, tumbling), "/sums")
			return nil
		}, replay()...)
		time.Sleep(100 * time.Millisecond)
		early, closed := r.output("/numbers"), r.output("/sums")
		if history := asLines(upTo(inputSize)); len(closed) == 0 || slices.ContainsFunc(early, func(n string) bool { return !slices.Contains(history, n) }) {
			r.Errorf("within the history, the numbers are %v and the sums %v", early, closed)
		}
		r.drainAfter(time.Second, job)
		wantSame(r, "numbers", r.output("/numbers"), asLines(upTo(2*inputSize)))
	})
}

func TestASessionAcrossTheChangeIsOneWheneverTheJobIsKilled(t *testing.T) {
	define := func(env *dataflow.Env) error {
		writeAll(sums(historyThenLive(env), op.Session(6*time.Millisecond)), "/out")
		return nil
	}
	var want []string
	for key := range int64(5) {
		want = append(want, fmt.Sprintf("%d@%[1]d=%d", key, 60*key+5*59*30))
	}
	for i := range 20 {
		bubble(t, func(r *rig) {
			r.putInput()
			r.putLive()
			wait := time.Duration(5+i*15) * time.Millisecond
			r.killAfter(wait, define, replay(dataflow.WithParallelism(1+i%3))...)
			if wait > 250*time.Millisecond {
				r.remove("/in")
			}
			result := r.drainAfter(time.Second, r.start(define, replay(dataflow.WithParallelism(1+i%4))...))
			if wantSame(r, fmt.Sprint("sessions after a kill at ", wait), r.output("/out"), want); result.Counters["late records"] > 0 {
				r.Errorf("after a kill at %v the counters are %v", wait, result.Counters)
			}
		})
	}
}

func TestNoRecordIsLateWhenAPartHasAnotherParallelism(t *testing.T) {
	for _, subtasks := range [][2]int{{1, 2}, {2, 1}, {1, 1}} {
		bubble(t, func(r *rig) {
			r.putInput()
			r.put("/live/all.txt", strings.Join(asLines(upTo(2 * inputSize)[inputSize:]), "\n"))
			result := r.drainAfter(time.Second, r.start(func(env *dataflow.Env) error {
				history := files.Read(env, "/in", lines.Text(), dataflow.Parallelism(subtasks[0]))
				live := files.Watch(env, "/live", lines.Text(), files.PollEvery(10*time.Millisecond), dataflow.Parallelism(subtasks[1]))
				writeAll(sums(timedNumbers(op.Concat(history, live), 0), tumbling), "/out")
				return nil
			}, replay(dataflow.WithParallelism(2))...))
			if result.Counters["late records"] > 0 || result.Read != 2*inputSize {
				r.Errorf("with %v subtasks, %d were read and the counters are %v", subtasks, result.Read, result.Counters)
			}
		})
	}
}

func TestAnOrderThatCannotBeKeptIsRefused(t *testing.T) {
	for want, define := range map[string]func(a, b dataflow.DataSet[int64]){
		"cannot be read after itself": func(a, b dataflow.DataSet[int64]) { values.Collect(op.Concat(op.Concat(a, b), a)) },
		"use op.Union": func(a, b dataflow.DataSet[int64]) {
			values.Collect(op.Concat(op.Sort(a, op.Ascending(itself)), b.Stream()))
		},
	} {
		_, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
			define(values.Slice(env, upTo(3)), values.Slice(env, upTo(3)))
			return nil
		}, streaming)
		newRig(t).wantError(err, want)
	}
}
