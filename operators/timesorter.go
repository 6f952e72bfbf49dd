package operators

import (
	"bytes"
	"encoding/binary"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/task"
)

const timeSize = 8

// timeSorter keeps a batch subtask's whole input, to give it back key by key in
// time order. Records with no time come first, and equal times keep their order.
type timeSorter[K, T any] struct {
	keyed[K, T]
	sorter *sorter[T]
	bytes  []byte
}

func newTimeSorter[K, T any](c *task.Context, in keyed[K, T]) *timeSorter[K, T] {
	return &timeSorter[K, T]{keyed: in, sorter: newSorter(c, in.flow.Codec(), c.Allowance(1))}
}

func (s *timeSorter[K, T]) add(batch task.Batch[T]) error {
	for i := range batch.Records {
		key, at := s.key(batch.Records[i]), int64(eventtime.None)
		if batch.Times != nil {
			at = batch.Times[i]
		}
		s.bytes = binary.BigEndian.AppendUint64(s.encoding.Append(s.bytes[:0], &key), uint64(at)^1<<63)
		if err := s.sorter.add(s.bytes, &batch.Records[i]); err != nil {
			return err
		}
	}
	return nil
}

// each passes every record to visit, and calls endKey after each key's last.
func (s *timeSorter[K, T]) each(visit func(key K, packed string, at int64, record T, first bool) error, endKey func() error) error {
	var key [1]K
	var packed string
	packer, started := hashtable.NewKeys(s.encoding), false
	for {
		if err := s.sorter.read(true); err != nil || len(s.sorter.records) == 0 {
			if err == nil && started {
				err = endKey()
			}
			return err
		}
		for i, record := range s.sorter.records {
			sortKey := s.sorter.keyAt(i)
			canonical, at := sortKey[:len(sortKey)-timeSize], int64(binary.BigEndian.Uint64(sortKey[len(sortKey)-timeSize:])^1<<63)
			first := !started || !bytes.Equal(canonical, s.bytes)
			if first && started {
				if err := endKey(); err != nil {
					return err
				}
			}
			if first {
				started, key[0], s.bytes = true, s.key(record), append(s.bytes[:0], canonical...)
				packed = packer.Pack(key[:])[0]
			}
			if err := visit(s.key(record), packed, at, record, first); err != nil {
				return err
			}
		}
	}
}
