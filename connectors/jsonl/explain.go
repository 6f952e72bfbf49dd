package jsonl

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"github.com/sluice-engine/sluice/connectors/internal/jsontext"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

// maxPath is the most steps by which a field is named.
const maxPath = 16

var (
	errDocument = errors.New("a record must be on one line, and this looks like indented JSON: jq -c . puts objects on one line each, and jq -c '.[]' the items of an array")
	errArray    = errors.New("expected an object, not an array: jq -c '.[]' puts its items on one line each")
)

// explain finds where and why text gave err. Try decodes other text as text was.
func explain(text string, err error, try func(string) error) *scan.Fault {
	value := strings.TrimSpace(text)
	if value == "{" || value == "[" {
		return &scan.Fault{Err: errDocument, OfFile: true}
	}
	if strings.HasPrefix(value, "[") && try("[]") != nil && try("{}") == nil {
		return &scan.Fault{Err: errArray, OfFile: strings.HasPrefix(strings.TrimSpace(value[1:]), "{")}
	}
	if syntax := jsontext.Check(text); syntax != nil {
		slices.Reverse(syntax.Path)
		return &scan.Fault{At: syntax.At, Field: fieldName(syntax.Path), Err: syntax}
	}
	if limit, ok := err.(*jsontext.SyntaxError); ok { //nolint:errorlint // a wrapped one has a position in other text
		return &scan.Fault{At: min(limit.At, len(text)), Err: limit}
	}
	c := culprit{text: text, try: try, err: err}
	c.start, c.end = strings.Index(text, value), strings.Index(text, value)+len(value)
	for range maxPath {
		if !c.narrow() {
			break
		}
	}
	return &scan.Fault{At: c.start, Field: fieldName(c.path), Err: reword(c.err, text[c.start:c.end])}
}

func fieldName(path []string) string {
	return fmt.Sprintf("%.200s", strings.Join(path[:min(len(path), maxPath)], "."))
}

// A culprit is a value that fails to decode even with nothing beside it. Looking for
// one also places the errors of a field's own UnmarshalJSON, which have no position.
type culprit struct {
	text       string
	try        func(string) error
	start, end int
	err        error
	path       []string
	// before and after are the least JSON that puts a value where this one is.
	before, after string
}

// narrow moves to a member that is a culprit too, if there is one.
func (c *culprit) narrow() (moved bool) {
	opening := c.text[c.start]
	closing := jsontext.Closing(opening)
	before, after := c.before+string(opening), string(closing)+c.after
	if closing == 0 || c.try(before+after) != nil {
		return false
	}
	cursor := jsontext.Cursor{Text: c.text, Pos: c.start}
	cursor.Members(func(step string) {
		start := cursor.Pos
		if cursor.Skip(); moved {
			return
		}
		lead := before
		if opening == '{' {
			key, _ := jsontext.AppendString(nil, step) // It came from UTF-8.
			lead += string(key) + ":"
		}
		if err := c.try(lead + c.text[start:cursor.Pos] + after); err != nil {
			moved, c.start, c.end, c.err = true, start, cursor.Pos, err
			c.path, c.before, c.after = append(c.path, step), lead, after
		}
	})
	return moved
}

// reword puts the library's errors in terms of the data.
func reword(err error, value string) error {
	var expected string
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Type != nil {
		expected = describe(mismatch.Type)
	} else if bad, ok := errors.AsType[*time.ParseError](err); ok && bad.Layout == time.RFC3339 {
		expected = describe(reflect.TypeFor[time.Time]())
	} else if errors.Is(err, errNoObject) {
		expected = "an object"
	} else {
		return err
	}
	return fmt.Errorf("expected %s, not %.48s", expected, value)
}

func describe(t reflect.Type) string {
	switch kind, zero := t.Kind(), reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return `a time such as "2024-03-01T10:00:00Z"`
	case kind == reflect.Pointer:
		return describe(t.Elem())
	case marshals(t):
	case zero.CanInt() || zero.CanUint():
		return fmt.Sprintf("a whole number that fits %v", kind)
	case zero.CanFloat():
		return fmt.Sprintf("a number that fits %v", kind)
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "a string in base64"
	case kind == reflect.Slice || kind == reflect.Array:
		return "an array"
	case kind == reflect.Struct || kind == reflect.Map:
		return "an object"
	}
	return fmt.Sprintf("a %v", t)
}
