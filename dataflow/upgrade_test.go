package dataflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func (r *rig) move(from, to string) {
	for _, name := range r.files(from) {
		r.put(to+strings.TrimPrefix(name, from), r.read(name))
	}
	r.remove(from)
}

// echoes gives each number from a timer, and by way of keyed state.
func echoes(dir string) definition {
	return func(env *dataflow.Env) error {
		kept := op.NewValueState[int64]("kept")
		writeAll(op.Process(op.KeyBy(readNumbers(env), itself), op.Processor[int64, int64, int64]{
			OnRecord: func(c *op.Context[int64, int64], n int64) error {
				kept.Set(c, n)
				c.SetTimer(c.Time().Add(25 * time.Millisecond))
				return nil
			},
			OnTimer: func(c *op.Context[int64, int64], _ op.Timer) error {
				n, _ := kept.Get(c)
				c.Emit(n)
				return nil
			},
		}, op.Uses(kept)), dir, files.RollAge(time.Hour))
		return nil
	}
}

func TestASavepointIsMovedAndRestoredAt2Then5Then1(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.stopAfter(30*time.Millisecond, r.start(echoes("/out3"), replay(dataflow.WithParallelism(3))...), "/savepoint")
		for i, parallelism := range []int{2, 5, 1} {
			r.remove("/checkpoints")
			r.move("/savepoint", fmt.Sprint("/moved", i))
			job := r.start(echoes(fmt.Sprint("/out", parallelism)), replay(dataflow.WithParallelism(parallelism),
				dataflow.WithRestore(fmt.Sprint("/moved", i)), dataflow.WithState([]dataflow.Backend{dataflow.Badger, dataflow.Heap}[i%2]))...)
			if parallelism > 1 {
				r.stopAfter(40*time.Millisecond, job, "/savepoint")
			}
			if from := r.wait(job).ResumedFrom; !strings.HasPrefix(from, fmt.Sprint("/moved", i)) {
				r.Errorf("it resumed from %q", from)
			}
		}
		wantSame(r, "output", r.output("/out3", "/out2", "/out5", "/out1"), asLines(upTo(inputSize)))
	})
}

func TestASavepointOfARunningJobHasCommittedAllBeforeIt(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		job := r.start(echoes("/out"), replay()...)
		time.Sleep(100 * time.Millisecond)
		r.must(job.Savepoint(r.context(), "/savepoint"))
		before := r.output("/out")
		r.wait(job)
		wantSame(r, "the job's output", r.output("/out"), asLines(upTo(inputSize)))
		r.run(echoes("/fork"), streaming, dataflow.WithRestore("/savepoint"))
		wantSame(r, "the fork's output", slices.Sorted(slices.Values(append(before, r.output("/fork")...))), asLines(upTo(inputSize)))
	})
}

func TestTheNewestCheckpointOutranksRestoreAndOverwrite(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		define := sumsTo("/out", files.Overwrite())
		r.stopAfter(50*time.Millisecond, r.start(define, replay()...), "/savepoint")
		r.remove("/checkpoints")
		same := replay(dataflow.WithRestore("/savepoint"))
		r.killAfter(10*time.Millisecond, define, same...)
		r.killAfter(midway, define, same...)
		r.remove("/savepoint")
		if from := r.run(define, same...).ResumedFrom; !strings.HasPrefix(from, "/checkpoints/") {
			r.Errorf("it resumed from %q", from)
		}
		wantSame(r, "output", r.output("/out"), allSums)
	})
}

func TestWhatIsNoSavepointIsRefused(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.stopAfter(midway, r.start(sumsJob, replay()...), "/savepoint")
		r.run(sumsJob, replay()...)
		restore := func(from string) []dataflow.RunOption {
			return []dataflow.RunOption{streaming, dataflow.WithRestore(from)}
		}
		r.wantRefused(sumsJob, restore("/nowhere"), "/nowhere holds no checkpoint or savepoint")
		r.wantRefused(sumsJob, restore("/checkpoints"), "had finished its input")
		r.wantRefused(sumsJob, replay(dataflow.WithCheckpoints("/savepoint", 0)), "is a savepoint: give it as --restore")
	})
}

func TestMoreSubtasksThanKeyGroupsAreRefused(t *testing.T) {
	_, err := dataflow.Run(t.Context(), sumsJob, dataflow.WithParallelism(1<<20))
	newRig(t).wantError(err, "the number of key groups")
}

func TestStateIsRestoredAfterStatelessStepsAreAddedAndChainingChanges(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.killAfter(100*time.Millisecond, func(env *dataflow.Env) error {
			writeAll(sums(readNumbers(env), tumbling), "/out")
			return nil
		}, replay()...)
		r.run(func(env *dataflow.Env) error {
			results := sums(op.Map(op.Rebalance(readNumbers(env)), itself), tumbling, dataflow.Name("renamed"))
			writeAll(op.Filter(results, func(string) bool { return true }), "/out")
			return nil
		}, replay(dataflow.WithoutChaining())...)
		r.wantFinished("at the end")
	})
}

func windowed(windows op.Windows, id string) definition {
	return func(env *dataflow.Env) error {
		writeAll(sums(readNumbers(env), windows, dataflow.ID(id)), "/out", dataflow.ID("out"))
		return nil
	}
}

