package csv

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

const (
	maxSegmentSize = 4 << 20
	surveyBlock    = 128 << 10
)

// split settles the dialect of file and cuts it into parts that start at rows.
func split(ctx context.Context, file format.File, size int64, s sniffer) ([]format.Part, error) {
	window, err := scan.Open(file, 0, -1)
	if err != nil {
		return nil, err
	}
	defer window.Close()
	d, err := s.settle(file, window)
	if err != nil {
		return nil, err
	}
	starts := []int64{window.Offset()}
	if size > 0 && size < file.Size()-starts[0] && !d.Foreign {
		if s.lines.single {
			starts, err = lineStarts(ctx, file, starts[0], size)
		} else {
			starts, err = rowStarts(ctx, file, d.Separator, starts[0], size)
		}
		if err != nil {
			return nil, err
		}
	}
	return scan.Parts(starts, file.Size(), d.encode()), nil
}

// lineStarts returns first and the starts of later lines, about size bytes apart.
func lineStarts(ctx context.Context, file format.File, first, size int64) ([]int64, error) {
	const peekSize = 4 << 10
	starts := []int64{first}
	for at := first + size - 1; at < file.Size() && ctx.Err() == nil; {
		text, err := scan.Peek(file, at, peekSize)
		if err != nil {
			return nil, err
		}
		end := lineEnd(text, 0)
		if at += int64(end); at+1 >= file.Size() {
			break
		}
		if end < len(text) {
			starts, at = append(starts, at+1), at+size
		}
	}
	return starts, ctx.Err()
}

// rowStarts returns first and the starts of later rows, about size bytes apart.
//
// A line starts either a row or inside quotes. So the segments of a file can be
// surveyed at once, each for both cases, and then chained from the first.
func rowStarts(ctx context.Context, file format.File, s syntax, first, size int64) ([]int64, error) {
	perPart := (size-1)/maxSegmentSize + 1
	step := (size-1)/perPart + 1
	segments := make([]segment, (file.Size()-first-1)/step+1)

	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(segments)) {
		group.Go(func() error {
			buffer := make([]byte, min(step+256, surveyBlock))
			for i := taken.Add(1) - 1; i < int64(len(segments)); i = taken.Add(1) - 1 {
				start := first + i*step
				segments[i] = newSegment(s, start, min(start+step, file.Size()), i == 0)
				if err := segments[i].survey(ctx, file, buffer); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	starts, previous := []int64{first}, first
	inside, due := false, false
	for i, g := range segments {
		due = due || i > 0 && int64(i)%perPart == 0
		t := g.fromRow
		if inside {
			t = g.fromQuotes
		}
		if inside = t.inside; t.firstRow < 0 || t.firstRow >= g.end {
			continue
		}
		if t.firstRow-previous > format.MaxRecordSize {
			break // Readers give up on so long a row, and lose track of its quotes.
		}
		if previous = t.firstRow; due {
			starts, due = append(starts, t.firstRow), false
		}
	}
	return starts, nil
}

// A segment is the lines that start at or after start and before end.
type segment struct {
	syntax     syntax
	start, end int64
	aligned    bool // its first line has been found

	fromRow, fromQuotes track
}

// A track follows a segment under one assumption about how it starts.
type track struct {
	quoting
	firstRow int64 // or -1
}

func newSegment(s syntax, start, end int64, startsRow bool) segment {
	g := segment{syntax: s, start: start, end: end, aligned: startsRow}
	g.fromRow.firstRow, g.fromQuotes = -1, track{quoting{inside: true}, -1}
	if startsRow {
		g.fromRow.firstRow = start
	}
	return g
}

func (g *segment) survey(ctx context.Context, file format.File, buffer []byte) error {
	offset := g.start
	if !g.aligned {
		offset--
	}
	source, err := file.Open(offset)
	if err != nil {
		return err
	}
	defer source.Close()
	for held := 0; offset < file.Size(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		size := int(min(int64(len(buffer)), file.Size()-offset))
		if _, err := io.ReadFull(source, buffer[held:size]); err != nil {
			return scan.ReadFailure(file, err)
		}
		text := scan.View(buffer[:size])
		if offset+int64(size) < file.Size() {
			text = scan.WholeRunes(text)
		}
		if done := g.follow(text, offset); done {
			break
		}
		held = copy(buffer, buffer[len(text):size])
		offset += int64(len(text))
	}
	return nil
}

// follow takes the next piece of the file, and reports whether that ends the segment.
func (g *segment) follow(text string, offset int64) (done bool) {
	last := int(min(max(g.end-1-offset, 0), int64(len(text))))
	pos := 0
	if !g.aligned {
		if pos = lineEnd(text[:last], 0); pos == last {
			return last < len(text)
		}
		pos++
		g.aligned, g.fromRow.firstRow = true, offset+int64(pos)
	}
	if end := lineEnd(text, last); end < len(text) {
		text, done = text[:end+1], true
	}
	converged := g.fromQuotes.firstRow >= 0 && g.fromQuotes.quoting == g.fromRow.quoting
	g.fromRow.advance(g.syntax, text, pos)
	switch t := &g.fromQuotes; {
	case converged:
		t.quoting = g.fromRow.quoting
	case t.firstRow >= 0:
		t.advance(g.syntax, text, pos)
	default:
		if end, _ := t.rowEnd(g.syntax, text, pos); end < len(text) {
			t.firstRow = offset + int64(end) + 1
			t.advance(g.syntax, text, end)
		}
	}
	return done
}
