package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// printer joins the files that subtasks write into one on standard output.
type printer[T any] struct {
	*output[T]
	stdout func() io.Writer
	// number tells the job's printers apart, for the relay that a cluster has.
	number int
	relay  build.SharedStdout

	lock          *sync.Mutex // of standard output and of what follows
	header        string
	headerPrinted bool
}

func printFlow[E dataflow.Extent, T any](flow dataflow.Flow[E, T], out *output[T], options []dataflow.Option) {
	job := jobOf(flow.Env())
	job.printers++
	p := &printer[T]{output: out, stdout: flow.Env().Stdout, number: job.printers, relay: (*build.Env)(flow.Env()).Defaults().Relay, lock: &job.stdout}
	if out.hasFooter {
		options = append(options, dataflow.Parallelism(1))
	} else {
		p.header = string(out.empty)
	}
	if flow.Streaming() {
		if build.Flow[T](flow).Sorted() {
			options = append(options, dataflow.Parallelism(1)) // or subtasks would print at once
		}
		dataflow.Write[E, T](flow, p, options...)
		return
	}
	dataflow.WriteCommitted[E, T, spooled](flow, &spooler[T]{printer: p}, options...)
}

// A body is one subtask's file without its header.
type body[T any] struct {
	format.Writer[T]
	printer *printer[T]
	out     skippingWriter
	// awaitsHeader says that the first record may yet bring one.
	awaitsHeader bool
}

func (p *printer[T]) createBody(w io.Writer) (b *body[T], err error) {
	b = &body[T]{printer: p, out: skippingWriter{out: w}}
	if !p.hasFooter {
		b.out.skip, b.awaitsHeader = len(p.empty), len(p.empty) == 0
	}
	b.Writer, err = p.format.Create(&b.out)
	return b, err
}

func (b *body[T]) Write(batch []T) (err error) {
	if b.awaitsHeader && len(batch) > 0 {
		b.awaitsHeader = false
		if b.out.skip, err = b.printer.learnHeader(batch[:1]); err != nil {
			return err
		}
	}
	return b.Writer.Write(batch)
}

// learnHeader returns the length of a header that depends on a file's first
// record: it is what the format writes for the record only the first time.
func (p *printer[T]) learnHeader(record []T) (int, error) {
	var file bytes.Buffer
	w, err := p.format.Create(&file)
	if err != nil {
		return 0, err
	}
	err = w.Write(record)
	once := file.Len()
	if err == nil {
		err = w.Write(record)
	}
	header, found := strings.CutSuffix(string(file.Bytes()[:once]), string(file.Bytes()[once:]))
	if err = errors.Join(err, w.Close()); err != nil || !found || header == "" {
		return 0, err
	}
	_, err = p.agreeOn(header)
	return len(header), err
}

// agreeOn returns the one header, which is the one given unless that is "".
func (p *printer[T]) agreeOn(header string) (string, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.header = cmp.Or(p.header, header); header != "" && p.header != header {
		return "", fmt.Errorf("the records cannot be printed under one header: some need %.100q and some %.100q", p.header, header)
	}
	return p.header, nil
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
func (p *printer[T]) print(streaming bool, bodies ...io.WriterTo) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	out := p.stdout()
	if !p.headerPrinted && p.header != "" {
		p.headerPrinted = true
		first := out
		if p.relay != nil && streaming {
			first = p.relay.Header(strconv.Itoa(p.number))
		}
		if _, err := io.WriteString(first, p.header); err != nil {
			return err
		}
	}
	for _, text := range bodies {
		if _, err := text.WriteTo(out); err != nil {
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
		w.batch.Reset() // it may end within a record
		return err
	}
	return w.Flush()
}

func (w *streamPrinter[T]) Flush() error { return w.printer.print(true, &w.batch) }

func (w *streamPrinter[T]) Close() error {
	err := w.records.Close()
	if w.printer.hasFooter {
		err = errors.Join(err, w.Flush())
	}
	return err
}