func TestChangesThatStateCannotFollowAreRefusedByName(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.stopAfter(midway, r.start(windowed(tumbling, "sums"), replay()...), "")
		r.wantRefused(windowed(tumbling, "other"), replay(), `no operator has the id "sums"`, "that of Window", "--drop-state sums")
		r.wantRefused(windowed(op.Tumbling(time.Second), "sums"), replay(), "Window (sums_test.go:", "had windows of 20ms", "now has windows of 1000ms")
		r.wantRefused(windowed(tumbling.Offset(time.Millisecond), "sums"), replay(), "from 1ms")
		r.wantRefused(windowed(op.Session(time.Second), "sums"), replay(), `with the id "sums"`)
		r.wantRefused(windowed(tumbling, "other"), replay(dataflow.WithDropState("mistyped")), `no operator has the id "sums"`)
		r.run(windowed(tumbling, "sums"), replay()...)
		r.wantFinished("unchanged")
	})
}

func TestChangedInputIsRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*rig){
		"/in/1.txt has changed":                func(r *rig) { r.put("/in/1.txt", r.read("/in/1.txt")+"1000\n") },
		"/in/2.txt has changed":                func(r *rig) { r.put("/in/2.txt", r.read("/in/2.txt")) },
		"/in/3.txt was not part of the input":  func(r *rig) { r.put("/in/3.txt", "1000\n") },
		"/in/1.txt has gone since it was list": func(r *rig) { r.remove("/in/1.txt") },
	} {
		interrupted(t, func(r *rig) {
			change(r)
			r.wantError(r.failure(sumsJob, replay()...), want)
			r.wantOnlyRightSums("after the refusal")
		})
	}
}

// keeping keeps an S for each key. Visit changes it and says what to write.
func keeping[S any](name string, visit func(state *S, n int64) string) definition {
	return func(env *dataflow.Env) error {
		kept := op.NewValueState[S](name)
		writeAll(op.Process(op.KeyBy(values.Generate(env, inputSize, itself, dataflow.Parallelism(1)), keyOf), op.Processor[int64, int64, string]{
			OnRecord: func(c *op.Context[int64, string], n int64) error {
				state, _ := kept.Get(c)
				c.Emit(visit(&state, n))
				kept.Set(c, state)
				return nil
			},
		}, op.Uses(kept), dataflow.ID("keeper")), "/out")
		return nil
	}
}

type tally struct {
	Seen, Last int64
	Gone       string
}

var tallying = keeping("tally", func(s *tally, n int64) string {
	s.Seen, s.Last, s.Gone = s.Seen+1, n, "gone"
	return fmt.Sprintf("%d:%d", n, s.Seen)
})

// tallies is what tallying writes if its state is forgotten before each of some numbers.
func tallies(forgotten ...int64) (lines []string) {
	seen := map[int64]int{}
	for n := range int64(inputSize) {
		if slices.Contains(forgotten, n) {
			clear(seen)
		}
		seen[keyOf(n)]++
		lines = append(lines, fmt.Sprintf("%d:%d", n, seen[keyOf(n)]))
	}
	slices.Sort(lines)
	return lines
}

func TestStateFieldsMigrateByName(t *testing.T) {
	type reshaped struct {
		Added      []string
		Last, Seen int64
	}
	bubble(t, func(r *rig) {
		r.stopAfter(midway, r.start(tallying, replay()...), "")
		r.run(keeping("tally", func(s *reshaped, n int64) string {
			if s.Last != n-5 || s.Added != nil {
				return "misread"
			}
			s.Seen, s.Last = s.Seen+1, n
			return fmt.Sprintf("%d:%d", n, s.Seen)
		}), replay()...)
		wantSame(r, "output", r.output("/out"), tallies())
	})
}

type retyped struct{ Seen float64 }

func retypedTally(s *retyped, n int64) string {
	s.Seen++
	return fmt.Sprintf("%d:%v", n, s.Seen)
}

func TestARetypedFieldOrALostStateIsRefusedByName(t *testing.T) {
	bubble(t, func(r *rig) {
		r.stopAfter(midway, r.start(tallying, replay()...), "")
		r.wantRefused(keeping("tally", retypedTally), replay(), `state "tally" cannot be migrated`, "Seen", "int64", "float64")
		r.wantRefused(keeping("other", retypedTally), replay(), `no longer has the state "tally"`, "--drop-state keeper/tally")
	})
}

func TestDropStateDiscardsOnceHoweverOftenTheCommandIsRun(t *testing.T) {
	for _, id := range []string{"keeper", "keeper/tally"} {
		bubble(t, func(r *rig) {
			first := r.stopAfter(30*time.Millisecond, r.start(tallying, replay()...), "").Read
			same := replay(dataflow.WithDropState(id))
			r.killAfter(10*time.Millisecond, keeping("tally", retypedTally), same...)
			r.killAfter(50*time.Millisecond, keeping("tally", retypedTally), same...)
			r.stopAfter(20*time.Millisecond, r.start(keeping("tally", retypedTally), same...), "")
			second := int64(len(r.output("/out")))
			r.run(tallying, same...)
			wantSame(r, "output", r.output("/out"), tallies(first, second))
		})
	}
}

func TestASourceThatWasReadAsABatchIsNotReadAgainAsAStream(t *testing.T) {
	job := func(counts bool) definition {
		return func(env *dataflow.Env) error {
			first := values.Generate(env, 5, itself, dataflow.ID("first"))
			if counts {
				dataflow.Write(op.Count(op.KeyBy(first, itself)), sinkFunc[count](func([]count) error { return nil }))
			}
			writeAll(op.Union(first, values.Generate(env, inputSize, itself)), "/out")
			return nil
		}
	}
	bubble(t, func(r *rig) {
		r.stopAfter(midway, r.start(job(true), replay()...), "")
		r.wantRefused(job(false), replay(), "Generate (upgrade_test.go:", "would be repeated", "--drop-state first")
	})
}
