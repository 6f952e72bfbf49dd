package spill

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"github.com/minio/minlz"
)

// A block on disk is the CRC-32C of the rest (4), whether it is compressed (1), and its bytes.
const (
	headSize = 5
	// Compressing costs more time than it saves unless a block halves. After one
	// that has not, so many are stored without trying.
	incompressibleRun = 31
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// File is a sequence of blocks. One goroutine at a time appends, and any may
// read a block whose Extent it has.
type File struct {
	disk    *Disk
	file    *os.File
	size    int64
	untried int
	stored  []byte
}

// Extent is where a block is in its File.
type Extent struct {
	offset int64
	length int
}

// NewFile returns a File, which takes nothing until it is appended to.
func (d *Disk) NewFile() *File { return &File{disk: d} }

// Append writes a block.
func (f *File) Append(block []byte) (at Extent, err error) {
	stored := f.pack(block)
	if f.file == nil {
		f.file, err = f.disk.create()
	}
	if err == nil {
		_, err = f.file.WriteAt(stored, f.size)
	}
	if err != nil {
		return at, f.disk.refused(len(stored), err)
	}
	at = Extent{f.size, len(stored)}
	f.size += int64(len(stored))
	f.disk.held.Add(int64(len(stored)))
	f.disk.unreported.Add(int64(len(stored)))
	return at, nil
}

func (f *File) pack(block []byte) []byte {
	f.stored = slices.Grow(f.stored[:0], headSize+max(len(block), minlz.MaxEncodedLen(len(block))))
	stored, compressed := f.stored[:headSize], false
	if f.untried--; f.untried < 0 {
		// It gives nothing for a block that does not shrink, or is above its limit of 8 MiB.
		length := len(minlz.TryEncode(stored[headSize:cap(stored)], block, minlz.LevelSuperFast))
		if compressed = length > 0; compressed {
			stored = stored[:headSize+length]
		}
		if !compressed || length > len(block)/2 {
			f.untried = incompressibleRun
		}
	}
	if stored[4] = 1; !compressed {
		stored[4], stored = 0, append(stored, block...)
	}
	binary.LittleEndian.PutUint32(stored, crc32.Checksum(stored[4:], castagnoli))
	return stored
}

// Rest frees what only appending needs. The next Append takes it again.
func (f *File) Rest() { f.stored = nil }

// Buffer is the memory that a reader reads blocks into. The zero Buffer is ready.
type Buffer struct{ stored, plain []byte }

// Trade gives the Buffer a block that was read some other way, for the memory of its last.
func (b *Buffer) Trade(block []byte) (spare []byte) {
	spare, b.stored = b.stored, block
	return spare
}

// Read returns a block, which is good until the Buffer is next used.
func (f *File) Read(at Extent, into *Buffer) (block []byte, err error) {
	into.stored = slices.Grow(into.stored[:0], at.length)[:at.length]
	_, err = f.file.ReadAt(into.stored, at.offset)
	switch block = into.stored[headSize:]; {
	case err != nil:
	case crc32.Checksum(into.stored[4:], castagnoli) != binary.LittleEndian.Uint32(into.stored):
		err = errors.New("a block does not match its checksum, so the disk may be failing")
	case into.stored[4] == 1:
		length, _ := minlz.DecodedLen(block) // Decode reports the same error
		into.plain, err = minlz.Decode(slices.Grow(into.plain[:0], length)[:length], block)
		block = into.plain
	}
	if err != nil {
		return nil, fmt.Errorf("reading back what was spilled to %s: %w", f.disk.parent, err)
	}
	return block, nil
}

// Close frees the file's space. Closing it again does nothing.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close() // nothing in it is wanted
		f.disk.held.Add(-f.size)
	}
	*f = File{disk: f.disk}
}
