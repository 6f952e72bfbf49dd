package scheduler

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
	"github.com/sluice-engine/sluice/internal/scheduler/checkpoints"
)

// script gives a scheduler one job's events, and compares the effects as text.
type script struct {
	*Scheduler
	t     *testing.T
	at    time.Time
	calls []Call
	// latest is the newest attempt of each chain's subtasks, as it would report.
	latest map[[2]int]control.Report
	asked  map[control.TaskID]int
}

var restarting = Settings{Restarts: 2, SlotTimeout: time.Minute, Checkpoints: checkpoints.Settings{Interval: time.Second, Timeout: time.Minute}}

func submit(t *testing.T, slots int, mode graph.Mode, settings Settings, build func(*graphtest.Builder)) *script {
	var b graphtest.Builder
	build(&b)
	plan, err := graph.NewPlan(b.Graph, graph.Settings{Mode: mode, Chaining: true})
	if err != nil {
		t.Fatal(err)
	}
	s := &script{Scheduler: New(), t: t, at: time.Unix(1000, 0), latest: map[[2]int]control.Report{}, asked: map[control.TaskID]int{}}
	s.on(Joined{Host: "here", Slots: slots}, "")
	s.on(Submitted{Plan: plan, Settings: settings}, "Start")
	return s
}

// runCopy starts a streaming job of one task.
func runCopy(t *testing.T) *script {
	s := submit(t, 1, graph.Streaming, restarting, func(b *graphtest.Builder) { b.Sink(b.Source(1, 0)) })
	s.returns(nil, "deploy 0.0")
	return s
}

func (s *script) on(event Event, want string) {
	s.t.Helper()
	var got []string
	for _, effect := range s.Step(s.at, event) {
		if call, ok := effect.(Call); ok {
			s.calls = append(s.calls, call)
		}
		if send, ok := effect.(Send); ok {
			deploy, _ := send.Command.Action.(control.Deploy)
			for _, task := range deploy.Tasks {
				s.latest[[2]int{task.ID.Chain, task.ID.Subtask}] = control.Report{Worker: send.Command.Worker, Task: task.ID}
			}
		}
		got = append(got, spell(effect))
	}
	if text := strings.Join(got, "; "); text != want {
		s.t.Fatalf("after %+v\n got %q\nwant %q", event, text, want)
	}
}

func (s *script) after(wait time.Duration, want string) {
	s.t.Helper()
	if s.at = s.at.Add(wait); !s.WakeAt().Equal(s.at) {
		s.t.Fatalf("it wakes %v later than expected", s.WakeAt().Sub(s.at))
	}
	s.on(Tick{}, want)
}

func (s *script) returnsWith(r control.Return, want string) {
	s.t.Helper()
	call := s.calls[0]
	s.calls = s.calls[1:]
	s.on(Returned{call, r}, want)
}

func (s *script) returns(err error, want string) {
	s.t.Helper()
	s.returnsWith(control.Return{Err: err, Start: &control.Start{}}, want)
}

func (s *script) hears(chain, subtask int, news control.News, want string) {
	s.t.Helper()
	s.hearsFrom(s.latest[[2]int{chain, subtask}], news, want)
}

func (s *script) hearsFrom(report control.Report, news control.News, want string) {
	s.t.Helper()
	report.News = news
	if _, asks := news.(control.SplitWanted); asks {
		report.News = control.SplitWanted{Number: s.asked[report.Task]}
		s.asked[report.Task]++
	}
	s.on(Reported(report), want)
}

func spell(effect Effect) string {
	switch e := effect.(type) {
	case Send:
		return spellAction(e.Command.Action)
	case Call:
		return []string{"Start", "Discover", "Store", "Commit", "Export", "Close"}[e.Method]
	case Answer:
		return fmt.Sprintf("answer %d: %v", e.Request, e.Err)
	case Warn:
		return "warn " + e.Message
	case Ended:
		return fmt.Sprintf("ended: %v", e.Err)
	}
	return "interrupt"
}

func spellAction(action control.Action) string {
	switch a := action.(type) {
	case control.Deploy:
		text := "deploy"
		for _, task := range a.Tasks {
			text += fmt.Sprintf(" %d.%d", task.ID.Chain, task.ID.Subtask)
		}
		return text
	case control.AssignSplit:
		if a.Split == nil {
			return "no split"
		}
		return "split " + a.Split.ID
	case control.AddSplits:
		return fmt.Sprintf("%d splits for %d", len(a.Splits), a.Task.Subtask)
	}
	return strings.TrimPrefix(fmt.Sprintf("%T%v", action, action), "control.")
}

const windUp = "interrupt; CancelTasks{[]}; ReleaseJob{}; Close"

