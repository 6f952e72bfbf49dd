package columnar

import (
	"encoding/binary"
	"errors"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Position is the rest of a part, in a file made of groups of rows.
type Position struct {
	// Group is the current one, and End the first of the next part, or -1.
	Group, End int64
	// Row is how many of the current group's rows have been read.
	Row int64
}

// PositionOf reads a part's State. A part with none is the whole file.
func PositionOf(part format.Part) (Position, error) {
	p := Position{End: -1}
	if len(part.State) == 0 {
		return p, nil
	}
	if _, err := binary.Decode(part.State, binary.LittleEndian, &p); err != nil || p.Group < 0 || p.Row < 0 {
		return p, errors.New("the position in it was noted by another format")
	}
	return p, nil
}

// Part has the position as its State. The offsets serve only progress and locality.
func (p Position) Part(start, end int64) format.Part {
	state := make([]byte, 0, 24)
	for _, n := range [...]int64{p.Group, p.End, p.Row} {
		state = binary.LittleEndian.AppendUint64(state, uint64(n))
	}
	return format.Part{Start: start, End: end, State: state}
}

// Cut makes parts of about size bytes from whole groups, which start at these offsets.
func Cut(starts []int64, fileSize, size int64) (parts []format.Part) {
	var first, start int64
	for i := int64(1); i < int64(len(starts)); i++ {
		if next := starts[i]; next-start >= size && next < fileSize {
			parts = append(parts, Position{Group: first, End: i}.Part(start, next))
			first, start = i, next
		}
	}
	return append(parts, Position{Group: first, End: -1}.Part(start, fileSize))
}
