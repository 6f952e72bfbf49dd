package dataflow_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/dataflow"
)

// probe is a source and both kinds of sink. It notes each call that it gets.
type probe struct {
	// The source has so many splits of so many numbers, which it gives one at a time.
	splits, each int64
	live         bool
	// hook, if set, runs in each call that can fail.
	hook func(ctx context.Context, call string) error

	mu    sync.Mutex
	calls []string
}

func (p *probe) note(ctx context.Context, call string, details ...any) error {
	p.mu.Lock()
	p.calls = append(p.calls, strings.TrimSpace(fmt.Sprintln(append([]any{call}, details...)...)))
	p.mu.Unlock()
	if p.hook == nil {
		return nil
	}
	return p.hook(ctx, call)
}

// noted lists the calls that start with any of the prefixes.
func (p *probe) noted(prefixes ...string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.calls), func(call string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(call, prefix) })
	})
}

func (p *probe) Splits(c *dataflow.Coordinator) (splits []dataflow.Split[int64], err error) {
	for i := range p.splits {
		splits = append(splits, dataflow.Split[int64]{ID: fmt.Sprint("split ", i), Version: "\xff", Start: i * p.each, Size: p.each, Live: p.live})
	}
	return splits, p.note(c.Context(), "source.Splits")
}

func (p *probe) Open(s *dataflow.Subtask, at int64) (dataflow.Reader[int64, int64], error) {
	if err := p.note(s.Context(), "source.Open", at); err != nil {
		return nil, err
	}
	return &probeReader{p, s, at}, p.note(context.Background(), "opened")
}

type probeReader struct {
	*probe
	subtask *dataflow.Subtask
	next    int64
}

func (r *probeReader) Read(dst []int64) (int, error) {
	if err := r.note(r.subtask.Context(), "source.Read"); err != nil {
		return 0, err
	}
	r.subtask.Progress(1)
	if dst[0], r.next = r.next, r.next+1; r.next%r.each == 0 {
		return 1, io.EOF
	}
	return 1, nil
}

func (r *probeReader) Position() int64 { return r.next }

func (r *probeReader) Close() error {
	_ = r.note(context.Background(), "closed")
	return r.note(r.subtask.Context(), "source.Close")
}

type plainSink struct{ *probe }

func (s plainSink) Open(subtask *dataflow.Subtask) (dataflow.Writer[int64], error) {
	return s.openWriter(subtask, "plain.")
}

type committingSink struct{ *probe }

func (s committingSink) Begin(c *dataflow.Coordinator) error {
	return s.note(c.Context(), "sink.Begin", c.Run().Epoch, c.Resumed())
}

func (s committingSink) Open(subtask *dataflow.Subtask) (dataflow.PreparingWriter[int64, []int64], error) {
	return s.openWriter(subtask, "sink.")
}

func (s committingSink) Commit(c *dataflow.Coordinator, commit dataflow.Commit[[]int64]) error {
	details := []any{commit.Prepared}
	for i, set := range []bool{commit.First, commit.Closed, commit.Last} {
		if set {
			details = append(details, []string{"first", "closed", "last"}[i])
		}
	}
	return s.note(c.Context(), "sink.Commit", details...)
}

func (s committingSink) Abort(c *dataflow.Coordinator) error {
	return s.note(c.Context(), "sink.Abort")
}

type probeWriter struct {
	*probe
	ctx     context.Context
	prefix  string
	written []int64
}

func (p *probe) openWriter(s *dataflow.Subtask, prefix string) (*probeWriter, error) {
	if err := p.note(s.Context(), prefix+"Open"); err != nil {
		return nil, err
	}
	return &probeWriter{probe: p, ctx: s.Context(), prefix: prefix}, p.note(context.Background(), "opened")
}

func (w *probeWriter) Write(batch []int64) error {
	w.written = append(w.written, batch...)
	return w.note(w.ctx, w.prefix+"Write", batch)
}

func (w *probeWriter) Flush() error { return w.note(w.ctx, "plain.Flush") }

func (w *probeWriter) EndPieces() error { return w.note(w.ctx, "sink.EndPieces") }

func (w *probeWriter) Prepare() ([][]int64, error) {
	piece := w.written
	w.written = nil
	return [][]int64{piece}, w.note(w.ctx, "sink.Prepare")
}

func (w *probeWriter) Close() error {
	_ = w.note(context.Background(), "closed")
	return w.note(w.ctx, w.prefix+"Close")
}

func (p *probe) read(env *dataflow.Env) dataflow.DataSet[int64] {
	return dataflow.Read[int64, int64](env, p, dataflow.Name("source"))
}

func (p *probe) commit(flow dataflow.DataSet[int64]) {
	dataflow.WriteCommitted[dataflow.Bounded, int64, []int64](flow, committingSink{p}, dataflow.Name("sink"))
}

// committing is the job that copies the source to the committing sink.
func (p *probe) committing(env *dataflow.Env) error {
	p.commit(p.read(env))
	return nil
}

// sinkFunc is a plain sink that passes batches to a function.
type sinkFunc[T any] func([]T) error

func (f sinkFunc[T]) Open(*dataflow.Subtask) (dataflow.Writer[T], error) { return f, nil }

func (f sinkFunc[T]) Write(batch []T) error { return f(batch) }

func (sinkFunc[T]) Flush() error { return nil }

func (sinkFunc[T]) Close() error { return nil }
