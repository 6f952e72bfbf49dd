package operators

import (
	"reflect"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

// sorter gives a spill.Sorter a type. It holds records encoded, and gives them back a batch at a time.
type sorter[T any] struct {
	*spill.Sorter
	c     *task.Context
	codec *codec.Codec[T]
	dense bool

	merger *spill.Merger
	// records is the latest batch that read gave. Their keys are in keys, each up to its end.
	records      []T
	keys, values []byte
	ends         []int
}

func newSorter[T any](c *task.Context, values *codec.Codec[T], allowance *memory.Allowance) *sorter[T] {
	s := &sorter[T]{Sorter: c.Task.Disk.NewSorter(c.Task.Context(), allowance), c: c, codec: values, dense: (*codec.Untyped)(values).Dense()}
	c.Defer(s.Close)
	return s
}

func (s *sorter[T]) add(key []byte, record *T) (err error) {
	value := unsafe.Slice((*byte)(unsafe.Pointer(record)), unsafe.Sizeof(*record))
	if !s.dense {
		if s.values, err = s.codec.Append(s.values[:0], record); err != nil {
			return err
		}
		value = s.values
	}
	if size := max(len(key), len(value)); size > records.MaxSize {
		return records.TooLarge(reflect.TypeFor[T](), size)
	}
	return s.Add(key, value)
}

func (s *sorter[T]) addAll(batch []T, order Order[T]) error {
	for i := range batch {
		s.keys = order.appendKey(s.keys[:0], &batch[i])
		if err := s.add(s.keys, &batch[i]); err != nil {
			return err
		}
	}
	return nil
}

// read makes records the next batch, which is empty at the end. Keys are kept only if asked for.
func (s *sorter[T]) read(withKeys bool) (err error) {
	if s.merger == nil {
		if s.merger, err = s.Sorted(); err != nil {
			return err
		}
	}
	n := 0
	s.keys, s.values, s.ends = s.keys[:0], s.values[:0], append(s.ends[:0], 0)
	for limit := s.c.Task.BatchSize; n < limit && len(s.keys)+len(s.values) < task.MaxBatchBytes; n++ {
		key, value, ok := s.merger.Next()
		if !ok {
			break
		}
		if s.values = append(s.values, value...); withKeys {
			s.keys = append(s.keys, key...)
			s.ends = append(s.ends, len(s.keys))
		}
	}
	if err := s.merger.Err(); err != nil {
		return err
	}
	s.records = task.Resize(s.records, n)
	return s.codec.DecodeAll(s.records, s.values)
}

func (s *sorter[T]) keyAt(i int) []byte { return s.keys[s.ends[i]:s.ends[i+1]] }