func TestABatchJobRunsInWavesOnOneSlot(t *testing.T) {
	s := submit(t, 1, graph.Batch, Settings{}, func(b *graphtest.Builder) { b.Sink(b.Keyed("process", 1, b.Source(2, 0))) })
	splits := []control.Split{{ID: "near", Hosts: []string{"here"}}, {ID: "far"}, {ID: "nearby", Hosts: []string{"here"}}}
	s.returnsWith(control.Return{Start: &control.Start{Splits: map[int][]control.Split{0: splits}}}, "deploy 0.0")
	s.on(Requested{Request: checkpoints.Request{ID: 1}}, "answer 1: a batch job takes no checkpoints while it runs")
	s.hears(0, 0, control.SplitWanted{}, "split near")
	s.hears(0, 0, control.SplitWanted{}, "split nearby")
	s.hears(0, 0, control.SplitWanted{}, "split far")
	s.hears(0, 0, control.SplitWanted{}, "no split")
	s.hears(0, 0, control.Ended{}, "deploy 0.1")
	s.hears(0, 1, control.Ended{}, "deploy 1.0")
	s.hears(1, 0, control.Ended{}, "ReleaseResult{{0 0}}; Store")
	s.returns(nil, "Commit")
	s.returns(nil, windUp)
	s.returns(nil, "ended: <nil>")
}

func TestAFailedRegionIsRunAgainAloneWithItsSplits(t *testing.T) {
	s := submit(t, 2, graph.Batch, Settings{Retries: 1}, func(b *graphtest.Builder) {
		b.Sink(b.Step("Map", graph.StartsChain, b.Source(2, 0)))
	})
	splits := []control.Split{{ID: "a"}, {ID: "b"}, {ID: "c"}}
	prepared := func(piece string) control.Ended {
		return control.Ended{Snapshot: control.Snapshot{Prepared: []control.Prepared{{Data: []byte(piece)}}}}
	}
	s.returnsWith(control.Return{Start: &control.Start{Splits: map[int][]control.Split{0: splits}}}, "deploy 0.0 1.0; deploy 0.1 1.1")
	s.hears(0, 0, control.SplitWanted{}, "split a")
	s.hears(0, 1, control.SplitWanted{}, "split b")
	s.hears(0, 0, control.Ended{Err: errors.New("lost")}, "CancelTasks{[{0 0 0 0 0} {0 1 0 0 0}]}")
	s.hears(1, 0, prepared("void"), "warn a task failed, and is tried again; deploy 0.0 1.0")
	s.hears(0, 0, control.SplitWanted{}, "split a")
	s.hears(0, 0, control.SplitWanted{}, "split c")
	s.hears(0, 0, control.Ended{}, "")
	s.hears(1, 0, prepared("first"), "")
	s.hears(0, 1, control.Ended{}, "")
	s.hears(1, 1, prepared("second"), "Store")
	if pieces := s.calls[0].Checkpoint.Prepared; len(pieces) != 2 || string(pieces[0].Data) != "first" {
		t.Fatalf("it commits %v", pieces)
	}
}

func TestAJobThatNeedsMoreSlotsSaysSoBeforeItsBatchPartRuns(t *testing.T) {
	build := func(b *graphtest.Builder) { b.Sink(b.Source(8, 0), b.Step("Count", graph.NeedsEnd, b.Source(1, 0))) }
	s := submit(t, 4, graph.Streaming, restarting, build)
	s.returns(nil, "")
	if status, _ := s.Status(0, false); status.Waiting != "needs 8 slots, has 4" {
		t.Errorf("it waits for %q", status.Waiting)
	}
	s.after(time.Minute, "interrupt; Close")
	s.returns(nil, "ended: the job needs 8 slots, has 4: lower its parallelism or add slots")

	s = submit(t, 4, graph.Streaming, restarting, build)
	s.returns(nil, "")
	s.on(Joined{Slots: 4}, "deploy 1.0")
}

func TestRestartsBackOffAndEndWithTheFirstCause(t *testing.T) {
	s := runCopy(t)
	s.hears(0, 0, control.Ended{Err: errors.New("first")}, "warn restarting in 100ms (1 of 2); CancelTasks{[]}; ReleaseJob{}")
	s.after(100*time.Millisecond, "Start")
	s.returns(errors.New("second"), "warn restarting in 200ms (2 of 2)")
	s.after(200*time.Millisecond, "Start")
	s.returns(nil, "deploy 0.0")
	s.hears(0, 0, control.Ended{Err: errors.New("third")}, "warn the last restart failed too; "+windUp)
	s.returns(nil, "ended: first\n  and the job failed again each of the 2 times it was restarted")
}

