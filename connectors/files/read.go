package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/task"
)

const (
	splitsPerSubtask      = 16
	minSplitSize          = 256 << 10
	maxSplitSize          = 128 << 20
	maxStreamingSplitSize = 16 << 20
)

// Read returns the records in path, which is a file, a folder, a pattern such as
// "logs/**/*.{csv,csv.gz}", a pipe, or "-" for standard input. A folder is read
// with its subfolders, except for names that start with a dot or an underscore.
// A name that ends in ".gz" or ".zst" is decompressed.
//
// Files are listed when the job runs, and must not change until it ends. A path
// that does not exist and a pattern that matches nothing fail the job.
//
// Read takes [SplitSize], [Encoding], [Flags] and the options of any source, such as
// [dataflow.SkipMalformed], which also goes on without a file that has been removed.
func Read[T any](env *dataflow.Env, path string, f format.Input[T], options ...dataflow.Option) dataflow.DataSet[T] {
	s, options := newSource(env, path, f, options)
	if s.isStdin() {
		if s.job.readsStdin {
			env.Fail(errors.New("standard input can be read only once in a job"))
		} else if (*build.Env)(env).Defaults().Detached {
			env.Fail(dataflow.Usagef("a detached job has no standard input: name a file, or leave out --detach"))
		}
		s.job.readsStdin = true
	}
	return dataflow.Read[T, position](env, s, withName("Read files", options)...)
}

// position is a place in a split.
type position struct {
	URI, Name, Version string
	Size               int64 // as stored, or -1 for a pipe
	Part               format.Part
	// The stored bytes from Counted to Until have yet to be reported as progress.
	Counted, Until int64
}

type source[T any] struct {
	readConfig
	job           *job
	path          string
	format        format.Input[T]
	charset       *charset // nil for UTF-8
	stdin         func() io.Reader
	skipMalformed bool

	pipeOpened atomic.Bool
}

func newSource[T any](env *dataflow.Env, path string, f format.Input[T], options []dataflow.Option) (*source[T], []dataflow.Option) {
	s := &source[T]{job: jobOf(env), path: path, format: f, stdin: env.Stdin}
	var flags flagConfig
	options = dataflow.ApplyOptions(&s.readConfig, dataflow.ApplyOptions(&flags, options))
	if flags.skipMalformed {
		options = append(options, dataflow.SkipMalformed())
	}
	var engine build.SourceConfig
	dataflow.ApplyOptions(&engine, options)
	s.skipMalformed, s.splitSize = engine.SkipMalformed, cmp.Or(flags.splitSize, s.splitSize)

	var err error
	switch {
	case path == "":
		err = errors.New("no input is named: give a file, a folder, a pattern, or - for standard input")
	case s.splitSize != nil && *s.splitSize < 1:
		err = fmt.Errorf("files.SplitSize(%d): the least size is 1", *s.splitSize)
	default:
		s.charset, err = findCharset(cmp.Or(flags.encoding, s.encoding))
		if _, binary := f.(format.Binary); binary && s.charset != nil {
			err = fmt.Errorf("the input is not text, so it cannot have the encoding %s", s.charset.name)
		}
		if err != nil && flags.encoding != "" {
			err = dataflow.Usagef("%w", err)
		}
	}
	if err = cmp.Or(err, storage.Check(path), f.Check()); err != nil {
		env.Fail(err)
	}
	return s, options
}

func (s *source[T]) isStdin() bool { return s.path == "-" || s.path == "/dev/stdin" }

func (s *source[T]) Splits(c *dataflow.Coordinator) ([]dataflow.Split[position], error) {
	if s.isStdin() {
		return pipeSplit(c, "-", "standard input")
	}
	found := lister{ctx: c.Context()}
	if err := found.list(s.path); err != nil {
		return nil, err
	}
	if len(found.files) == 1 && found.files[0].Special {
		return pipeSplit(c, found.files[0].uri(), s.path)
	}
	if links := found.linkedFolders; len(links) > 0 {
		c.Logger().Warn("links to folders are not followed", "first", links[0], "links", len(links))
	}
	for _, in := range found.files {
		if m := methodOfFile(in.name); m != nil && in.Size == 0 {
			return nil, fmt.Errorf("%s is truncated: it is empty, which no %s file is", in.name, m.name)
		}
	}
	s.job.noteInputs(s.path, found.files)
	return s.cutAll(c, found.files)
}

