package dataflow_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/dataflow"
)

const wouldRepeat = "holds output from after the checkpoint"

func TestASavepointGoesOnInItsOutputFolderUnlessThatIsAhead(t *testing.T) {
	bubble(t, func(r *rig) {
		from := func(savepoint, checkpoints string) []dataflow.RunOption {
			return replay(dataflow.WithRestore(savepoint), dataflow.WithCheckpoints(checkpoints, 10*time.Millisecond))
		}
		r.putInput()
		r.stopAfter(70*time.Millisecond, r.start(sumsJob, replay()...), "/first")
		r.stopAfter(50*time.Millisecond, r.start(sumsJob, from("/first", "/second job")...), "/second")
		r.wantError(r.failure(sumsJob, from("/first", "/sibling")...), wouldRepeat)
		r.wantError(r.failure(sumsJob, replay()...), wouldRepeat)
		r.run(sumsJob, from("/second", "/third job")...)
		r.wantError(r.failure(sumsTo("/out", files.Overwrite()), from("/second", "/after the end")...), wouldRepeat)
		wantSame(r, "output", r.output("/out"), allSums)
		wantSame(r, "hidden files", r.matching("/out/.*"), nil)
	})
}

func TestACheckpointFolderPutBackFromACopyIsRefused(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.stopAfter(40*time.Millisecond, r.start(sumsJob, replay()...), "")
		for _, name := range r.files("/checkpoints") {
			r.put("/copy"+name, r.read(name))
		}
		r.stopAfter(60*time.Millisecond, r.start(sumsJob, replay()...), "")
		r.remove("/checkpoints")
		r.move("/copy/checkpoints", "/checkpoints")
		r.wantError(r.failure(sumsJob, replay()...), wouldRepeat)
	})
}

func TestAResumedJobIsRefusedAnotherJobsFolder(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.run(sumsTo("/theirs"))
		r.stopAfter(40*time.Millisecond, r.start(sumsJob, replay()...), "")
		r.wantError(r.failure(sumsTo("/theirs"), replay()...), "--overwrite")
	})
}

func TestOverwriteWaitsForOutputToTakeTheOldsPlace(t *testing.T) {
	bubble(t, func(r *rig) {
		r.putInput()
		r.run(sumsJob)
		before, again := r.files("/out"), sumsTo("/out", files.Overwrite())
		r.stopAfter(time.Millisecond, r.start(again, replay()...), "")
		wantSame(r, "files", r.files("/out"), before)
		r.run(again, replay()...)
		wantSame(r, "output", r.output("/out"), allSums)
		if slices.Equal(r.files("/out"), before) {
			r.Fatal("the earlier files are still there")
		}
	})
}
