package scan

import (
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Malformed returns the error for a record whose fault is on the line that holds
// Text[at], which is not before that of the last one. The file is read again to find
// the line only if the error is shown, and then not for later errors.
func (w *Window) Malformed(at, column int, field string, err error) *format.RecordError {
	offset := w.Offset() + int64(at)
	if w.countTo(offset); w.tally == nil {
		w.tally = newTally(w.file, offset)
	}
	t, seen := w.tally, w.tally.seen
	line := func() int64 {
		t.wanted.Store(true)
		before := t.before()
		if before.afterCR && seen.startsWithLF {
			before.ends--
		}
		return 1 + before.ends + seen.ends
	}
	return &format.RecordError{File: w.file.Name(), Line: line, Column: column, Field: field, Err: err}
}

// A tally counts lines as they pass, from some offset on.
type tally struct {
	before func() lineCounter // reads the file up to that offset, once
	seen   lineCounter
	until  int64 // where seen ends, which is within the window's block
	// wanted says that a line has been asked for, or that the file may not be read twice.
	wanted atomic.Bool
}

func newTally(file format.File, from int64) *tally {
	t := &tally{before: sync.OnceValue(func() lineCounter { return countLines(file, from) }), until: from}
	t.wanted.Store(file.Size() < 0)
	return t
}

// countTo brings the tally up to offset, or drops it if no one wants it.
func (w *Window) countTo(offset int64) {
	switch t, blockStart := w.tally, w.read-int64(len(w.block)); {
	case t == nil:
	case !t.wanted.Load():
		w.tally = nil
	case offset > t.until:
		t.seen.add(View(w.block[t.until-blockStart : offset-blockStart]))
		t.until = offset
	}
}

// LineAfter returns the number of the line that follows text, a file's start.
func LineAfter(text string) int64 {
	var counter lineCounter
	counter.add(text)
	return 1 + counter.ends
}

// countLines counts the line ends in the first size bytes of file, or in as many
// as can still be read.
func countLines(file format.File, size int64) lineCounter {
	var counter lineCounter
	if size == 0 {
		return counter
	}
	source, err := file.Open(0)
	if err != nil {
		return counter
	}
	defer source.Close()
	_, _ = io.CopyN(&counter, source, size)
	return counter
}

// A lineCounter counts LF, CRLF and lone CR in text that comes in pieces.
type lineCounter struct {
	ends                           int64
	started, startsWithLF, afterCR bool
}

func (c *lineCounter) add(text string) {
	if text == "" {
		return
	}
	if !c.started {
		c.started, c.startsWithLF = true, text[0] == '\n'
	}
	ends := strings.Count(text, "\n")
	if returns := strings.Count(text, "\r"); returns > 0 {
		ends += returns - strings.Count(text, "\r\n")
	}
	if c.afterCR && text[0] == '\n' {
		ends--
	}
	c.ends += int64(ends)
	c.afterCR = text[len(text)-1] == '\r'
}

func (c *lineCounter) Write(p []byte) (int, error) {
	c.add(View(p))
	return len(p), nil
}
