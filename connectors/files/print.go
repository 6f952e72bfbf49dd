package files

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
)

// printer joins the files that subtasks write into one on standard output.
type printer[T any] struct {
	*output[T]
	stdout func() io.Writer
	lock   *sync.Mutex // of standard output and of started
	// started says that the header has been printed.
	started bool
}

func printFlow[E dataflow.Extent, T any](flow dataflow.Flow[E, T], out *output[T], options []dataflow.Option) {
	p := &printer[T]{output: out, stdout: flow.Env().Stdout, lock: &jobOf(flow.Env()).stdout}
	if out.hasFooter {
		options = append(options, dataflow.Parallelism(1))
	}
	if flow.Streaming() {
		dataflow.Write[E, T](flow, p, options...)
		return
	}
	dataflow.WriteCommitted[E, T, spoolID](flow, &spooler[T]{printer: p}, options...)
}

func (p *printer[T]) header() []byte {
	if p.hasFooter {
		return nil
	}
	return p.empty
}

// createBody starts a file on w that lacks the header.
func (p *printer[T]) createBody(w io.Writer) (format.Writer[T], error) {
	return p.format.Create(&skippingWriter{w, len(p.header())})
}

type skippingWriter struct {
	out  io.Writer
	skip int
}

func (w *skippingWriter) Write(p []byte) (int, error) {
	skipped := min(w.skip, len(p))
	w.skip -= skipped
	n, err := w.out.Write(p[skipped:])
	return skipped + n, err
}

// print writes bodies to standard output with nothing between them.
func (p *printer[T]) print(bodies ...io.WriterTo) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	out := p.stdout()
	if !p.started {
		p.started = true
		bodies = append([]io.WriterTo{bytes.NewReader(p.header())}, bodies...)
	}
	for _, body := range bodies {
		if _, err := body.WriteTo(out); err != nil {
			return err
		}
	}
	if buffered, ok := out.(interface{ Flush() error }); ok {
		return buffered.Flush()
	}
	return nil
}

// Open makes the printer the [dataflow.Sink] of a streaming job.
func (p *printer[T]) Open(*dataflow.Subtask) (dataflow.Writer[T], error) {
	w := &streamPrinter[T]{printer: p}
	var err error
	w.records, err = p.createBody(&w.batch)
	return w, err
}

type streamPrinter[T any] struct {
	printer *printer[T]
	records format.Writer[T]
	batch   bytes.Buffer // whole records, so that those of subtasks do not mix
}

func (w *streamPrinter[T]) Write(batch []T) error {
	if err := w.records.Write(batch); err != nil {
		w.batch.Reset()
		return err
	}
	return w.Flush()
}

func (w *streamPrinter[T]) Flush() error { return w.printer.print(&w.batch) }

func (w *streamPrinter[T]) Close() error {
	err := w.records.Close()
	if w.printer.hasFooter {
		err = errors.Join(err, w.Flush())
	}
	return err
}
