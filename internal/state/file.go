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
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hashtable"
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

// beginBlock starts a block, whose head seal fills in.
func beginBlock(dst []byte, table string) []byte {
	return appendBytes(append(dst[:0], make([]byte, blockHeadSize)...), []byte(table))
}

func seal(block []byte) {
	binary.LittleEndian.PutUint32(block, uint32(len(block)-blockHeadSize))
	binary.LittleEndian.PutUint32(block[4:], crc32.Checksum(block[blockHeadSize:], castagnoli))
}

// appendEncoded appends an entry whose key is canonical and whose value is encoded.
func appendEncoded(block, key []byte, space int64, value []byte) []byte {
	block = appendBytes(binary.LittleEndian.AppendUint16(block, keys.GroupOf(key)), key)
	return appendBytes(append(binary.AppendVarint(block, space), 1), value)
}

// entryEncoder encodes entries as a table holds them. It is for one goroutine.
type entryEncoder struct {
	form   hashtable.Form
	values *codec.Untyped
}

// append appends an entry, or its deletion if value is nil.
func (e entryEncoder) append(block []byte, key string, space int64, value unsafe.Pointer) (_ []byte, err error) {
	start := len(block)
	block = e.form.AppendCanonical(append(block, 0, 0, 0), key)
	keySize := len(block) - start - 3
	block = setLength(block, keySize)
	keyEnd := len(block)
	if block = binary.AppendVarint(block, space); value == nil {
		block = append(block, 0)
	} else {
		valueStart := len(block) + 2
		block, err = e.values.Append(append(block, 1, 0), value)
		block = setLength(block, len(block)-valueStart)
	}
	// Last, because the hash's loads would stall on the stores of the key.
	binary.LittleEndian.PutUint16(block[start:], keys.GroupOf(block[keyEnd-keySize:keyEnd]))
	return block, err
}

// setLength puts the length of dst's last n bytes in place of the byte before them.
func setLength(dst []byte, n int) []byte {
	if n >= 0x80 {
		return setLongLength(dst, n)
	}
	dst[len(dst)-n-1] = byte(n)
	return dst
}

func setLongLength(dst []byte, n int) []byte {
	var length [binary.MaxVarintLen64]byte
	return slices.Replace(dst, len(dst)-n-1, len(dst)-n, binary.AppendUvarint(length[:0], uint64(n))...)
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
		return fmt.Errorf("%s has %d bytes and should have %d", store.URI(name), info.Size, file.Size)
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
		return fmt.Errorf("%s: %w", store.URI(name), err)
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
