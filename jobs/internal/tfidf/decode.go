package tfidf

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/row"
)

// decode makes a document of the record at r.at. The caller says where a fault is.
func (r *documentReader) decode(record string) (d document, fault *format.RecordError) {
	d = document{place: r.at, Text: record}
	var field string
	switch r.layout {
	case jsonLines:
		field = r.settings.textField
		d.ID, d.Text, fault = r.fieldsOf(record)
	case plainLines:
		d.ID = r.idPrefix + strconv.FormatInt(r.at.Line, 10)
		if r.input.given == "" && r.at.Line == 1 && strings.HasPrefix(record, `{"`) {
			fault = &format.RecordError{Err: fmt.Errorf("this looks like JSON: set --%s-format to jsonl or lines", r.input.flag), Unskippable: true}
		}
	case wholeFiles:
		if d.ID = r.at.File; r.at.Line > 1 {
			fault = &format.RecordError{Place: "after its first text", Err: errors.New("a NUL byte shows that the file is not text"), Unskippable: true}
		}
	}
	if fault == nil && !hasWord(d.Text) {
		fault = faultf(field, "the text has no words")
	}
	return d, fault
}

func faultf(field, reason string, args ...any) *format.RecordError {
	return &format.RecordError{Field: field, Err: fmt.Errorf(reason, args...)}
}

func (r *documentReader) fieldsOf(line string) (id, text string, fault *format.RecordError) {
	object, err := row.ParseJSON(line)
	if err != nil || object.Kind() != row.KindNested {
		return "", "", r.notAnObject(line)
	}
	idField, textField := r.settings.idField, r.settings.textField
	idValue, textValue := object.Nested().Get(idField), object.Nested().Get(textField)
	switch id = idValue.String(); {
	case idValue.Kind() == row.KindNull:
		return "", "", faultf(idField, "the key is missing or null: --id-field names the key of the id")
	case textValue.Kind() == row.KindNull:
		return "", "", faultf(textField, "the key is missing or null: --text-field names the key of the text")
	case idValue.Kind() == row.KindList || idValue.Kind() == row.KindNested || idValue.Kind() == row.KindBool:
		return "", "", faultf(idField, "expected a string or a number, not %.48s", id)
	case id == "":
		return "", "", faultf(idField, "the id is empty")
	case textValue.Kind() != row.KindText:
		return "", "", faultf(textField, "expected a string, not %.48s", textValue)
	}
	return id, textValue.Text(), nil
}

// notAnObject has package jsonl say what is wrong with a line.
func (r *documentReader) notAnObject(line string) *format.RecordError {
	fault := faultf("", "expected a JSON object")
	if reader, err := jsonl.Rows().Open(textFile(line), format.Part{End: -1}); err == nil {
		defer reader.Close()
		_, err = reader.Read(make([]row.Row, 1))
		errors.As(err, &fault)
	}
	fault.Unskippable = fault.Unskippable && r.at.Line == 1
	if r.input.given == "" && !strings.ContainsAny(line, "{[") {
		fault.Err = fmt.Errorf("%w; --%s-format lines reads plain text", fault.Err, r.input.flag)
	}
	return fault
}

// textFile is a file of that content.
type textFile string

func (textFile) Name() string  { return "" }
func (f textFile) Size() int64 { return int64(len(f)) }
func (f textFile) Open(offset int64) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(string(f[offset:]))), nil
}
