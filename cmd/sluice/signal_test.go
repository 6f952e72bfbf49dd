package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

const (
	summarise = " greenbuildings --input readings --window 100ms --max-delay 4s"
	// slowly makes the job last 20 s, of which a test needs about one.
	slowly = " --max-rate 2000 "
)

// withReadings returns a workplace with input for summarise, and the batch result.
func withReadings(t *testing.T) (workplace, summaries) {
	t.Parallel()
	w := newWorkplace(t)
	w.run("sluice gen greenbuildings --rows 40000 --output readings")
	w.run("sluice run" + summarise + " --output batch")
	return w, w.committed("batch")
}

// stop signals a run once it has output of its own to commit.
func (w workplace) stop(line string, signal os.Signal, said ...string) {
	w.Helper()
	p := w.start(line)
	p.await(func() bool { return w.glob("out*/.part-*") != nil })
	p.signal(signal)
	p.expect(0, append(said, "stopped after")...)
	if left := append(w.glob("out*/.part-*"), w.glob("out*/_SUCCESS")...); left != nil {
		w.Fatalf("a stopped job left %q", left)
	}
}

func TestSignalCommitsAndTheSameCommandResumes(t *testing.T) {
	w, want := withReadings(t)
	const engine = "sluice run --mode streaming --checkpoint-dir c --checkpoint-interval 1h --savepoint s"
	rows := 0
	for i, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		w.stop(engine+slowly+summarise+" --output out", signal, fmt.Sprint("savepoint: s/savepoint-", i+1), "the same command goes on")
		earlier := rows
		if rows = w.expectPart(want, "out"); rows <= earlier {
			t.Fatalf("%v committed nothing", signal)
		}
	}
	w.run("sluice state inspect s", "savepoint-2/", `state "panes"`)
	w.run("sluice state inspect s/savepoint-1", `savepoint of "greenbuildings"`)
	w.run(engine+summarise+" --output out", "resumed from")
	w.expectWhole(want, "out")
}

func TestSavepoint(t *testing.T) {
	w, want := withReadings(t)
	w.stop("sluice run --mode streaming --checkpoint-dir c1 --savepoint s"+slowly+summarise+" --output out1", syscall.SIGTERM)
	w.stop("sluice run --mode streaming --checkpoint-dir c2 --restore s --savepoint s -p 3 --state badger"+slowly+summarise+" --output out2",
		syscall.SIGTERM, "resumed from", "savepoint-1")
	w.remove("c1", "c2", "s/savepoint-1")

	w.run("sluice plan --mode streaming --restore s"+summarise, "s/savepoint-2 fits")
	misfit := w.start("sluice plan --mode streaming --restore s" + summarise + " --window 1m")
	misfit.expect(1, "does not fit", "--drop-state ")
	_, id, _ := strings.Cut(misfit.said(), "--drop-state ")
	w.run("sluice plan --mode streaming --restore s --drop-state "+id+summarise+" --window 1m", "fits")

	w.run("sluice run --mode streaming --checkpoint-dir c3 --restore s -p 1"+summarise+" --output out3", "savepoint-2")
	w.expectWhole(want, "out1", "out2", "out3")
}

func TestCheckpointFolderInUseIsRefused(t *testing.T) {
	w, _ := withReadings(t)
	const line = "sluice run --mode streaming --checkpoint-dir c" + slowly + summarise + " --output out"
	w.start(line).await(func() bool { return w.glob("c/log/*.json") != nil })
	w.start(line).expect(1, "in use by another run")
}

func TestSignalCancelsABatchJobAndLeavesNothing(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		w := newWorkplace(t)
		p := w.start("shout --output new/out")
		if _, err := fmt.Fprint(p.stdin, strings.Repeat("more\n", 100_000)); err != nil {
			t.Fatal(err)
		}
		p.await(func() bool { return w.glob("new/out/.part-*") != nil })
		p.signal(signal)
		p.expect(1, "cancelled by a signal")
		if left := append(w.glob("new"), w.glob("sluice-*")...); left != nil {
			t.Errorf("%v left %q", signal, left)
		}
	}
}

func TestSecondSignalCancelsAStopThatHangs(t *testing.T) {
	t.Setenv("SLUICE_MODE", "streaming")
	t.Setenv("SLUICE_CHECKPOINT_DIR", "c")
	p := newWorkplace(t).start("shout")
	if _, err := fmt.Fprintln(p.stdin, "hang"); err != nil {
		t.Fatal(err)
	}
	for _, said := range []string{"hanging", "a second signal cancels"} {
		p.await(func() bool { return strings.Contains(p.said(), said) })
		p.signal(syscall.SIGINT)
	}
	p.expect(1, "cancelled by a signal")
}
