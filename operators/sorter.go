package operators

import (
	"cmp"
	"slices"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/task"
)

// sorter keeps a batch subtask's whole input, to give it back key by key in
// time order. Records with no time come first, and equal times keep their order.
type sorter[K, T any] struct {
	keyed[K, T]
	packer  *hashtable.Keys[K]
	index   *hashtable.Index
	batches [][]T
	places  []place
	bytes   int
	held    *memory.Reservation

	keys []K
	ids  []int32
}

type place struct {
	time                 int64
	key, batch, position int32
}

func newSorter[K, T any](c *task.Context, in keyed[K, T]) *sorter[K, T] {
	return &sorter[K, T]{
		keyed: in, packer: hashtable.NewKeys(in.encoding), index: hashtable.New(),
		held: c.Reserve("records to be sorted by key and time"),
	}
}

func (s *sorter[K, T]) add(batch task.Batch[T]) error {
	s.keys, s.ids = s.keysOf(batch.Records, s.keys), task.Resize(s.ids, len(batch.Records))
	s.index.Find(s.packer.Pack(s.keys), nil, s.ids)
	for i, id := range s.ids {
		p := place{eventtime.None, id, int32(len(s.batches)), int32(i)}
		if batch.Times != nil {
			p.time = batch.Times[i]
		}
		s.places = append(s.places, p)
	}
	s.batches, s.bytes = append(s.batches, slices.Clone(batch.Records)), s.bytes+s.flow.Codec().Size(batch.Records)
	return s.held.Resize(int64(s.bytes + s.index.Size() + 2*24*len(s.places)))
}

// each passes every record to visit, and calls endKey after each key's last.
func (s *sorter[K, T]) each(visit func(key K, packed string, at int64, record T, first bool) error, endKey func() error) error {
	ends := make([]int, s.index.End()+1)
	for _, p := range s.places {
		ends[p.key+1]++
	}
	for id := range s.index.End() {
		ends[id+1] += ends[id]
	}
	grouped := make([]place, len(s.places))
	for _, p := range s.places {
		grouped[ends[p.key]] = p
		ends[p.key]++
	}
	s.places = nil
	start := 0
	for id := range s.index.End() {
		group := grouped[start:ends[id]]
		slices.SortStableFunc(group, func(a, b place) int { return cmp.Compare(a.time, b.time) })
		for i, p := range group {
			record := s.batches[p.batch][p.position]
			if err := visit(s.key(record), s.index.Key(id), p.time, record, i == 0); err != nil {
				return err
			}
		}
		if err := endKey(); err != nil {
			return err
		}
		start = ends[id]
	}
	return nil
}
