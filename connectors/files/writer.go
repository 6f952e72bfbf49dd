package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
)

// A writer ends all its files when it has more than maxParts of them.
const maxParts = 16 << 10

// writer is one subtask's end of a folder.
type writer[T any] struct {
	*output[T]
	stager
	packer  packer
	dir     string
	run     dataflow.RunID
	subtask int

	sequence int64 // of the latest file
	round    int64 // how often Prepare has been called
	parts    map[string]*part[T]
	ended    []*part[T] // since the last Prepare
	touched  []*part[T] // by the current batch
	tiny     tinyWatch
}

// part is a file that is being written, the only one of its bucket.
type part[T any] struct {
	stagedFile
	packed   *packedFile // nil for no compression
	bucket   string
	sequence int64
	started  time.Time
	records  format.Writer[T]
	pending  []T  // its share of the current batch
	prepared bool // a checkpoint may need it
}

func (s sink[T]) newWriter(ctx context.Context, run dataflow.RunID, subtask int) (*writer[T], error) {
	store, dir, err := storage.For(ctx, s.folder.name)
	if err != nil {
		return nil, err
	}
	return &writer[T]{
		output:  s.output,
		stager:  stager{ctx: ctx, store: store},
		dir:     dir,
		run:     run,
		subtask: subtask,
		parts:   map[string]*part[T]{},
	}, nil
}

func (w *writer[T]) Write(batch []T) error {
	if len(batch) == 0 {
		return nil
	}
	if w.bucket == nil {
		p, err := w.partFor("")
		if err != nil {
			return err
		}
		return w.writeTo(p, batch)
	}
	if err := w.shareOut(batch); err != nil {
		return err
	}
	for _, p := range w.touched {
		if err := w.writeTo(p, p.pending); err != nil {
			return err
		}
		clear(p.pending)
		p.pending = p.pending[:0]
	}
	if w.buffered > maxBuffered || len(w.parts) > maxParts {
		return w.EndPieces()
	}
	return nil
}

// shareOut puts each record among the pending ones of its bucket's file.
func (w *writer[T]) shareOut(batch []T) (err error) {
	w.touched = w.touched[:0]
	var p *part[T]
	for _, record := range batch {
		if bucket := w.bucket(record); p == nil || bucket != p.bucket {
			if p, err = w.partFor(bucket); err != nil {
				return err
			}
		}
		if len(p.pending) == 0 {
			w.touched = append(w.touched, p)
		}
		p.pending = append(p.pending, record)
	}
	return nil
}

func (w *writer[T]) partFor(bucket string) (p *part[T], err error) {
	if p := w.parts[bucket]; p != nil {
		return p, nil
	}
	if bucket != "" && !isVisiblePath(bucket) || strings.Contains(bucket, "\x00") {
		return nil, fmt.Errorf("bucket %q is not a visible subfolder of the output: no element of its path may be empty, start with a dot or an underscore, or hold a NUL", bucket)
	}
	w.sequence++
	name := path.Join(w.dir, bucket, partName(w.run, w.subtask, w.sequence, w.extension()))
	p = &part[T]{
		stagedFile: stagedFile{stager: &w.stager, path: name},
		bucket:     strings.Clone(bucket),
		sequence:   w.sequence,
		started:    time.Now(),
	}
	w.parts[p.bucket] = p
	var content io.Writer = &p.stagedFile
	if w.method != nil {
		if w.packer.stream == nil {
			w.packer.stream = w.method.newWriter()
		}
		p.packed = &packedFile{packer: &w.packer, file: &p.stagedFile}
		content = p.packed
	}
	p.records, err = w.format.Create(content)
	return p, err
}

func (p *part[T]) sync() error {
	if err := p.packed.seal(); err != nil {
		return err
	}
	return p.stagedFile.sync()
}

func (p *part[T]) close() error {
	if err := p.packed.seal(); err != nil {
		return err
	}
	return p.stagedFile.close()
}

func (w *writer[T]) writeTo(p *part[T], records []T) error {
	if err := p.records.Write(records); err != nil {
		return err
	}
	if w.rollSize > 0 && p.size >= w.rollSize {
		return w.end(p)
	}
	return nil
}

func (w *writer[T]) end(p *part[T]) error {
	delete(w.parts, p.bucket)
	w.ended = append(w.ended, p)
	records := p.records
	p.records, p.pending = nil, nil
	if err := records.Close(); err != nil {
		return err
	}
	return p.close()
}

func (w *writer[T]) openParts() []*part[T] {
	return slices.SortedFunc(maps.Values(w.parts), bySequence)
}

func bySequence[T any](a, b *part[T]) int { return cmp.Compare(a.sequence, b.sequence) }

// endOlderThan ends the files of that age or more, and makes the rest durable.
func (w *writer[T]) endOlderThan(age time.Duration) (err error) {
	for _, p := range w.openParts() {
		if time.Since(p.started) >= age || !p.canOpen() {
			err = w.end(p)
		} else if err = p.sync(); errors.Is(err, storage.ErrMustClose) {
			err = w.end(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// EndPieces implements [dataflow.SpanningWriter].
func (w *writer[T]) EndPieces() error { return w.endOlderThan(0) }

func (w *writer[T]) Prepare() ([]piece, error) {
	if err := w.endOlderThan(w.rollAge); err != nil {
		return nil, err
	}
	parts := slices.Concat(w.ended, w.openParts())
	slices.SortFunc(parts, bySequence)
	if len(w.ended) > 0 {
		w.tiny.note(w.dir, slices.MaxFunc(w.ended, func(a, b *part[T]) int { return cmp.Compare(a.size, b.size) }).size)
	}
	w.ended = nil
	w.round++
	var pieces []piece
	listed := map[string]bool{}
	for _, p := range parts {
		var replaces []string
		if w.manner == replacingBuckets && !listed[p.bucket] {
			var err error
			if replaces, err = w.othersIn(p.bucket); err != nil {
				return nil, err
			}
		}
		p.prepared, listed[p.bucket] = true, true
		pieces = append(pieces, piece{
			Job: w.run.Job, Epoch: w.run.Epoch, Subtask: w.subtask, Round: w.round,
			Path: p.path, Ticket: p.file.Ticket(), Open: p.records != nil, Replaces: replaces,
		})
	}
	return pieces, nil
}

// othersIn lists the part files that other jobs have committed to a bucket. A piece
// names them, so that a commit that is repeated removes nothing that came later.
func (w *writer[T]) othersIn(bucket string) (paths []string, err error) {
	dir := path.Join(w.dir, bucket)
	infos, err := w.store.List(w.ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, info := range infos {
		if writer, _ := writerOf(info.Name); !info.Dir && anyPartPattern.MatchString(info.Name) && writer.Job != w.run.Job {
			paths = append(paths, path.Join(dir, info.Name))
		}
	}
	return paths, err
}

func (w *writer[T]) Close() error {
	var unwanted []storage.Ticket
	for _, p := range slices.Concat(w.ended, w.openParts()) {
		p.abandon()
		if p.records != nil {
			_ = p.records.Close() // only to free what the format holds
		}
		if p.file != nil && !p.prepared {
			unwanted = append(unwanted, p.file.Ticket())
		}
	}
	w.parts, w.ended = nil, nil
	return w.store.Discard(context.WithoutCancel(w.ctx), unwanted...)
}
