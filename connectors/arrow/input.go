package arrow

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow/go/v14/arrow"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

const (
	fileMagic = "ARROW1"
	// continuation starts each message of a stream.
	continuation = "\xff\xff\xff\xff"
)

// An input is the batches of a file or a stream.
type input interface {
	Schema() *arrow.Schema
	// starts are the batches' offsets, if they are known.
	starts() []int64
	// batch returns a verified batch that is beyond any asked for before, or io.EOF.
	batch(index int64) (arrow.Record, error)
	Close() error
}

func openInput(file format.File) (_ input, err error) {
	content, err := file.Open(0)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(content)
	head, err := buffered.Peek(len(fileMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case string(head) == fileMagic:
		defer content.Close()
		return openFile(file, buffered)
	case strings.HasPrefix(string(head), continuation):
		var in input
		if in, err = openStream(content, buffered); err == nil {
			return in, nil
		}
	default:
		err = columnar.Damaged(columnar.Refusef("it is neither an Arrow file nor an Arrow stream: it starts with %q", head))
	}
	return nil, errors.Join(err, content.Close())
}
