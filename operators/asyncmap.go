package operators

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// AsyncMap is TryMap for calls to services: each subtask makes several at once,
// and gives the results in order unless Unordered is set. Call must return when
// its context is done.
//
// A checkpoint does not wait for calls. It keeps their records, and a run that
// resumes from it calls again, so a call must be safe to repeat.
func AsyncMap[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], call func(context.Context, T) (U, error), options ...dataflow.Option) dataflow.Flow[E, U] {
	return AsyncMapWith(in, same(call), options...)
}

// AsyncMapWith is AsyncMap with a function made for each subtask. Unlike others
// made so, it is called from many goroutines at once.
func AsyncMapWith[E dataflow.Extent, T, U any](in dataflow.Flow[E, T], open func(*dataflow.Subtask) (func(context.Context, T) (U, error), error), options ...dataflow.Option) dataflow.Flow[E, U] {
	flow, settings := build.Flow[T](in), asyncSettings{concurrency: 16, timeout: time.Minute}
	config, used := configure(flow.Env(), "AsyncMap", build.Apply(&settings, options))
	if settings.concurrency < 1 || settings.timeout <= 0 || settings.retries < 0 || settings.backOff < 0 {
		flow.Env().Failf("%s needs a concurrency and a time-out above 0, and retries that are not negative", config.Name)
	}
	var inFlight state.Spec[[]timed[T]]
	node, out := build.Step(flow, config, 0, func(c *task.Context, out *task.Output[U]) (task.Operator[T], error) {
		call, err := open(subtaskOf(c))
		if err != nil {
			return task.Operator[T]{}, err
		}
		q := newCallQueue(c, out, settings, flow, func(record T) (U, error) {
			return callWithRetries(c.Task.Context(), settings, func(ctx context.Context) (U, error) { return call(ctx, copyOf(flow.Codec(), record)) })
		})
		return task.Operator[T]{Push: q.push, Handle: q.handle}, q.restore(inFlight)
	})
	node.Kind = "async"
	inFlight = build.Declare(node, state.Spec[[]timed[T]]{Name: "calls in flight", Key: textKey(), Scope: state.Dealt, Ordered: true})
	used.attach(host{node: node})
	return dataflow.Flow[E, U](out)
}

type asyncSettings struct {
	concurrency, retries int
	timeout, backOff     time.Duration
	unordered            bool
}

// Concurrency sets how many calls each subtask of an AsyncMap has under way. The default is 16.
func Concurrency(calls int) dataflow.Option {
	return dataflow.NewOption("Concurrency", func(s *asyncSettings) { s.concurrency = calls })
}

// Unordered lets an AsyncMap give each result as soon as it has it. A watermark
// still waits for the calls before it.
func Unordered() dataflow.Option {
	return dataflow.NewOption("Unordered", func(s *asyncSettings) { s.unordered = true })
}

// Timeout sets how long one try of an AsyncMap's call may take. The default is a minute.
func Timeout(d time.Duration) dataflow.Option {
	return dataflow.NewOption("Timeout", func(s *asyncSettings) { s.timeout = d })
}

// Retries has an AsyncMap try a call that fails or times out so many more times,
// first after backOff and then after twice as long each time, up to a minute.
func Retries(retries int, backOff time.Duration) dataflow.Option {
	return dataflow.NewOption("Retries", func(s *asyncSettings) { s.retries, s.backOff = retries, backOff })
}

func callWithRetries[U any](ctx context.Context, s asyncSettings, call func(context.Context) (U, error)) (U, error) {
	for tries, wait := 1, s.backOff; ; tries, wait = tries+1, max(wait, min(2*wait, time.Minute)) {
		try, cancel := context.WithTimeout(ctx, s.timeout)
		result, err := call(try)
		if err != nil && errors.Is(try.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("the call timed out after %v: %w", s.timeout, err)
		}
		cancel()
		if err == nil || s.retries == 0 {
			return result, err
		}
		if tries > s.retries {
			return result, fmt.Errorf("%w (tried %d times)", err, tries)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}
