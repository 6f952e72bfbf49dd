package scan

import (
	"io"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Malformed returns the error for a record whose fault is on the line that holds
// Text[at]. The line is counted only if the error is shown.
func (w *Window) Malformed(at, column int, field string, err error) *format.RecordError {
	// A file of unknown size may be a pipe, which cannot be read again, so its
	// lines were counted as they passed.
	file, reread, seen, recent := w.file, w.Offset()+int64(at), lineCounter{}, ""
	if file.Size() < 0 {
		reread, seen = w.start, w.passed
		recent = View(w.block[:len(w.block)-len(w.Text)+at])
	}
	line := sync.OnceValue(func() int64 {
		before := countLines(file, reread)
		seen.add(recent)
		if before.afterCR && seen.startsWithLF {
			seen.ends--
		}
		return 1 + before.ends + seen.ends
	})
	return &format.RecordError{File: file.Name(), Line: line, Column: column, Field: field, Err: err}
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
