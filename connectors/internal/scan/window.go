// Package scan holds what the text formats share: reading a file in blocks that
// records are cut from without a copy, checking its encoding, and finding line
// numbers for errors.
package scan

import (
	"errors"
	"io"
	"strings"
	"unsafe"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/internal/memory"
)

const (
	blockSize = 128 << 10
	// overrun is read beyond a part's end, to finish its last record.
	overrun = 1 << 10
)

// A Window moves forward over a file. Until Recycle is called, bytes that it has
// shown are never overwritten, so substrings of Text stay valid for good.
type Window struct {
	// Text is what has been read and not yet consumed. Consume by reslicing it.
	Text string
	// EOF reports that nothing follows Text.
	EOF bool
	// Foreign marks a file that is not UTF-8, even where its bytes would pass.
	Foreign bool

	file   format.File
	source io.ReadCloser
	err    error // held back until the bytes that came with it have been shown
	block  []byte
	read   int64 // the offset behind Text
	wanted int64 // about where the caller will stop; negative if unknown

	recycle bool
	spare   []byte // a block that nothing refers to but Text

	checked      int64  // bytes before this have been validated
	suspectUntil int64  // bytes before this may be invalid
	tally        *tally // nil while lines are not being counted
}

// Open returns an empty window at start. The caller expects to stop near end,
// which only sizes the blocks; -1 means at the end of the file.
func Open(file format.File, start, end int64) (*Window, error) {
	source, err := file.Open(start)
	if err != nil {
		return nil, err
	}
	if size := file.Size(); end < 0 || 0 <= size && size < end {
		end = size
	}
	w := &Window{file: file, source: source, read: start, wanted: end}
	if file.Size() < 0 {
		w.tally = newTally(file, start)
	}
	return w, nil
}

// Offset is the position of Text in the file.
func (w *Window) Offset() int64 { return w.read - int64(len(w.Text)) }

// Before returns how many bytes of Text lie before end, where -1 is no limit.
func (w *Window) Before(end int64) int {
	if end < 0 || end >= w.read {
		return len(w.Text)
	}
	return int(max(end-w.Offset(), 0))
}

// Fill lengthens Text by what one read brings, or sets EOF. Callers give up on
// a record once Text is longer than format.MaxRecordSize.
func (w *Window) Fill() error {
	for w.err == nil {
		if len(w.block) == cap(w.block) {
			w.renewBlock()
		}
		var n int
		n, w.err = w.source.Read(w.block[len(w.block):cap(w.block)])
		if n > 0 {
			w.block = w.block[:len(w.block)+n]
			w.Text = View(w.block[len(w.block)-n-len(w.Text):])
			w.read += int64(n)
			w.EOF = errors.Is(w.err, io.EOF)
			return nil
		}
	}
	if errors.Is(w.err, io.EOF) {
		w.EOF = true
		return nil
	}
	return w.err
}

// renewBlock moves Text to a new block with room behind it. The room grows with
// Text, so that a long record is copied only a few times.
func (w *Window) renewBlock() {
	w.countTo(w.Offset())
	size := blockSize
	switch {
	case w.wanted >= 0:
		size = int(min(max(w.wanted-w.read, 0)+overrun, blockSize))
	case w.block == nil:
		size = blockSize / 2
	}
	size = max(size, 3*len(w.Text), len(w.Text)+overrun)
	if size > format.MaxRecordSize/2 {
		size = max(format.MaxRecordSize, len(w.Text)) + blockSize
	}
	room := w.spare
	if cap(room) < size || cap(room) > 2*blockSize {
		room = uncleared(size)
	}
	room = append(room[:0], w.Text...)
	if w.block = room; w.recycle {
		w.spare = w.block
	}
	w.Text = View(w.block)
}

// Recycle promises that nothing cut from later blocks is kept beyond the next
// Fill, so that one block, which stays in the processor's cache, can serve for
// all.
func (w *Window) Recycle() { w.recycle = true }

// uncleared returns room for size bytes that has not been zeroed first, which
// only a strings.Builder can give.
func uncleared(size int) []byte {
	var room strings.Builder
	room.Grow(size)
	room.WriteByte(0)
	start := unsafe.StringData(room.String())
	memory.NoteFresh(unsafe.Pointer(start), uintptr(size))
	return unsafe.Slice(start, size)[:0]
}

// Close closes the file.
func (w *Window) Close() error { return w.source.Close() }

// View returns b as a string that shares its memory.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
