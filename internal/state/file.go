package state

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/storage"
)

// A state file is its header and then blocks. Numbers are little-endian, and a
// later entry overrides an earlier one.
//
//	block  length (4), CRC-32C of the rest (4), table name (bytes), entries
//	entry  key group (2), canonical key (bytes), space (varint),
//	       0 for a deletion or 1 and the encoded value (bytes)
//	bytes  a length (uvarint) and so many bytes
const (
	fileHeader    = "sluice-state 1\n"
	blockHeadSize = 8
	blockSize     = 128 << 10
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("its content is damaged")
)

type entry struct {
	group uint16
	key   []byte
	space int64
	// value is nil for a deletion.
	value []byte
}

// blockBuilder gathers one table's entries into blocks.
type blockBuilder struct {
	block []byte
	table string
	emit  func(block []byte)
	// spare has blocks that have been written. Fresh memory would lengthen a barrier's pause.
	spare chan []byte
}

func (b *blockBuilder) add(table string, key []byte, space int64, value []byte, present bool) {
	if table != b.table || len(b.block) >= blockSize {
		b.flush()
	}
	if b.block == nil {
		select {
		case b.block = <-b.spare:
		default:
		}
		b.block, b.table = appendBytes(append(b.block[:0], make([]byte, blockHeadSize)...), []byte(table)), table
	}
	block := binary.LittleEndian.AppendUint16(b.block, keys.GroupOf(key))
	block = binary.AppendVarint(appendBytes(block, key), space)
	if present {
		block = appendBytes(append(block, 1), value)
	} else {
		block = append(block, 0)
	}
	b.block = block
}

func (b *blockBuilder) flush() {
	if block := b.block; block != nil {
		binary.LittleEndian.PutUint32(block, uint32(len(block)-blockHeadSize))
		binary.LittleEndian.PutUint32(block[4:], crc32.Checksum(block[blockHeadSize:], castagnoli))
		b.block = nil
		b.emit(block)
	}
}

func appendBytes(dst, bytes []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(bytes))), bytes...)
}

func cutBytes(src []byte) (bytes, rest []byte, ok bool) {
	length, n := binary.Uvarint(src)
	if n <= 0 || length > uint64(len(src)-n) {
		return nil, nil, false
	}
	return src[n:][:length], src[n:][length:], true
}

func eachEntry(entries []byte, visit func(entry) error) error {
	for len(entries) > 2 {
		e := entry{group: binary.LittleEndian.Uint16(entries)}
		var ok bool
		var n int
		e.key, entries, ok = cutBytes(entries[2:])
		if e.space, n = binary.Varint(entries); !ok || n <= 0 || n == len(entries) {
			return errDamaged
		}
		present := entries[n] == 1
		if entries = entries[n+1:]; present {
			if e.value, entries, ok = cutBytes(entries); !ok {
				return errDamaged
			}
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	if len(entries) > 0 {
		return errDamaged
	}
	return nil
}

// Verify reads a state file through and checks it against what its checkpoint says.
func Verify(ctx context.Context, folder string, file control.StateFile) error {
	return readFile(ctx, folder, file, func(string, []byte) error { return nil })
}

// readFile passes each block to visit, once that block's checksum has matched.
func readFile(ctx context.Context, folder string, file control.StateFile, visit func(table string, entries []byte) error) error {
	store, root, err := storage.For(ctx, folder)
	if err != nil {
		return err
	}
	name := path.Join(root, file.Name)
	if info, err := store.Stat(ctx, name); err != nil {
		return err
	} else if info.Size != file.Size {
		return fmt.Errorf("%s has %d bytes and should have %d", name, info.Size, file.Size)
	}
	r, err := store.Open(ctx, name, 0)
	if err != nil {
		return err
	}
	defer r.Close()
	sum := crc32.New(castagnoli)
	if err = readBlocks(ctx, bufio.NewReader(io.TeeReader(r, sum)), file.Size, visit); err == nil && sum.Sum32() != file.Checksum {
		err = errDamaged
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readBlocks(ctx context.Context, r io.Reader, size int64, visit func(table string, entries []byte) error) error {
	var buffer []byte
	next := func(n int64) ([]byte, error) {
		if size -= n; size < 0 {
			return nil, errDamaged
		}
		buffer = slices.Grow(buffer[:0], int(n))[:n]
		_, err := io.ReadFull(r, buffer)
		return buffer, err
	}
	if header, err := next(int64(len(fileHeader))); err != nil {
		return err
	} else if string(header) != fileHeader {
		return fmt.Errorf("it starts with %q, and this version of Sluice reads %q", header, fileHeader)
	}
	for size > 0 && ctx.Err() == nil {
		head, err := next(blockHeadSize)
		if err != nil {
			return err
		}
		checksum := binary.LittleEndian.Uint32(head[4:])
		block, err := next(int64(binary.LittleEndian.Uint32(head)))
		if err != nil {
			return err
		}
		table, entries, ok := cutBytes(block)
		if !ok || crc32.Checksum(block, castagnoli) != checksum {
			return errDamaged
		}
		if err := visit(string(table), entries); err != nil {
			return err
		}
	}
	return ctx.Err()
}
