package csv

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/internal/cell"
)

// messageBlock is the size of the blocks that short messages are copied to.
const messageBlock = 16 << 10

// NewDecoder implements [format.MessageInput]. A message is rows with no header, whose
// cells are the fields in order, separated by commas unless an option says otherwise.
func (f Format[T]) NewDecoder() func([]T, []byte) ([]T, error) {
	if err := f.checkReadable(); err != nil {
		return func(dst []T, _ []byte) ([]T, error) { return dst, err }
	}
	m := &recordMessages[T]{format: f, judge: newRowJudge(f.schema, f.settings, f.positions)}
	most := len(f.positions)
	if f.settings.leading {
		most = maxColumns
	}
	m.cutter = newMessageCutter(f.settings, m.judge.minWidth, most)
	m.cutter.Targets = f.positions
	m.decoder = newDecoder(f.schema, m.cutter.dialect, f.settings)
	for i, target := range f.positions {
		if target != ignored && f.schema.columns[target].kind == kindTime && f.settings.epoch == cell.UnknownEpoch {
			m.times = append(m.times, i)
		}
	}
	m.quick = len(m.cutter.Separator) == 1 && m.cutter.Separator != blankRuns && !f.settings.lines.comments
	return m.decode
}

// recordMessages reads messages into values of T.
type recordMessages[T any] struct {
	format  Format[T]
	judge   *rowJudge
	cutter  messageCutter
	decoder *decoder
	times   []int // the cells that are times of no stated unit
	quick   bool  // the decoder's plainRow knows the dialect
	block   []byte
	records []T
}

func (m *recordMessages[T]) decode(dst []T, message []byte) ([]T, error) {
	if m.quick && len(message) < messageBlock/4 && isASCII(scan.View(message)) {
		records := append(dst, *new(T)) //nolint:gocritic // dst is what the slow way starts from
		record := unsafe.Pointer(&records[len(dst)])
		if m.decoder.plainRow(m.ended(message), 0, record) == len(message) && !m.hasOddTime(record) {
			return records, nil
		}
	}
	m.records = dst
	if err := m.cutter.cut(scan.View(message), m); err != nil {
		return dst, err
	}
	return m.records, nil
}

// ended is a lasting copy of message with the line end that plainRow needs, and with
// more bytes behind that, since it searches a word at a time.
func (m *recordMessages[T]) ended(message []byte) string {
	const slack = 16
	if len(message)+slack > len(m.block) {
		m.block = make([]byte, messageBlock)
	}
	n, text := copy(m.block, message), m.block[:len(message)+slack]
	text[n], m.block = '\n', m.block[n+1:]
	return scan.View(text)
}

func (m *recordMessages[T]) hasOddTime(record unsafe.Pointer) bool {
	return slices.ContainsFunc(m.times, func(index int) bool { return m.isOddTime(index, record) })
}

// isOddTime reports whether a cell gave a time that 13 digits of milliseconds do
// not, and so may have been in another unit.
func (m *recordMessages[T]) isOddTime(index int, record unsafe.Pointer) bool {
	c := &m.decoder.columns[m.format.positions[index]]
	p := unsafe.Add(record, c.offset)
	if c.pointer {
		p = *(*unsafe.Pointer)(p)
	}
	return p != nil && ((*time.Time)(p).Unix() < 1e9 || (*time.Time)(p).Unix() >= 1e10)
}

func (m *recordMessages[T]) useRow(cells []field) (int, error) {
	m.records = append(m.records, *new(T))
	record := unsafe.Pointer(&m.records[len(m.records)-1])
	for i, target := range m.format.positions[:min(len(cells), len(m.format.positions))] {
		if target == ignored {
			continue
		}
		err := m.decoder.store(target, cells[i], record)
		if err == nil && slices.Contains(m.times, i) && m.isOddTime(i, record) {
			err = cell.UnknownEpoch.Check([]string{cells[i].text})
		}
		if err != nil {
			if header := m.judge.match(headRow{cells: cells}); header.whole() {
				err = fmt.Errorf("%w; the row looks like a header, which messages do not have", err)
			}
			return i, err
		}
	}
	return 0, nil
}

func (m *recordMessages[T]) columnName(index int) string {
	if positions := m.format.positions; index < len(positions) && positions[index] != ignored {
		return m.format.schema.columns[positions[index]].names[0]
	}
	return ""
}

// NewEncoder implements [format.MessageOutput].
func (f Format[T]) NewEncoder() func([]byte, T) ([]byte, error) {
	if err := f.checkWritable(); err != nil {
		return func(dst []byte, _ T) ([]byte, error) { return dst, err }
	}
	e, held := newEncoder(nil, f.schema, f.settings.forMessages()), new(T)
	write := func() error {
		if e.spreads { // Each message has the widths of its own record.
			e.start(unsafe.Pointer(held))
		}
		return e.appendRow(unsafe.Pointer(held))
	}
	return func(dst []byte, record T) ([]byte, error) {
		*held = record
		return e.withoutLineEnd(dst, write)
	}
}
