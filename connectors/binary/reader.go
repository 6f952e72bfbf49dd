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

type reader[T any] struct {
	file   format.File
	source io.ReadCloser
	rest   format.Part
	begun  []byte // what has arrived of the next record
}

func (r *reader[T]) Read(dst []T) (int, error) {
	size := sizeOf[T]()
	wanted := min(int64(len(dst)), max(batchBytes/size, 1))
	if r.rest.End >= 0 {
		if r.rest.Start >= r.rest.End {
			return 0, io.EOF
		}
		wanted = min(wanted, (r.rest.End-r.rest.Start+size-1)/size)
	}
	room := bytesOf(dst[:wanted])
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
		err = cmp.Or(checkLength(r.file, r.rest.Start+int64(len(r.begun)), size), io.EOF)
	}
	return int(records), err
}

func (r *reader[T]) Rest() format.Part { return r.rest }

func (r *reader[T]) Close() error { return r.source.Close() }
