package exchange

import (
	"reflect"
	"slices"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/task"
)

// NewEdge returns the code of an edge. Only a hash or custom edge has a Routing.
func NewEdge[T any](records *codec.Codec[T], by *Routing[T]) Edge {
	e := &edge[T]{codec: records, routing: by}
	e.buffers.records = e
	return e
}

type edge[T any] struct {
	codec   *codec.Codec[T]
	routing *Routing[T]
	buffers buffers
}

func (e *edge[T]) newRecords(capacity int) any { return new(memory.Fresh[T](0, capacity)) }

func (e *edge[T]) emptyRecords(records any) {
	typed := records.(*[]T)
	clear(*typed)
	*typed = (*typed)[:0]
}

func (e *edge[T]) appendRecords(dst []byte, records any) ([]byte, error) {
	return e.codec.AppendBatch(dst, *records.(*[]T))
}

func (e *edge[T]) decodeRecords(src []byte, records any) (n int, rest []byte, err error) {
	typed := records.(*[]T)
	*typed, rest, err = e.codec.DecodeBatch(*typed, src)
	return len(*typed), rest, err
}

//go:noinline
func (e *edge[T]) Writer(producer *task.Context, settings Settings, outlets []Outlet) task.Instance {
	w := newWriter(producer, settings, outlets, &e.buffers, settings.encodes(e.codec.Mutable(), e.codec.HasStrings()))
	var route Route[T]
	var sampler *task.KeySampler
	if w.routes() {
		if route = e.routing.New(len(outlets)); e.routing.Spell != nil {
			sampler = producer.Task.NewKeySampler(settings.Edge)
		}
	}
	return task.Instance{Handle: w.handle, Inputs: []any{func(batch task.Batch[T]) error {
		records := batch.Records
		if route != nil {
			route(records, w.consumersOf(len(records)))
		}
		if sampler != nil && sampler.Wanted() {
			sampler.Take(len(records), func(i int) string { return e.routing.Spell(records[i]) })
		}
		size := e.codec.Size(records)
		if err := e.checkSizes(records, size); err != nil {
			return err
		}
		return w.push(len(records), size, batch.Times, func(lane any, picked []int32, from, to int) {
			typed := lane.(*[]T)
			*typed = append(appendPicked(*typed, records, picked), records[from:to]...)
		})
	}}}
}

//go:noinline
func appendPicked[T any](dst, from []T, picked []int32) []T {
	have := len(dst)
	dst = slices.Grow(dst, len(picked))[:have+len(picked)]
	added := dst[have:][:len(picked)]
	for i, place := range picked {
		added[i] = from[place]
	}
	return dst
}

func (e *edge[T]) checkSizes(batch []T, total int) error {
	for i := 0; total > records.MaxSize && i < len(batch); i++ {
		if size := e.codec.Size(batch[i : i+1]); size > records.MaxSize {
			return records.TooLarge(reflect.TypeFor[T](), size)
		}
	}
	return nil
}

func (e *edge[T]) Receiver(consumer *task.Context, settings Settings, input int) Receiver {
	return e.receiver(settings, task.Entry[T](consumer, input))
}

//go:noinline
func (e *edge[T]) receiver(settings Settings, push func(task.Batch[T]) error) Receiver {
	return e.buffers.receiver(settings, func(records any, times []int64, channel int) error {
		return push(task.Batch[T]{Records: *records.(*[]T), Times: times, Split: channel})
	})
}

//go:noinline
func (e *edge[T]) Side(settings Settings, input *Input) any {
	return task.Side[T]{Stored: input, Read: func(share task.Share, consume func(task.Batch[T]) error) error {
		return input.read(share, e.receiver(settings, consume))
	}}
}
