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
	// bundled is set if each entry is a bundle, and not one record.
	bundled bool

	merger *spill.Merger
	// records is the latest batch that read gave. Its entries' keys are in keys, each up to
	// its end, and entry i has the records from firsts[i] until firsts[i+1].
	records      []T
	keys, values []byte
	ends, firsts []int
}

func newSorter[T any](c *task.Context, values *codec.Codec[T], allowance *memory.Allowance) *sorter[T] {
	s := &sorter[T]{Sorter: c.Task.Disk.NewSorter(c.Task.Context(), allowance), c: c, codec: values, dense: (*codec.Untyped)(values).Dense()}
	c.Defer(s.Close)
	return s
}

func (s *sorter[T]) add(key []byte, record *T) (err error) {
	value := unsafe.Slice((*byte)(unsafe.Pointer(record)), unsafe.Sizeof(*record))
	switch {
	case !s.dense:
		if s.values, err = s.codec.Append(s.values[:0], record); err != nil {
			return err
		}
	case s.bundled:
		s.values = append(s.values[:0], value...)
	default:
		return s.addEntry(key, value, len(value))
	}
	size := len(s.values)
	if s.bundled {
		s.values = append(s.values, 1)
	}
	return s.addEntry(key, s.values, size)
}

// addEntry is Add for an entry whose largest record has a size.
func (s *sorter[T]) addEntry(key, value []byte, largest int) error {
	if size := max(len(key), largest); size > records.MaxSize {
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
	s.keys, s.values, s.ends, s.firsts = s.keys[:0], s.values[:0], append(s.ends[:0], 0), append(s.firsts[:0], 0)
	for limit := s.c.Task.BatchSize; n < limit && len(s.keys)+len(s.values) < task.MaxBatchBytes; {
		key, value, ok := s.merger.Next()
		if !ok {
			break
		}
		count := 1
		if last := len(value) - 1; s.bundled {
			value, count = value[:last], int(value[last])
		}
		if s.values, n = append(s.values, value...), n+count; withKeys {
			s.keys = append(s.keys, key...)
			s.ends, s.firsts = append(s.ends, len(s.keys)), append(s.firsts, n)
		}
	}
	if err := s.merger.Err(); err != nil {
		return err
	}
	s.records = task.Resize(s.records, n)
	return s.codec.DecodeAll(s.records, s.values)
}

func (s *sorter[T]) entries() int { return max(0, len(s.firsts)-1) }

func (s *sorter[T]) keyAt(i int) []byte { return s.keys[s.ends[i]:s.ends[i+1]] }
