package task

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/mailbox"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/state"
)

// flushInterval is the longest that a busy streaming task keeps a partial batch.
const flushInterval = 4 * time.Millisecond

var errGoexit = errors.New("user code ended the task's goroutine with runtime.Goexit")

// Job is what all tasks of a job in one process share.
type Job struct {
	Plan      *graph.Plan
	BatchSize int
	Memory    *memory.Budget
	Logger    *slog.Logger
	State     *state.Backend
	Disk      *spill.Disk
	Kept      Kept
	// Slots is the most regions that share a unit of Memory.
	Slots int
	// Spread is set if other processes run tasks of the job too.
	Spread bool
	// Pacers holds each source's limit on records a second, by node, if there is one.
	Pacers map[int]*rate.Limiter
}

// Task is one parallel instance of a chain. Unless a method says otherwise, it
// is for the task's own goroutine.
type Task struct {
	*Job
	Spec control.Task
	// Time is the splits' time, if an event-time operator in the chain sees them.
	Time *eventtime.Tracker
	// Split is the id of the split that a batch source is reading.
	Split string
	// LocalBytes and RemoteBytes are what it has read from exchanges. They are for any goroutine.
	LocalBytes, RemoteBytes atomic.Int64

	ctx    context.Context
	cancel context.CancelFunc
	report func(control.News)
	mail   *mailbox.Box[func() error]
	splits chan *control.Split
	asked  int
	// stored is the bytes put on each blocking edge.
	stored  map[int]int64
	fetched map[int]time.Duration

	root *Context
	// current is the operator whose code is running, and so the one to blame for a panic.
	current  *Context
	starters []func() error
	closers  []closer
	head     Head
	prepared []control.Prepared
	// reported is closed once the last barrier's report has been sent.
	reported chan struct{}

	watch stopwatch
	// These are its accounts beside the operators'.
	starting, idle, blocked time.Duration
	spilled, watermark      atomic.Int64
	mu                      sync.Mutex // guards operators, their outputs and metrics, samplers, stalls and accumulators
	samplers                []*KeySampler
	stalls                  []*string
	accumulators            map[string]Accumulator
	operators               []*Context
	sourceTime              atomic.Pointer[control.SourceTime]
}

type closer struct {
	owner *Context
	close func() error
}

// New returns a task that has not started.
func New(ctx context.Context, job *Job, spec control.Task, report func(control.News)) *Task {
	ctx, cancel := context.WithCancel(ctx)
	t := &Task{
		Job: job, Spec: spec, ctx: ctx, cancel: cancel, report: report,
		mail: mailbox.New[func() error](), splits: make(chan *control.Split, 1),
		accumulators: map[string]Accumulator{},
	}
	t.watch.started, t.watch.account = time.Now(), &t.starting
	t.watermark.Store(eventtime.None)
	return t
}

// Chain is the chain that the task runs.
func (t *Task) Chain() *graph.Chain { return &t.Plan.Chains[t.Spec.ID.Chain] }

// Run builds the chain with assemble, runs it to its end, closes it and
// reports how it ended, even if user code panics or exits the goroutine.
func (t *Task) Run(assemble func() (Head, error)) {
	err := errGoexit
	var snapshot control.Snapshot
	defer func() {
		if value := recover(); value != nil {
			err = Recovered(value)
		}
		err = t.close(t.current.blame(err))
		if _, full := errors.AsType[*memory.ExhaustedError](err); full {
			err = control.Permanent(err)
		}
		counters := t.Counters()
		counters.Stored, counters.Fetched = t.stored, t.fetched
		if err == nil {
			err = t.addAccumulators(&counters)
		}
		t.report(control.Ended{Err: err, Snapshot: snapshot, Counters: counters})
	}()
	if t.head, err = assemble(); err == nil {
		err = errGoexit
		if err = t.loop(); err == nil {
			snapshot, err = t.capture(atEnd)()
		}
	}
}

func (t *Task) loop() error {
	t.switchTo(t.root)
	streaming := t.root.Node.Streaming
	for _, start := range t.starters {
		if err := start(); err != nil {
			return err
		}
	}
	flushed, unflushed := time.Now(), true
	for t.ctx.Err() == nil {
		for _, letter := range t.mail.Take() {
			unflushed = true
			if err := letter(); err != nil {
				return err
			}
		}
		t.switchTo(t.root) // so that each step is a call of its own
		progress, err := t.head.Step()
		if err != nil {
			return err
		}
		if progress == Ended {
			return t.Signal(Event{Kind: End})
		}
		unflushed = unflushed || progress == Worked
		if streaming && unflushed && (progress == Dry || time.Since(flushed) >= flushInterval) {
			if err := t.Signal(Event{Kind: Flush}); err != nil {
				return err
			}
			flushed, unflushed = time.Now(), false
		}
		if progress == Dry {
			t.sleep()
		}
	}
	return t.ctx.Err()
}

func (t *Task) sleep() {
	defer t.wait(&t.idle)()
	select {
	case <-t.mail.Woken():
	case <-t.ctx.Done():
	}
}

// close runs every closer, last registered first. After a failure the context
// is cancelled beforehand, so that closers need not wait for work in flight.
func (t *Task) close(err error) error {
	defer t.cancel()
	if err != nil {
		t.cancel()
	}
	if t.reported != nil {
		<-t.reported
	}
	for _, c := range slices.Backward(t.closers) {
		// On its own goroutine, so that runtime.Goexit cannot skip the others.
		var apart sync.WaitGroup
		closeErr := errGoexit
		apart.Go(func() { closeErr = Guard(c.close) })
		if apart.Wait(); err == nil {
			err = c.owner.blame(closeErr)
		}
	}
	return err
}

// Signal sends an event down the chain from its head.
func (t *Task) Signal(event Event) error {
	if err := t.root.signal(event); err != nil {
		return err
	}
	if event.Kind == Barrier {
		t.reportBarrier(event.Value)
	}
	return nil
}

// Command passes an action to a streaming source, between two of its batches.
// Any goroutine may call it.
func (t *Task) Command(action control.Action) {
	t.mail.Put(func() error {
		if source, ok := t.head.(Source); ok {
			return source.Obey(action)
		}
		return nil
	})
}

// Report tells the JobManager something. Any goroutine may call it.
func (t *Task) Report(news control.News) { t.report(news) }

// Wake ends the task's sleep after its head was Dry. Any goroutine may call it.
func (t *Task) Wake() { t.mail.Wake() }

// Cancel stops the task. Any goroutine may call it.
func (t *Task) Cancel() { t.cancel() }

// Context is done once the task is cancelled or has ended.
func (t *Task) Context() context.Context { return t.ctx }

// NextSplit asks the JobManager for a split. It returns nil when there are no more.
func (t *Task) NextSplit() (*control.Split, error) {
	defer t.wait(&t.idle)()
	t.report(control.SplitWanted{Number: t.asked})
	t.asked++
	select {
	case split := <-t.splits:
		if split != nil {
			t.Split = split.ID
		}
		return split, nil
	case <-t.ctx.Done():
		return nil, t.ctx.Err()
	}
}

// AssignSplit answers NextSplit, from another goroutine.
func (t *Task) AssignSplit(split *control.Split) { t.splits <- split }
