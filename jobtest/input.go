package jobtest

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Input is a source that the test feeds. Like a partition of a log, it keeps its
// records in order and can be read again from a checkpoint.
type Input[T any] struct {
	job    *Job
	name   string
	log    *log
	timeOf func(T) time.Time

	mu    sync.Mutex
	items []item[T]
}

// item is a record, or else a watermark.
type item[T any] struct {
	Record      T
	Millis      int64
	IsWatermark bool
}

// NewInput returns an input without event time. The job may assign that itself,
// and its watermarks then follow the records as they do in production.
func NewInput[T any](job *Job) *Input[T] { return NewTimedInput[T](job, nil) }

// NewTimedInput returns an input whose records have event time, and whose
// watermark moves only when the test calls Watermark.
func NewTimedInput[T any](job *Job, timeOf func(T) time.Time) *Input[T] {
	name := fmt.Sprintf("input-%d", len(job.inputs)+1)
	return &Input[T]{job: job, name: name, log: job.newLog(), timeOf: timeOf}
}

// Send gives the job some records, and returns when it has processed them.
func (in *Input[T]) Send(records ...T) {
	in.job.t.Helper()
	items := make([]item[T], len(records))
	for i, record := range records {
		if items[i].Record = record; in.timeOf != nil {
			items[i].Millis = in.timeOf(record).UnixMilli()
		}
	}
	in.feed(items...)
}

// Watermark promises that no more records at or before a time will come, and
// returns when the windows and timers that this makes due have fired.
func (in *Input[T]) Watermark(at time.Time) {
	in.job.t.Helper()
	if in.timeOf == nil {
		in.job.t.Fatal("jobtest: only an input from NewTimedInput takes watermarks")
	}
	in.feed(item[T]{Millis: at.UnixMilli(), IsWatermark: true})
}

func (in *Input[T]) feed(items ...item[T]) {
	in.job.t.Helper()
	in.mu.Lock()
	in.items = append(in.items, items...)
	next := step{in.log, len(in.items)}
	in.mu.Unlock()
	in.job.steps = append(in.job.steps, next)
	in.job.take(next)
}

func (in *Input[T]) fed() []item[T] {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.items
}

// Stream adds the input to the job being built.
func (in *Input[T]) Stream(env *dataflow.Env) dataflow.DataStream[T] {
	build.CodecOf[T]((*build.Env)(env), "records of type") // so that a refusal names T, and not item[T]
	items := dataflow.ReadStream(env, source[T]{in}, dataflow.Name(in.name), dataflow.ID(in.name), dataflow.Parallelism(1))
	traits := graph.PerRecord
	if in.timeOf != nil {
		traits = graph.AssignsTime
	}
	open := func(c *task.Context, out *task.Output[T]) (task.Operator[item[T]], error) {
		return in.unpack(c, out), nil
	}
	_, records := build.Step(build.Flow[item[T]](items), build.Config{Name: in.name + " records"}, traits, open)
	return dataflow.DataStream[T](records)
}

// unpack is the operator that turns items into records and real watermarks.
func (in *Input[T]) unpack(c *task.Context, out *task.Output[T]) task.Operator[item[T]] {
	records := task.NewEmitter(out)
	push := func(batch task.Batch[item[T]]) error {
		records.From(batch.Split)
		for _, next := range batch.Records {
			if next.IsWatermark {
				task.Must(records.Flush())
				task.Must(c.Forward(task.Event{Kind: task.Watermark, Value: next.Millis}))
				continue
			}
			if in.timeOf != nil {
				records.At(next.Millis)
			}
			records.Emit(next.Record)
		}
		return records.Flush()
	}
	handle := func(event task.Event) error {
		if in.timeOf != nil && event.Kind >= task.SplitAdded {
			return nil
		}
		return c.Forward(event)
	}
	return task.Operator[item[T]]{Push: push, Handle: handle}
}

// source has one live split, and a position counts its items.
type source[T any] struct{ *Input[T] }

func (s source[T]) Splits(*dataflow.Coordinator) ([]dataflow.Split[int], error) {
	return []dataflow.Split[int]{{ID: s.name, Live: true}}, nil
}

func (s source[T]) Open(subtask *dataflow.Subtask, at int) (dataflow.Reader[item[T], int], error) {
	copier, err := codec.For[item[T]]()
	earlier := slices.DeleteFunc(slices.Clone(s.fed()[:at]), func(i item[T]) bool { return !i.IsWatermark })
	return &reader[T]{s.Input, subtask, copier, at, earlier}, err
}

type reader[T any] struct {
	*Input[T]
	subtask *dataflow.Subtask
	copier  *codec.Codec[item[T]]
	at      int
	// earlier are the watermarks from before a restore, which still hold.
	earlier []item[T]
}

func (r *reader[T]) Read(dst []item[T]) (int, error) {
	if n := copy(dst, r.earlier); n > 0 {
		r.earlier = r.earlier[n:]
		return n, nil
	}
	upTo, err := r.log.await(r.subtask.Context(), r.at)
	if err != nil {
		return 0, err
	}
	next := r.fed()[r.at:min(upTo, r.at+len(dst))]
	r.at += len(next)
	// The job may change its records, and they may be needed again.
	return len(next), r.copier.Clone(dst[:len(next)], next)
}

func (r *reader[T]) Position() int { return r.at }

func (r *reader[T]) Close() error { return nil }
