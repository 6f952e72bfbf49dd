package scan

import (
	"fmt"
	"strings"
)

// NewLineDecoder returns the decoder of a [format.MessageInput] whose messages hold
// lines. There is always a first one, even if it is empty.
func NewLineDecoder[T any](e Ending, decode LineDecoder[T]) func([]T, []byte) ([]T, error) {
	return func(dst []T, message []byte) ([]T, error) {
		text := strings.TrimPrefix(View(message), BOM)
		if fault := CheckMessage(text); fault != nil {
			return dst, fault.InMessage(text)
		}
		records, cutter := dst, lineCutter{ending: e}
		for pos := 0; ; {
			end, next := cutter.find(text, pos)
			if end < 0 {
				end, next = len(text), len(text)
			}
			records = append(records, *new(T))
			if made, fault := decode(text[pos:end], &records[len(records)-1]); fault != nil {
				fault.At += pos
				return dst, fault.InMessage(text)
			} else if !made {
				records = records[:len(records)-1]
			}
			if pos = next; pos == len(text) {
				return records, nil
			}
		}
	}
}

// InMessage is the error of a fault at a byte of message.
func (f *Fault) InMessage(message string) error {
	return MessageError(message[:f.At], columnOf(message, f.At), f.Field, f.Err)
}

// MessageError says where a message is at fault. The text before that gives the line.
func MessageError(before string, column int, field string, err error) error {
	where := fmt.Sprintf("column %d", column)
	if line := LineAfter(before); line > 1 {
		where = fmt.Sprintf("line %d, %s", line, where)
	}
	if field != "" {
		where += " (" + field + ")"
	}
	return fmt.Errorf("%s: %w", where, err)
}
