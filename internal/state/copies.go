package state

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/hashtable"
)

// A barrier only copies the entries of a plain table, and the file's writer
// encodes them, so that the task's pause is short. A copy is
//
//	space (8), key's length (4), value's length (4), value's memory, key in table form
//
// padded to keep the next value aligned.
const (
	copyHeadSize = 16
	// deleted stands for the length of a deletion's value.
	deleted = 1<<32 - 1
)

// isPlain reports whether values hold no pointers, and encoding them runs no user code.
func isPlain(values *codec.Untyped) bool {
	return !values.Contents().Pointers && !hasMarshaler(new(values.Schema()))
}

func hasMarshaler(s *codec.Schema) bool {
	return s != nil && (s.Name != "" || hasMarshaler(s.Elem) || slices.ContainsFunc(s.Fields, func(f codec.Field) bool { return hasMarshaler(f.Type) }))
}

func aligned(size int) int { return (size + 7) &^ 7 }

// appendCopies copies entries, or else their deletions, until dst is a full
// block. It returns the ids that are left.
func (t *table) appendCopies(dst []byte, ids []int32, present bool) (copies []byte, rest []int32) {
	valueSize, valueLength := 0, uint32(deleted)
	if present {
		valueSize, valueLength = int(t.values.size), uint32(t.values.size)
	}
	for i, id := range ids {
		if len(dst) >= blockSize {
			return dst, ids[i:]
		}
		key, start := t.index.Key(id), len(dst)
		size := aligned(copyHeadSize + valueSize + len(key))
		dst = slices.Grow(dst, size)[:start+size]
		entry := dst[start:]
		binary.LittleEndian.PutUint64(entry, uint64(t.index.Space(id)))
		binary.LittleEndian.PutUint64(entry[8:], uint64(len(key))|uint64(valueLength)<<32)
		copy(entry[copyHeadSize:], unsafe.Slice((*byte)(t.values.at(id)), valueSize))
		copy(entry[copyHeadSize+valueSize:], key)
	}
	return dst, nil
}

// encodeCopies appends copied entries to a block. Any goroutine may call it.
func (d Declaration) encodeCopies(block, copies []byte) []byte {
	encoder := entryEncoder{d.Key.newForm(), d.Values}
	for len(copies) > 0 {
		var value unsafe.Pointer
		keyStart := copyHeadSize
		if length := binary.LittleEndian.Uint32(copies[12:]); length != deleted {
			value, keyStart = unsafe.Pointer(unsafe.SliceData(copies[keyStart:])), keyStart+int(length)
		}
		keyEnd := keyStart + int(binary.LittleEndian.Uint32(copies[8:]))
		block, _ = encoder.append(block, hashtable.View(copies[keyStart:keyEnd]), int64(binary.LittleEndian.Uint64(copies)), value) // a plain value cannot fail
		copies = copies[aligned(keyEnd):]
	}
	return block
}
