package jsonl

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/connectors/internal/jsontext"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
)

// A requirement is the keys that every record must have.
type requirement []string

var errMissing = errors.New("the key is required, but is missing or null")

// check takes text that is JSON.
func (r requirement) check(text string) *scan.Fault {
	if len(r) == 0 {
		return nil
	}
	var room [16]string
	missing := append(room[:0], r...)
	if c := (jsontext.Cursor{Text: text}); c.Peek() == '{' {
		c.Members(func(key string) {
			if c.Peek() != 'n' {
				missing = slices.DeleteFunc(missing, func(wanted string) bool { return strings.EqualFold(key, wanted) })
			}
			c.Skip()
		})
	}
	if len(missing) > 0 {
		return &scan.Fault{Field: missing[0], Err: errMissing}
	}
	return nil
}
