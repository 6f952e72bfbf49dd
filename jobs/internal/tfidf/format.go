package tfidf

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/lines"
)

type place struct {
	File string
	Line int64
}

func (p place) String() string { return fmt.Sprintf("%s: line %d", p.File, p.Line) }

type document struct {
	place
	ID, Text string
}

// documentFormat reads documents with their line numbers, which the connectors do not give.
// A part's State is the number of lines before it, and then the State of the format below.
type documentFormat struct {
	input    *Input
	settings *Settings
}

func (documentFormat) Check() error { return nil }

// Split counts the lines of every part but the last.
func (f documentFormat) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	if f.input.layoutOf(file.Name()) == wholeFiles {
		return []format.Part{{End: -1}}, nil
	}
	parts, err := lines.Text().Split(ctx, file, size)
	var before, count int64
	for i := 0; i < len(parts) && err == nil; i++ {
		if i+1 < len(parts) {
			count, err = countLines(ctx, file, parts[i])
		}
		parts[i], before = after(before, parts[i]), before+count
	}
	return parts, err
}

func after(lines int64, part format.Part) format.Part {
	part.State = append(binary.AppendVarint(nil, lines), part.State...)
	return part
}

func countLines(ctx context.Context, file format.File, part format.Part) (count int64, err error) {
	reader, err := lines.Text().Open(file, part)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for batch := make([]string, 256); ctx.Err() == nil; {
		n, err := reader.Read(batch)
		if count += int64(n); isMalformed(err) {
			count++
		} else if err == io.EOF { //nolint:errorlint // a wrapped io.EOF is a failure
			return count, nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, ctx.Err()
}

func isMalformed(err error) bool {
	var malformed *format.RecordError
	return errors.As(err, &malformed)
}

func (f documentFormat) Open(file format.File, part format.Part) (_ format.Reader[document], err error) {
	line, width := binary.Varint(part.State)
	part.State = part.State[width:]
	r := &documentReader{documentFormat: f, layout: f.input.layoutOf(file.Name()), at: place{file.Name(), line}, mayWait: file.Size() < 0}
	if path.Clean(file.Name()) != path.Clean(f.input.Name()) {
		r.idPrefix = file.Name() + ":"
	}
	below := lines.Text()
	if r.layout == wholeFiles {
		below = lines.Separated("\x00") // No text has one, so the file is one record.
	}
	r.Reader, err = below.Open(file, part)
	return r, err
}

type documentReader struct {
	documentFormat
	format.Reader[string]
	layout   layout
	at       place  // of the last line read
	idPrefix string // tells a line from those of the input's other files
	mayWait  bool
}

// Read takes one line at a time, so that it can stop right behind a malformed one.
func (r *documentReader) Read(dst []document) (n int, err error) {
	line := make([]string, 1)
	for bytes := 0; err == nil && n < len(dst) && (n == 0 || bytes < 1<<20 && !r.mayWait); {
		var read int
		if read, err = r.Reader.Read(line); read > 0 || isMalformed(err) {
			r.at.Line++
		}
		if read == 0 || strings.TrimSpace(line[0]) == "" && r.layout != wholeFiles {
			continue
		}
		var fault *format.RecordError
		if dst[n], fault = r.decode(line[0]); fault != nil {
			at := r.at
			fault.File, fault.Line, fault.Column, fault.Data = at.File, func() int64 { return at.Line }, max(fault.Column, 1), []byte(line[0])
			return n, fault
		}
		n, bytes = n+1, bytes+len(line[0])
	}
	return n, err
}

func (r *documentReader) Rest() format.Part { return after(r.at.Line, r.Reader.Rest()) }
