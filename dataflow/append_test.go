package dataflow_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

var byLength = files.Bucket(func(text string) string { return []string{"", "one", "two", "three", "four"}[len(text)] })

func liveTo(options ...dataflow.Option) definition {
	return func(env *dataflow.Env) error {
		writeAll(readNumbers(env), "/out", append(options, byLength)...)
		return nil
	}
}

func backfill(manner dataflow.Option, texts ...string) definition {
	return func(env *dataflow.Env) error {
		writeAll(values.Slice(env, texts), "/out", byLength, manner)
		return nil
	}
}

func (r *rig) buckets() []string { return r.output("/out/one", "/out/two", "/out/three", "/out/four") }

func TestAJobAppendsBesideALiveOneThatThenCrashes(t *testing.T) {
	for _, options := range [][]dataflow.Option{{}, {files.RollAge(60 * time.Millisecond)}, {files.Overwrite()}} {
		bubble(t, func(r *rig) {
			r.putInput()
			job := r.start(liveTo(options...), replay()...)
			time.Sleep(140 * time.Millisecond)
			before := r.files("/out")
			r.run(backfill(files.Append(), "a", "bb", "cccc"))
			if after := r.files("/out"); slices.Contains(after, "/out/_SUCCESS") || slices.ContainsFunc(before, func(name string) bool { return !slices.Contains(after, name) }) {
				r.Fatalf("the live job had %q, and the folder now has %q", before, after)
			}
			r.disk = r.disk.Crash()
			_, _ = job.Wait() // its disk is gone
			r.run(liveTo(options...), replay()...)
			wantSame(r, "output", r.buckets(), append(asLines(upTo(inputSize)), "a", "bb", "cccc"))
			r.run(backfill(files.Append(), "d"))
			wantSame(r, "marks", r.matching("/out/[_.]*"), []string{"/out/_SUCCESS"})
		})
	}
}

func TestTwoStreamsShareAFolderOverRestarts(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		second := replay(dataflow.WithCheckpoints("/second", 45*time.Millisecond))
		r.killAfter(midway, liveTo(), replay()...)
		r.killAfter(midway, liveTo(files.Append()), second...)
		r.run(liveTo(), replay()...)
		r.run(liveTo(files.Append()), second...)
		wantSame(r, "output", r.buckets(), asLines(slices.Concat(upTo(inputSize), upTo(inputSize))))
		wantSame(r, "marks", r.matching("/out/[_.]*"), []string{"/out/_SUCCESS"})
	})
}

func TestABackfillReplacesJustTheBucketsThatItWrote(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		job := r.start(liveTo(), replay()...)
		time.Sleep(midway)
		r.put("/out/one/notes.txt", "kept")
		once := dataflow.WithCheckpoints("/backfill", time.Hour)
		r.run(backfill(files.ReplaceBuckets(), "a", "b", "cccc"), once)
		r.wait(job)
		want := append(asLines(upTo(inputSize)[10:]), "a", "b", "cccc")
		wantSame(r, "output", r.buckets(), want)
		wantSame(r, "other files", []string{r.read("/out/one/notes.txt")}, []string{"kept"})

		// The first one again must not take away what came since.
		r.run(backfill(files.ReplaceBuckets(), "z"))
		r.run(backfill(files.ReplaceBuckets(), "a", "b", "cccc"), once)
		wantSame(r, "the buckets", r.output("/out/one", "/out/four"), []string{"cccc", "z"})
		r.wantError(r.failure(backfill(files.ReplaceBuckets(), "y"), streaming), "needs a batch job")
	})
}
