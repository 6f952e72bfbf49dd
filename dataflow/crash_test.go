package dataflow_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

// crashAt runs a job until the machine stops, and reports whether it did.
func (r *rig) crashAt(operation int, define definition, options ...dataflow.RunOption) bool {
	r.Helper()
	r.disk.CrashAt(operation)
	if err := r.failure(define, options...); err != nil && !errors.Is(err, memfs.ErrCrashed) {
		r.Fatalf("crashing at %d: %v", operation, err)
	}
	return r.disk.Crashed()
}

// wantOnlyRightSums checks that what is visible is part of the whole, and all of it if it is marked so.
func (r *rig) wantOnlyRightSums(when string) {
	r.Helper()
	got := slices.DeleteFunc(r.output("/out"), func(line string) bool { return line == "earlier" })
	want := slices.DeleteFunc(slices.Clone(allSums), func(line string) bool { return !slices.Contains(got, line) })
	if len(got) > 0 && len(r.matching("/out/_SUCCESS")) > 0 {
		got, want = r.output("/out"), allSums
	}
	wantSame(r, when+": visible output", got, want)
}

func anotherWay(chance *rand.Rand) []dataflow.RunOption {
	return replay(dataflow.WithParallelism(1+chance.IntN(4)), dataflow.WithState([]dataflow.Backend{dataflow.Heap, dataflow.Badger}[chance.IntN(2)]))
}

// stride is how far apart the operations are that a test tries.
func stride() int {
	if quick() {
		return 5
	}
	return 1
}

// eachSink runs a test for each way of writing, on a disk that holds the input.
func eachSink(t *testing.T, test func(r *rig, define definition)) {
	for name, options := range map[string][]dataflow.Option{
		"plain":     nil,
		"spanning":  {files.RollAge(80 * time.Millisecond)},
		"overwrite": {files.Overwrite()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bubble(t, func(r *rig) {
				if r.putInput(); name == "overwrite" {
					r.put("/out/part-0.txt", "earlier\n")
					r.put("/out/_SUCCESS", "")
				}
				test(r, sumsTo("/out", options...))
			})
		})
	}
}

func TestACrashAtAnyOperationLosesAndRepeatsNothing(t *testing.T) {
	eachSink(t, func(fresh *rig, define definition) {
		operation := 1
		for ; ; operation += stride() {
			first := fresh.on(fresh.disk.Crash())
			if !first.crashAt(operation, define, replay()...) {
				break
			}
			chance := rand.New(rand.NewPCG(uint64(operation), 0))
			for outcome, disk := range []*memfs.FS{first.disk.Crash(), first.disk.CrashRandomly(chance.Uint64())} {
				r, when := fresh.on(disk), fmt.Sprintf("crash at %d, outcome %d", operation, outcome)
				r.wantOnlyRightSums(when)
				r.crashAt(1+chance.IntN(40), define, anotherWay(chance)...)
				r.disk = r.disk.CrashRandomly(chance.Uint64())
				r.wantOnlyRightSums(when + ", and again")
				r.run(define, anotherWay(chance)...)
				r.wantFinished(when)
			}
		}
		if operation < 100 {
			fresh.Errorf("a run has only %d operations", operation)
		}
	})
}

func TestACrashAtAnyOperationOfRecoveryLosesAndRepeatsNothing(t *testing.T) {
	eachSink(t, func(fresh *rig, define definition) {
		for _, completed := range []int{1, 2, 4} {
			first := fresh.on(fresh.disk.Crash())
			first.crashOnceStored(completed, define, replay()...)
			for operation := 1; operation < 45; operation += stride() {
				chance, when := rand.New(rand.NewPCG(uint64(operation), 0)), fmt.Sprintf("checkpoint %d, crash at %d", completed, operation)
				r := fresh.on(first.disk.Crash())
				r.crashAt(operation, define, anotherWay(chance)...)
				r.disk = r.disk.CrashRandomly(chance.Uint64())
				r.run(define, anotherWay(chance)...)
				r.wantFinished(when)
			}
		}
	})
}

func TestAFailureOfAnyOperationLosesAndRepeatsNothing(t *testing.T) {
	eachSink(t, func(fresh *rig, define definition) {
		for operation, failed := 1, true; failed; operation += stride() {
			r := fresh.on(fresh.disk.Crash())
			r.disk.FailAt(operation, syscall.EIO)
			err := r.failure(define, replay(dataflow.WithRestarts(1))...)
			when := fmt.Sprintf("failure of %d (%v)", operation, err)
			// Only a job that has not begun gives up.
			if failed = r.disk.Operations() >= operation; err != nil && (!errors.Is(err, syscall.EIO) || len(r.checkpoints()) > 0) {
				r.Fatal(when)
			}
			if r.disk = r.disk.Crash(); err == nil {
				wantSame(r, when, r.output("/out"), allSums)
			}
			r.run(define, replay()...)
			r.wantFinished(when)
		}
	})
}

func TestACrashBetweenCheckpointAndCommitIsRestoredTwice(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.crashOnceStored(2, sumsJob, replay()...)
		r.disk = r.disk.Crash()
		before := r.output("/out")
		r.killAfter(time.Millisecond, sumsJob, replay()...)
		once := r.output("/out")
		r.killAfter(time.Millisecond, sumsJob, replay()...)
		if wantSame(r, "output", r.output("/out"), once); len(once) <= len(before) {
			r.Error("recovery committed nothing")
		}
		r.run(sumsJob, replay()...)
		r.wantFinished("at the end")
	})
}
