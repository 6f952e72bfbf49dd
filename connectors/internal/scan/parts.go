package scan

import (
	"errors"
	"fmt"
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Parts returns the parts that begin at starts, the last of them ending at end.
func Parts(starts []int64, end int64, state []byte) []format.Part {
	parts := make([]format.Part, len(starts))
	for i := len(starts) - 1; i >= 0; i-- {
		parts[i] = format.Part{Start: starts[i], End: end, State: state}
		end = starts[i]
	}
	return parts
}

// Rest returns what is left of part for a reader that has come to offset.
func Rest(part format.Part, offset int64, state []byte) format.Part {
	if part.End >= 0 {
		offset = min(offset, part.End)
	}
	return format.Part{Start: offset, End: part.End, State: state}
}

// Peek returns size bytes of file from offset, or fewer at its end.
func Peek(file format.File, offset int64, size int) (string, error) {
	source, err := file.Open(offset)
	if err != nil {
		return "", err
	}
	defer source.Close()
	buffer := make([]byte, min(int64(size), max(file.Size()-offset, 0)))
	if _, err := io.ReadFull(source, buffer); err != nil {
		return "", ReadFailure(file, err)
	}
	return View(buffer), nil
}

// ReadFailure explains an error from reading bytes that file was known to have.
func ReadFailure(file format.File, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the file has shrunk since it was listed", file.Name())
	}
	return err
}