func TestAFailureAfterALongHealthyRunIsANewOne(t *testing.T) {
	s := runCopy(t)
	for range 4 {
		s.after(time.Second, "InjectBarrier{1 false false}")
		s.hears(0, 0, control.BarrierPassed{Barrier: 1}, "Store")
		s.returns(nil, "Commit")
		s.returns(nil, "")
		s.at = s.at.Add(15 * time.Second)
		s.hears(0, 0, control.Ended{Err: errors.New("lost")}, "warn restarting in 100ms (1 of 2); CancelTasks{[]}; ReleaseJob{}")
		s.after(100*time.Millisecond, "Start")
		s.returns(nil, "deploy 0.0")
	}
}

func TestAStopStoresCommitsAndExportsBeforeItCancels(t *testing.T) {
	s := runCopy(t)
	s.on(Requested{Request: checkpoints.Request{ID: 1, Savepoint: "/s", Stop: true}}, "InjectBarrier{1 true true}")
	s.on(Requested{Request: checkpoints.Request{ID: 2, Savepoint: "/t"}}, "")
	s.hears(0, 0, control.BarrierPassed{Barrier: 1}, "Store")
	s.returns(nil, "Commit")
	s.returns(nil, "Export")
	s.returns(nil, "answer 1: <nil>; interrupt; CancelTasks{[]}")
	s.hears(0, 0, control.Ended{Err: errors.New("cancelled")}, "ReleaseJob{}; answer 2: the job ended before the savepoint was taken; Close")
	s.returns(nil, "ended: <nil>")
	s.on(Requested{Request: checkpoints.Request{ID: 3}}, "answer 3: the job has ended")
}

func TestCheckpointsMayFailOnlySoOften(t *testing.T) {
	s := runCopy(t)
	for barrier := int64(1); barrier <= toleratedFailures+1; barrier++ {
		s.after(time.Second, fmt.Sprintf("InjectBarrier{%d false false}", barrier))
		s.hears(0, 0, control.BarrierPassed{Barrier: barrier}, "Store")
		want := fmt.Sprintf("warn checkpoint %d failed; the next will commit its output", barrier)
		if barrier > toleratedFailures {
			want = "warn restarting in 100ms (1 of 2); CancelTasks{[]}"
		}
		s.returns(errors.New("disk full"), want)
	}
}

func TestACancelDuringTheLastCheckpointLetsItFinish(t *testing.T) {
	s := runCopy(t)
	s.hears(0, 0, control.Ended{}, "Store")
	s.on(Cancelled{Cause: errors.New("enough")}, "")
	s.returns(nil, "Commit")
	s.returns(nil, windUp)
	s.returns(nil, "ended: <nil>")
}

func TestACancelDuringALastCheckpointThatFailsIsNotForgotten(t *testing.T) {
	s := runCopy(t)
	s.hears(0, 0, control.Ended{}, "Store")
	s.on(Cancelled{Cause: errors.New("enough")}, "")
	s.returns(errors.New("disk full"), windUp)
	s.returns(nil, "ended: checkpoint 1 failed: disk full")
}

func TestASupersededRunEndsAtOnce(t *testing.T) {
	s := runCopy(t)
	s.after(time.Second, "InjectBarrier{1 false false}")
	s.hears(0, 0, control.BarrierPassed{Barrier: 1}, "Store")
	s.returns(control.ErrSuperseded, "interrupt; CancelTasks{[]}")
}

func TestDiscoveredSplitsAreDealtInTurnAndHoldTheFloorUntilTheyArrive(t *testing.T) {
	s := submit(t, 2, graph.Auto, Settings{}, func(b *graphtest.Builder) {
		b.Sink(b.Keyed("window", 1, b.Step("EventTime", graph.AssignsTime, b.Source(2, graph.Unbounded))))
		b.Nodes[0].ListEvery = time.Second
	})
	const never = "9223372036854775807"
	s.returnsWith(control.Return{Start: &control.Start{Splits: map[int][]control.Split{0: {{}}}}}, "deploy 0.0 0.1 1.0")
	s.hears(0, 1, control.SourceTime{Reading: 1<<63 - 1}, "")
	s.hears(0, 0, control.SourceTime{Reading: 1<<63 - 1, Highest: 50}, "ShareTime{0 50 "+never+"}")
	s.after(time.Second, "Discover")
	s.returnsWith(control.Return{Splits: make([]control.Split, 3)}, "1 splits for 0; 2 splits for 1")
	s.hears(0, 0, control.SourceTime{Reading: 1<<63 - 1, Highest: 90, Deliveries: 1}, "ShareTime{0 -9223372036854775808 "+never+"}")
	s.hears(0, 1, control.SourceTime{Active: true, Watermark: 60, Reading: 60, Highest: 60, Deliveries: 1}, "ShareTime{0 60 60}")
}