func pipeSplit(c *dataflow.Coordinator, uri, name string) ([]dataflow.Split[position], error) {
	if c.Resumed() {
		return nil, errReadTwice(name)
	}
	start := position{URI: uri, Name: name, Size: -1, Part: format.Part{End: -1}, Until: math.MaxInt64}
	return []dataflow.Split[position]{{ID: name, Input: uri, Start: start, Live: true}}, nil
}

func errReadTwice(name string) error {
	return fmt.Errorf("%s cannot be read a second time, so the job cannot restart or resume: save the input to a file and read that", name)
}

// cutAll returns the splits of files, in order.
func (s *source[T]) cutAll(c *dataflow.Coordinator, files []input) ([]dataflow.Split[position], error) {
	if err := s.job.checkCheckpoints(c.Context(), files); err != nil {
		return nil, err
	}
	size := s.chooseSplitSize(c, files)
	splits, errs := make([][]dataflow.Split[position], len(files)), make([]error, len(files))
	// Files are taken in order and finished once taken, so the first bad one is
	// reported however the work is shared.
	var next atomic.Int64
	var group errgroup.Group
	for range min(len(files), 2*runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				if splits[i], errs[i] = s.cut(c, files[i], size); errs[i] != nil {
					next.Store(int64(len(files)))
					return errs[i]
				}
			}
			return nil
		})
	}
	if group.Wait() != nil {
		return nil, cmp.Or(errs...)
	}
	return slices.Concat(splits...), nil
}

func (s *source[T]) chooseSplitSize(c *dataflow.Coordinator, files []input) int64 {
	if s.splitSize != nil {
		return *s.splitSize
	}
	var total int64
	for _, in := range files {
		total += in.Size
	}
	size := max(total/int64(splitsPerSubtask*c.Parallelism()), minSplitSize)
	switch {
	case c.Streaming():
		return min(size, maxStreamingSplitSize)
	case c.Parallelism() == 1:
		return max(total, 1) // cutting may cost a pass over the file, and gains nothing
	}
	return min(size, maxSplitSize)
}

func (s *source[T]) cut(c *dataflow.Coordinator, in input, size int64) ([]dataflow.Split[position], error) {
	at := position{URI: in.uri(), Name: in.name, Version: versionOf(in.Info), Size: in.Size}
	if in.Size == 0 {
		return nil, nil
	}
	if c.Taken(at.URI, at.Version) {
		return []dataflow.Split[position]{{ID: at.Name, Input: at.URI, Version: at.Version}}, nil
	}
	blocks, err := in.store.Blocks(c.Context(), in.path)
	if err != nil {
		return nil, err
	}
	if s.splitSize == nil && (c.Streaming() || c.Parallelism() > 1) {
		size = storage.AlignSplits(blocks, max(size, in.store.LeastSplit()))
	}
	parts, err := s.parts(c.Context(), in, at, size)
	if err != nil {
		return nil, err
	}
	splits := make([]dataflow.Split[position], len(parts))
	for i, part := range parts {
		// The first and last parts answer for the bytes that the format leaves out.
		at.Part, at.Counted, at.Until = part, at.Until, in.Size
		if i+1 < len(parts) {
			at.Until = parts[i+1].Start
		}
		split := dataflow.Split[position]{ID: at.Name, Input: at.URI, Version: at.Version, Start: at, Size: at.Until - at.Counted}
		if len(parts) > 1 {
			split.ID = fmt.Sprintf("%s, part %d of %d", at.Name, i+1, len(parts))
		}
		split.Hosts, split.Racks = storage.Holders(blocks, at.Counted, split.Size)
		splits[i] = split
	}
	return splits, nil
}

func (s *source[T]) parts(ctx context.Context, in input, at position, size int64) (parts []format.Part, err error) {
	file := newFile(at, s.charset, storedBytes(ctx, in.store, in.path, at))
	if file.Size() < 0 {
		return []format.Part{{End: -1}}, nil
	}
	// This goroutine is not the engine's, so a panic would end the whole process.
	err = task.Guard(func() (err error) {
		parts, err = s.format.Split(ctx, file, size)
		return err
	})
	if err != nil {
		return nil, file.explain(err)
	}
	return parts, ctx.Err()
}
