package scan

import (
	"cmp"
	"context"
	"strings"

	"github.com/sluice-engine/sluice/connectors/format"
)

// An Ending is the text that ends each line of a file.
type Ending string

// LineEnds is any of LF, CRLF and a lone CR.
const LineEnds Ending = ""

// Written is what is written after a line. A reader that starts its length
// before an offset finds the first line at or after that offset.
func (e Ending) Written() string { return cmp.Or(string(e), "\n") }

// Split cuts a file into parts for OpenLines.
func (e Ending) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	starts := []int64{0}
	if size <= 0 || size >= file.Size() {
		return Parts(starts, file.Size(), nil), nil
	}
	head, err := Peek(file, 0, SniffSize)
	if err != nil {
		return nil, err
	}
	if e.isForeign(head) {
		return Parts(starts, file.Size(), nil), nil
	}
	for start := size; start < file.Size(); start += size {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		safe, err := e.canStartAt(file, start)
		if err != nil {
			return nil, err
		}
		if safe {
			starts = append(starts, start)
		}
	}
	return Parts(starts, file.Size(), nil), nil
}

// isForeign reports whether a file that starts with head is not UTF-8 at all.
func (e Ending) isForeign(head string) bool {
	return !strings.Contains(string(e), "\x00") && IsUTF16(head)
}

// canStartAt reports whether a reader of a part that begins at start would find
// the same separators as one that came from the top of the file. It might not
// if it began inside a separator that can overlap itself, such as "\n\n".
func (e Ending) canStartAt(file format.File, start int64) (bool, error) {
	sep := string(e)
	overlaps := false
	for i := 1; i < len(sep); i++ {
		overlaps = overlaps || strings.HasPrefix(sep, sep[i:])
	}
	if !overlaps || start <= int64(len(sep)) {
		return true, nil
	}
	from := max(start-int64(2*len(sep)-1), 0)
	around, err := Peek(file, from, int(start-1-from))
	return !strings.Contains(around, sep), err
}
