package binary

import (
	"cmp"
	"errors"
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

// batchBytes is the most that one Read takes in, unless a record is larger.
const batchBytes = 1 << 20

type reader struct {
	file   format.File
	source io.ReadCloser
	size   int64 // of a record
	rest   format.Part
	begun  []byte // what has arrived of the next record
}

func open(file format.File, part format.Part, size int64) (*reader, error) {
	source, err := file.Open(part.Start)
	return &reader{file: file, source: source, size: size, rest: part}, err
}

type typedReader[T any] struct{ *reader }

func (r typedReader[T]) Read(dst []T) (int, error) { return r.read(bytesOf(dst[:r.wanted(len(dst))])) }

// wanted is how many records to read next.
func (r *reader) wanted(most int) int64 {
	wanted := min(int64(most), max(batchBytes/r.size, 1))
	if r.rest.End >= 0 {
		wanted = min(wanted, max(r.rest.End-r.rest.Start+r.size-1, 0)/r.size)
	}
	return wanted
}

// read returns how many whole records it has put in room.
func (r *reader) read(room []byte) (int, error) {
	if r.rest.End >= 0 && r.rest.Start >= r.rest.End {
		return 0, io.EOF
	}
	size := r.size
	filled := int64(copy(room, r.begun))
	var err error
	for filled < min(size, int64(len(room))) && err == nil {
		var n int
		n, err = r.source.Read(room[filled:])
		filled += int64(n)
	}
	records := filled / size
	r.begun = append(r.begun[:0], room[records*size:filled]...)
	r.rest.Start += records * size
	switch {
	case !errors.Is(err, io.EOF):
	case r.rest.Start < r.rest.End:
		err = scan.ReadFailure(r.file, err)
	default:
		err = cmp.Or(checkLength(r.file.Name(), r.rest.Start+int64(len(r.begun)), size), io.EOF)
	}
	return int(records), err
}

func (r *reader) Rest() format.Part { return r.rest }

func (r *reader) Close() error { return r.source.Close() }
