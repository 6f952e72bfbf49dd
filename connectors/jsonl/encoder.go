package jsonl

import (
	"fmt"

	json "github.com/goccy/go-json"

	"github.com/sluice-engine/sluice/connectors/row"
)

// NewEncoder implements [format.MessageOutput].
func (Format[T]) NewEncoder() func([]byte, T) ([]byte, error) {
	if untyped, ok := any(appendRow).(func([]byte, T) ([]byte, error)); ok {
		return untyped
	}
	var out appender
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	held := new(T) // or each record would move to the heap
	return func(dst []byte, record T) ([]byte, error) {
		out, *held = dst, record
		if err := encoder.Encode(held); err != nil {
			return dst, fmt.Errorf("jsonl: a %T cannot be written: %w", record, err)
		}
		return out[:len(out)-len("\n")], nil
	}
}

func appendRow(dst []byte, record row.Row) ([]byte, error) {
	line, err := record.AppendJSON(dst)
	if err != nil {
		return dst, fmt.Errorf("jsonl: a row cannot be written: %w", err)
	}
	return line, nil
}

type appender []byte

func (a *appender) Write(p []byte) (int, error) {
	*a = append(*a, p...)
	return len(p), nil
}
