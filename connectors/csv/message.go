package csv

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

// A messageCutter finds the rows of messages. Nothing is worked out from them, so
// that a message means the same whichever messages came before it.
type messageCutter struct {
	dialect
	lines lineRules
	// A row has from least to most cells, and only empty ones after those.
	least, most int
	cells       []field
}

func newMessageCutter(s settings, least, most int) messageCutter {
	c := messageCutter{lines: s.lines, least: least, most: most}
	c.Separator = syntax(s.reading.usualSeparator())
	evidence{}.conclude(&c.dialect, s.reading)
	return c
}

// cut passes each row of message to use.
func (c *messageCutter) cut(message string, use rowUse) error {
	message = strings.TrimPrefix(message, scan.BOM)
	if fault := scan.CheckMessage(message); fault != nil {
		return fault.InMessage(message)
	}
	for pos, end := 0, 0; pos < len(message); pos = end + 1 {
		end = lineEnd(message, pos)
		if line := message[pos:end]; c.lines.comments && strings.HasPrefix(line, "#") && !errorValue.MatchString(line) {
			continue
		} else if !c.lines.single && strings.Contains(line, `"`) {
			end, _ = new(quoting).rowEnd(c.Separator, message, pos)
		}
		if column, err := c.take(message[pos:end], use); err != nil {
			return scan.MessageError(message[:pos], column, use.columnName(column-1), err)
		}
	}
	return nil
}

func (c *messageCutter) take(row string, use rowUse) (column int, err error) {
	c.cells, column, err = c.Separator.split(row, c.cells[:0], c.most)
	switch {
	case errors.Is(err, errSurplus):
		return column, c.widthError(c.most, tooManyCells)
	case err != nil || isBlank(c.cells):
		return column, err
	case len(c.cells) < c.least:
		return len(c.cells) + 1, c.widthError(c.least, strconv.Itoa(len(c.cells)))
	}
	index, err := use.useRow(c.cells)
	return index + 1, err
}

func (c *messageCutter) widthError(wanted int, has string) error {
	return fmt.Errorf("expected %s separated by %q, but this row has %s", countCells(wanted), string(c.Separator), has)
}

// forMessages are the settings with which a row is written as a message.
func (s settings) forMessages() settings {
	s.writing.header = absent
	return s
}

// withoutLineEnd appends the row that write adds to the encoder's buffer.
func (e *encoder) withoutLineEnd(dst []byte, write func() error) ([]byte, error) {
	e.buffer = dst
	if err := write(); err != nil {
		return dst, err
	}
	return e.buffer[:len(e.buffer)-1], nil
}
