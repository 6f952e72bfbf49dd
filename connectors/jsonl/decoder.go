package jsonl

import (
	"errors"
	"reflect"
	"strings"
	"unsafe"

	json "github.com/goccy/go-json"

	"github.com/sluice-engine/sluice/connectors/internal/jsontext"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/connectors/row"
)

type decoder[T any] struct {
	// parse fills in a record that is zero.
	parse    func(text string, record *T) error
	required requirement
	nullable bool
	lines    func([]T, []byte) ([]T, error)
}

func (f Format[T]) newDecoder() *decoder[T] {
	d := &decoder[T]{parse: parseTyped[T], required: f.required, nullable: nullable(reflect.TypeFor[T]())}
	if untyped, ok := any(parseRow).(func(string, *T) error); ok {
		d.parse = untyped
	}
	d.lines = scan.NewLineDecoder(scan.LineEnds, d.line)
	return d
}

var noCopy = []json.DecodeOptionFunc{json.DecodeNoCopyString()}

func parseTyped[T any](text string, record *T) error {
	// The library only reads the bytes.
	return json.UnmarshalWithOption(unsafe.Slice(unsafe.StringData(text), len(text)), record, noCopy...)
}

var errNoObject = errors.New("the value is not an object")

func parseRow(text string, record *row.Row) error {
	v, err := row.ParseJSON(text)
	if err != nil {
		return err
	} else if v.Kind() != row.KindNested {
		return errNoObject
	}
	*record = v.Nested()
	return nil
}

// encoding/json would pass over such a null, and leave a record of zeros.
var errNull = errors.New("expected a record, not null")

func (d *decoder[T]) line(text string, record *T) (bool, *scan.Fault) {
	start := jsontext.Cursor{Text: text}
	first := start.Peek()
	if start.Pos == len(text) {
		return false, nil
	}
	*record = *new(T)
	if err := d.parse(text, record); err != nil {
		return false, explain(text, err, func(text string) error { return d.parse(text, new(T)) })
	}
	if first == 'n' && !d.nullable {
		return false, &scan.Fault{At: start.Pos, Err: errNull}
	}
	return true, d.required.check(text)
}

func (d *decoder[T]) message(dst []T, message []byte) ([]T, error) {
	text := strings.TrimPrefix(scan.View(message), scan.BOM)
	if end := strings.IndexByte(text, '\n'); end >= 0 && jsontext.Check(text[:end]) == nil {
		return d.lines(dst, message)
	}
	fault := scan.CheckMessage(text)
	if fault == nil {
		var made bool
		records := append(dst, *new(T)) //nolint:gocritic // dst is what a failure returns
		if made, fault = d.line(text, &records[len(dst)]); made && fault == nil {
			return records, nil
		} else if fault == nil {
			return dst, nil
		}
	}
	return dst, fault.InMessage(text)
}
