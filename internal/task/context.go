package task

import (
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/state"
)

// Context is one operator's place in a task.
type Context struct {
	Task *Task
	ID   int
	Node *graph.Node
	// Progress is the work that a source has done.
	Progress atomic.Int64
	// Sides holds a Side[T] for each side input, by input number.
	Sides map[int]any

	// Watermark is the highest that the operator has been given, in any run.
	Watermark int64

	store    *state.Store
	links    []link
	instance Instance
	// own is its account with the task's stopwatch.
	own                time.Duration
	in, taken, backlog atomic.Int64
	lags               atomic.Bool
	outs               []*atomic.Int64
	metrics            metrics
}

// link joins an operator's output to the next operator or to an exchange.
type link struct {
	output int
	push   any
	signal func(Event) error
	// next is nil for an exchange, which counts as part of its producer.
	next     *Context
	readOnly bool
}

// Add makes the context of one of the chain's operators. Operators are added
// and opened from the chain's end to its head.
func (t *Task) Add(node int) *Context {
	c := &Context{Task: t, ID: node, Node: &t.Plan.Nodes[node], Sides: map[int]any{}}
	c.Watermark = t.RestoredWatermark(node)
	t.switchTo(c)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.root, t.operators = c, append(t.operators, c)
	return c
}

// Chain passes an output to an operator of the same chain that is already open.
func (c *Context) Chain(output int, next *Context, input int) {
	c.links = append(c.links, link{output, next.instance.Inputs[input], next.signal, next, next.Node.Is(graph.ReadOnly)})
}

// Send passes an output to an exchange's writer.
func (c *Context) Send(output int, writer Instance, readOnly bool) {
	c.links = append(c.links, link{output, writer.Inputs[0], writer.Handle, nil, readOnly})
}

// Open makes the operator, once its outputs are joined up.
func (c *Context) Open(open func(*Context) (Instance, error)) (Instance, error) {
	var err error
	c.instance, err = open(c)
	if c.instance.Handle == nil {
		c.instance.Handle = c.Forward
	}
	return c.instance, err
}

// Entry is how a gate pushes batches to an input of its chain's head.
func Entry[T any](c *Context, input int) func(Batch[T]) error {
	return enter(c, c.instance.Inputs[input].(func(Batch[T]) error))
}

//go:noinline
func enter[T any](c *Context, push func(Batch[T]) error) func(Batch[T]) error {
	count := rowCounter[T](c.Node.Is(graph.Sink))
	return func(batch Batch[T]) error {
		caller := c.Task.switchTo(c)
		taken := count(batch.Records)
		c.in.Add(taken)
		c.taken.Store(taken)
		err := push(batch)
		c.Task.switchTo(caller)
		return c.blame(err)
	}
}

func (c *Context) signal(event Event) error {
	switch {
	case event.Kind >= SplitAdded && !c.Node.SeesSplits:
		return nil
	case event.Kind == Flush && !c.Node.Streaming:
		return nil
	case event.Kind == Watermark && (event.Value <= c.Watermark || !c.Node.Streaming && !c.Node.Is(graph.ClosesEarly)):
		return nil
	case event.Kind == Watermark:
		if c.Watermark = event.Value; event.Value > c.Task.watermark.Load() {
			c.Task.watermark.Store(event.Value)
		}
	case event.Kind == End:
		c.Watermark = eventtime.End
	}
	return c.run(func() error { return c.instance.Handle(event) })
}

func (c *Context) run(work func() error) error {
	caller := c.Task.switchTo(c)
	err := work()
	c.Task.switchTo(caller)
	return c.blame(err)
}

// Forward passes an event to everything that the operator writes to.
func (c *Context) Forward(event Event) error {
	for _, l := range c.links {
		if err := l.signal(event); err != nil {
			return err
		}
	}
	return nil
}

// Defer has release run when the task ends, however it ends.
func (c *Context) Defer(release func() error) {
	c.Task.closers = append(c.Task.closers, closer{c, release})
}

// Post has work run on the task's goroutine, between batches. Any goroutine may call it.
func (c *Context) Post(work func() error) { c.Task.mail.Put(func() error { return c.run(work) }) }

// OnStart has work run once the whole chain is open, before any batch, event or command.
func (c *Context) OnStart(work func() error) {
	c.Task.starters = append(c.Task.starters, func() error { return c.run(work) })
}

// Alarm runs a function on the task's goroutine at a time that can be moved.
type Alarm struct{ timer *time.Timer }

// NewAlarm returns an Alarm that is not set. It may ring once for a time that
// it has since been moved from.
func (c *Context) NewAlarm(ring func() error) *Alarm {
	timer := time.AfterFunc(math.MaxInt64, func() { c.Post(ring) })
	timer.Stop()
	c.Defer(func() error {
		timer.Stop()
		return nil
	})
	return &Alarm{timer}
}

// In sets the alarm to ring after a wait.
func (a *Alarm) In(wait time.Duration) { a.timer.Reset(wait) }

// Reserve starts a reservation that is released when the task ends.
func (c *Context) Reserve(what string) *memory.Reservation {
	reservation := c.Task.Memory.Reserve(what)
	c.Defer(func() error {
		reservation.Release()
		return nil
	})
	return reservation
}

// Subtask is the operator's index among its parallel instances.
func (c *Context) Subtask() int { return c.Task.Spec.ID.Subtask }

// Logger is the job's logger, naming the operator and subtask.
func (c *Context) Logger() *slog.Logger {
	return c.Task.Logger.With("operator", c.Node.Name, "subtask", c.Subtask())
}

// Handle hides a Context from user code: dataflow.Subtask converts to and from it.
type Handle struct {
	_       [0]func() // not comparable, so that it can gain any field
	context *Context
}

// Handle returns the context's Handle.
func (c *Context) Handle() *Handle { return &Handle{context: c} }

// Context returns what the Handle hides.
func (h *Handle) Context() *Context { return h.context }
