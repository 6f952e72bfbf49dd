package scantest

import (
	"testing"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Decode reads a message behind a record that is already there, and checks that
// this record and the message are left as they were.
func Decode[T any](t testing.TB, input format.Input[T], message string) ([]T, error) {
	t.Helper()
	if err := input.Check(); err != nil {
		t.Fatal(err)
	}
	value := []byte(message + "!")
	records, err := input.(format.MessageInput[T]).NewDecoder()(make([]T, 1), value[:len(message)])
	if string(value) != message+"!" || len(records) == 0 || err != nil && len(records) > 1 {
		t.Fatalf("%q became %q, with %d records and the error %v", message, value, len(records)-1, err)
	}
	return records[1:], err
}

// Encode returns the messages of records, which one encoder appends to other bytes.
func Encode[T any](output format.Output[T], records ...T) (messages []string, err error) {
	encode := output.(format.MessageOutput[T]).NewEncoder()
	for _, record := range records {
		message, err := encode([]byte("!"), record)
		if err != nil {
			return nil, err
		}
		messages = append(messages, string(message[1:]))
	}
	return messages, nil
}
