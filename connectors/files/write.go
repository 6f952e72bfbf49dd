package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
)

// Write puts the records of flow in part files in the folder dir, exactly once.
// They appear when the job has succeeded or, in a streaming job, as checkpoints
// complete. When the input has ended, an empty file _SUCCESS marks the output
// complete. A folder that already holds output is refused without [Overwrite],
// [Append] or [ReplaceBuckets].
//
// If dir is "" or "-", Write prints to standard output, under one header: a
// streaming job as records arrive, a batch job once it has succeeded.
//
// Write takes those, [RollSize], [RollAge], [Bucket], [Compress], [Flags] and
// the options of any operator.
func Write[E dataflow.Extent, T any](flow dataflow.Flow[E, T], dir string, f format.Output[T], options ...dataflow.Option) {
	env := flow.Env()
	out, options, err := newOutput(f, options)
	if err == nil && dir != "" {
		err = storage.Check(dir)
	}
	switch {
	case err != nil:
		env.Fail(err)
	case dir != "" && dir != "-":
		dataflow.WriteCommitted[E, T, piece](flow, newSink(jobOf(env), dir, out), withName("Write files", options)...)
	case out.bucket != nil:
		env.Fail(errors.New("files.Bucket needs an output folder, not standard output"))
	case out.method != nil:
		env.Fail(dataflow.Usagef("only part files are compressed: name an output folder, or pipe standard output through %s", out.method.name))
	default:
		printFlow(flow, out, withName("Print", options))
	}
}

// output is how records are to be written.
type output[T any] struct {
	writeConfig
	manner manner
	format format.Output[T]
	bucket func(T) string
	method *method // nil for no compression
	// empty is a file with no records.
	empty []byte
	// hasFooter says that closing a file may add to it. If not, empty is the header
	// that every file starts with, and a file is valid after each batch.
	hasFooter bool

	warnedOfTiny sync.Once
}

func newOutput[T any](f format.Output[T], options []dataflow.Option) (*output[T], []dataflow.Option, error) {
	out := &output[T]{format: f}
	var flags flagConfig
	var bucket bucketConfig
	options = dataflow.ApplyOptions(&flags, options)
	options = dataflow.ApplyOptions(&bucket, options)
	options = dataflow.ApplyOptions(&out.writeConfig, options)
	for m := overwriting; m <= replacingBuckets; m++ {
		if !out.manners[m] && !flags.manners[m] {
			continue
		} else if out.manner == overwriting {
			return nil, nil, dataflow.Usagef("--overwrite cannot go with --append or --replace-buckets")
		}
		out.manner = m
	}
	var known bool
	out.method, known = methodNamed(cmp.Or(string(flags.compression), out.compression, "none"))
	if err := f.Check(); err != nil {
		return nil, nil, err
	}
	var fits bool
	out.bucket, fits = bucket.bucket.(func(T) string)
	switch extension := f.Extension(); {
	case bucket.bucket != nil && !fits:
		return nil, nil, fmt.Errorf("files.Bucket was given a %T where a %T is needed", bucket.bucket, out.bucket)
	case !known:
		return nil, nil, fmt.Errorf("files.Compress(%q): expected gzip, zstd or none", out.compression)
	case out.rollSize < 0 || out.rollAge < 0:
		return nil, nil, errors.New("files.RollSize and files.RollAge cannot be negative")
	case extension != "" && extension[0] != '.' || strings.Contains(extension, "/"):
		return nil, nil, fmt.Errorf("the format's extension %q must start with a dot and hold no slash", extension)
	}
	return out, options, out.learnLayout()
}

func (o *output[T]) learnLayout() error {
	var file bytes.Buffer
	w, err := o.format.Create(&file)
	if err != nil {
		return err
	}
	err = w.Write(nil)
	header := file.Len()
	err = errors.Join(err, w.Close())
	o.empty, o.hasFooter = file.Bytes(), file.Len() > header
	if o.hasFooter {
		o.rollAge = 0
	}
	if err != nil || o.method == nil {
		return err
	}
	if _, binary := o.format.(format.Binary); binary && o.hasFooter {
		return dataflow.Usagef("%s files are read from their end, so they cannot be compressed as a whole with %s", o.format.Extension(), o.method.name)
	}
	o.empty, err = o.method.compress(o.empty)
	return err
}

func (o *output[T]) extension() string {
	if o.method == nil {
		return o.format.Extension()
	}
	return o.format.Extension() + o.method.extensions[0]
}

// sink is the [dataflow.CommittingSink] of a folder.
type sink[T any] struct {
	*output[T]
	folder *folder
}

func newSink[T any](j *job, dir string, out *output[T]) sink[T] {
	f := &folder{
		job:       j,
		name:      dir,
		manner:    out.manner,
		bucketed:  out.bucket != nil,
		extension: out.extension(),
		empty:     out.empty,
	}
	j.outputs = append(j.outputs, f)
	return sink[T]{out, f}
}

var _ dataflow.SpanningWriter = (*writer[int])(nil)

func runOf(c *dataflow.Coordinator) run { return run{c.Run(), c.Resumed(), c.Lineage()} }

func (s sink[T]) Begin(c *dataflow.Coordinator) error {
	if s.manner == replacingBuckets && c.Streaming() {
		return dataflow.Usagef("--replace-buckets needs a batch job, since a stream is never done with a bucket: give bounded input, or --append")
	}
	return s.folder.begin(c.Context(), runOf(c))
}

func (s sink[T]) Open(subtask *dataflow.Subtask) (dataflow.PreparingWriter[T, piece], error) {
	w, err := s.newWriter(subtask.Context(), subtask.Run(), subtask.Index())
	if err == nil && s.hasFooter && (s.rollSize == 0 || s.rollSize >= tinySize) {
		w.tiny = tinyWatch{logger: subtask.Logger(), once: &s.warnedOfTiny}
	}
	return w, err
}

func (s sink[T]) Commit(c *dataflow.Coordinator, commit dataflow.Commit[piece]) error {
	return s.folder.commit(c.Context(), runOf(c), commit)
}

func (s sink[T]) Abort(c *dataflow.Coordinator) error { return s.folder.abort(c.Context(), runOf(c)) }
