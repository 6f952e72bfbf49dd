package lines

import (
	"context"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

// Parsed reads the lines of [Text] as records of your own. Parse may pass over a line by
// returning false. Its error makes the line malformed, and is shown with the file and line.
// It is called from many goroutines at once.
func Parsed[T any](parse func(line string) (record T, keep bool, err error)) format.Input[T] {
	return parser[T](parse)
}

type parser[T any] func(string) (T, bool, error)

func (parse parser[T]) decode(line string, record *T) (keep bool, _ *scan.Fault) {
	var err error
	if *record, keep, err = parse(line); err != nil {
		return false, &scan.Fault{Err: err}
	}
	return keep, nil
}

func (parser[T]) Check() error { return nil }

func (parser[T]) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	return scan.LineEnds.Split(ctx, file, size)
}

func (parse parser[T]) Open(file format.File, part format.Part) (format.Reader[T], error) {
	return scan.OpenLines(scan.LineEnds, file, part, parse.decode)
}

func (parse parser[T]) NewDecoder() func([]T, []byte) ([]T, error) {
	return scan.NewLineDecoder(scan.LineEnds, parse.decode)
}
