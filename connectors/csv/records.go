package csv

import (
	"fmt"
	"slices"
	"unsafe"
)

// A recordReader reads the rows of one part into values of T.
type recordReader[T any] struct {
	*table
	format  Format[T]
	decoder *decoder // made once the dialect is settled
	grid    grid
	record  *T // where useRow stores
}

func (r *recordReader[T]) Read(dst []T) (n int, err error) {
	if r.decoder == nil {
		if err := r.begin(); err != nil {
			return 0, err
		}
	}
	start := r.window.Offset()
	for n < len(dst) && (n == 0 || r.window.Offset()-start < batchBytes) {
		if n += r.readPlain(dst[n:]); n == len(dst) {
			break
		}
		r.record = &dst[n]
		made, stop, err := r.step(r, n > 0)
		if n += made; stop {
			return n, err
		}
	}
	return n, nil
}

func (r *recordReader[T]) begin() error {
	if err := r.settle(); err != nil {
		return err
	}
	s := r.format.schema
	if slices.Min(r.Targets) < ignored || slices.Max(r.Targets) >= len(s.columns) {
		return fmt.Errorf("%s: the saved position has other columns than %v", r.file.Name(), s.record)
	}
	r.decoder = newDecoder(s, r.dialect, r.format.settings)
	allText := !slices.ContainsFunc(r.Targets, func(target int) bool {
		return target != ignored && !s.columns[target].kind.isText()
	})
	r.watchHeader, r.watchTotals = allText && len(r.Names) > 1, !allText && !r.format.settings.verbatim
	if !slices.ContainsFunc(s.columns, func(c column) bool { return c.kind == kindString }) {
		r.window.Recycle()
	}
	return nil
}

// readPlain reads rows until one needs the table.
func (r *recordReader[T]) readPlain(dst []T) (n int) {
	text, limit := r.plainText()
	pos := 0
	skips := notData{comments: r.sniffer.lines.comments}
	if r.watchHeader {
		skips.header = r.Header
	}
	for n < len(dst) && pos < limit {
		if isLineEnd(text[pos]) {
			pos++
			continue
		}
		if skips.mayStart(text[pos:]) || r.watchHeader && text[pos] == 0xef { // a byte-order mark may precede a header
			break
		}
		var zero T
		if g := &r.grid; g.cut(text[pos:], limit-pos, len(r.Targets), len(dst)-n, r.Separator[0], skips) {
			clear(dst[n:][:g.rows])
			r.decoder.readColumns(g, unsafe.Pointer(&dst[n]), unsafe.Sizeof(zero))
			if rows, length := g.finish(len(dst) - n); rows > 0 {
				n, pos = n+rows, pos+length
				continue
			}
		}
		if r.Separator == blankRuns {
			break // a grid takes single spaces, and the table all else
		}
		dst[n] = zero
		end := r.decoder.plainRow(text, pos, unsafe.Pointer(&dst[n]))
		if end < 0 {
			break
		}
		n, pos = n+1, end+1
	}
	r.consume(pos)
	return n
}

func (r *recordReader[T]) useRow(cells []field) (int, error) {
	var zero T
	*r.record = zero
	for i, target := range r.Targets {
		if target == ignored {
			continue
		}
		if err := r.decoder.store(target, cells[i], unsafe.Pointer(r.record)); err != nil {
			return i, err
		}
	}
	return 0, nil
}

func (r *recordReader[T]) columnName(target int) string {
	return r.format.schema.columns[target].names[0]
}
