package csv

import (
	"time"
	"unsafe"
)

// readColumns converts a grid's rows into records that are size bytes apart. It
// gives what plainRow would.
func (d *decoder) readColumns(g *grid, records unsafe.Pointer, size uintptr) {
	for column := range d.steps {
		s := &d.steps[column]
		// An empty cell may show that the row is no record: as the first, it may begin
		// a row of bare separators, and between blanks it is no cell at all.
		mayBeEmpty := column > 0 && d.syntax != blankRuns
		if s.target == ignored && g.quoteless && mayBeEmpty {
			continue
		}
		for row := 0; row < g.rows; row++ {
			if row = d.readRun(g, s, row, column, unsafe.Add(records, s.offset), size); row == g.rows {
				break
			}
			start, end := g.cell(row, column)
			if d.empty = 0; d.otherCell(g.text, start, s.target, unsafe.Add(records, uintptr(row)*size)) != end || !mayBeEmpty && d.empty > 0 {
				g.rows = row
			}
		}
	}
}

// readRun stores a column's cells from a row on, for as long as they have their
// usual spelling, and returns the row that it stopped at.
func (d *decoder) readRun(g *grid, s *step, row, column int, fields unsafe.Pointer, size uintptr) int {
	field := func(row int) unsafe.Pointer { return unsafe.Add(fields, uintptr(row)*size) }
	switch s.shortcut {
	case asFloat64:
		for _, v := range g.readNumbers(row, column, '.') {
			*(*float64)(field(row)) = v
			row++
		}
	case asInt64:
		for _, v := range g.readNumbers(row, column, noMark) {
			*(*int64)(field(row)) = int64(v)
			row++
		}
	case asTime:
		return d.readTimes(g, row, column, fields, size)
	case asMarshaled:
		for unmarshaler := d.unmarshalers[s.target]; row < g.rows; row++ {
			start, end := g.cell(row, column)
			if !d.isBare(g.text, start, end) {
				break
			}
			d.scratch = append(d.scratch[:0], g.text[start:end]...)
			if withReceiver(unmarshaler, field(row)).UnmarshalText(d.scratch) != nil {
				g.rows = row
				break
			}
		}
	default:
		if s.shortcut != asString && s.target != ignored {
			break
		}
		text, bounds, stride, rows, kept := g.text, g.bounds[column:], g.stride, g.rows, s.target != ignored
		for ; row < rows; row++ {
			start, end := bounds[row*stride]+1, bounds[row*stride+1]
			if text[start] <= guard || start == end || text[end-1] == ' ' {
				break
			}
			if kept {
				*(*string)(field(row)) = text[start:end]
			}
		}
	}
	return row
}

func (d *decoder) readTimes(g *grid, row, column int, fields unsafe.Pointer, size uintptr) int {
	start, end := g.cell(row, column)
	if end-start == millisDigits && d.times.Epoch.IsMillis() {
		for _, v := range g.readNumbers(row, column, noMark) {
			if v < 1e12 || v >= 1e13 {
				break
			}
			millis := uint64(int64(v))
			*(*time.Time)(unsafe.Add(fields, uintptr(row)*size)) = time.Unix(int64(millis/1e3), int64(millis%1e3*1e6)).UTC()
			row++
		}
		return row
	}
	for ; row < g.rows; row++ {
		if start, end = g.cell(row, column); !d.isBare(g.text, start, end) {
			break
		}
		v, err := d.times.Parse(g.text[start:end])
		if err != nil {
			break
		}
		*(*time.Time)(unsafe.Add(fields, uintptr(row)*size)) = v
	}
	return row
}

// readColumns converts a grid's rows into values, row by row. It gives what
// plainRow would.
func (r *blockReader) readColumns(g *grid, values []float64) {
	for column, target := range r.Targets {
		for row := 0; row < g.rows; row++ {
			if target != ignored && r.Mark.readsPoint() {
				for _, v := range g.readNumbers(row, column, '.') {
					values[row*r.dim+target] = v
					row++
				}
				if row == g.rows {
					break
				}
			}
			start, end := g.cell(row, column)
			v, found := r.plainCell(g.text, start, target)
			if found != end {
				g.rows = row
			} else if target != ignored {
				values[row*r.dim+target] = v
			}
		}
	}
}
