package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

var (
	kills    = flag.Int("kills", 0, "how many kills must hit a running job in TestKills (default 24, or 3 with -short)")
	killSeed = flag.Uint64("kill-seed", 1, "the seed of TestKills")
)

// killedJobs are taken in turn, and the first three always. The long delay keeps
// more windows open than Badger's cache holds in 16 MiB.
var killedJobs = []string{
	"--window 30s", "--window 1m --slide 20s", "--session 13s",
	"--window 10s --max-delay 200s", "--session 11s --max-delay 200s", "--window 20s --slide 10s --max-delay 200s",
}

const (
	killsPerJob = 6
	longestLife = 800 * time.Millisecond
)

// killTally counts the kills that hit a running job, and some kinds of them.
type killTally struct{ hits, resumable, withOutput, spilled, missed, jobs int }

// TestKills kills a streaming job at random moments and runs it again, with any
// parallelism and backend. What it has committed must always be part of the batch
// result, and in the end all of it.
func TestKills(t *testing.T) {
	wanted, rows := cmp.Or(*kills, 24), 80_000
	if testing.Short() && *kills == 0 {
		wanted, rows = 3, 6000
	}
	w, random := newWorkplace(t), rand.New(rand.NewPCG(*killSeed, 0))
	w.run(fmt.Sprintf("sluice gen greenbuildings --rows %d --seed %d --output readings", rows, *killSeed))
	var tally killTally
	for ; tally.hits < wanted || tally.jobs < 3; tally.jobs++ {
		job := "greenbuildings --input readings " + killedJobs[tally.jobs%len(killedJobs)]
		w.run("sluice run " + job + " --output batch")
		want := w.committed("batch")
		command := func(rate int) string {
			backend := []string{"heap", "badger", "badger --memory 16MiB", "badger --memory 16MiB"}[random.IntN(4)]
			return fmt.Sprintf("sluice run --mode streaming --checkpoint-dir c --checkpoint-interval 200ms --max-rate %d -p %d --state %s %s --output out",
				rate, 1+random.IntN(4), backend, job)
		}
		for range min(killsPerJob, (wanted+2)/3, wanted-tally.hits) {
			if !w.kill(command(rows/2), time.Duration(random.Int64N(int64(longestLife))), want, &tally) {
				break
			}
		}
		for range 2 {
			w.run(command(10 * rows))
			w.expectWhole(want, "out")
		}
		w.remove("batch", "c", "out")
	}
	t.Logf("%d kills hit a running job: %d had a checkpoint to resume from, %d had committed output, and %d had state spilled to Badger",
		tally.hits, tally.resumable, tally.withOutput, tally.spilled)
	t.Logf("%d more came after the job's end; all %d jobs gave the batch result", tally.missed, tally.jobs)
}

// kill runs a command for a time, and reports whether it was still running then.
func (w workplace) kill(line string, life time.Duration, want summaries, tally *killTally) (hit bool) {
	w.Helper()
	p := w.start(line)
	select {
	case <-p.ended:
	case <-time.After(life):
		_ = p.Process.Kill() // it may just have ended
		<-p.ended
	}
	if p.ProcessState.Exited() {
		p.expect(0)
		tally.missed++
		return false
	}
	tally.hits++
	inspect := w.start("sluice state inspect c")
	if <-inspect.ended; inspect.ProcessState.Success() {
		tally.resumable++
	}
	if w.expectPart(want, "out") > 0 {
		tally.withOutput++
	}
	if w.glob("sluice-scratch-*/*.mem") != nil {
		tally.spilled++
	}
	w.remove("sluice-scratch-*")
	return true
}
