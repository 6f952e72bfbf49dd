package columnar

import (
	"encoding/hex"
	"fmt"
	"time"
	"unicode/utf8"
)

// isSpelled reports whether a kind's values can be read as text.
func (k Kind) isSpelled() bool {
	return k == String || k == Bytes || k == Decimal || k == UUID || k == Date || k == TimeOfDay
}

// textAt is value i, of a kind that isSpelled.
func (v *Vector) textAt(t *Type, i int) string {
	var room [48]byte
	text := room[:0]
	switch t.Kind {
	case Decimal:
		text = v.appendDecimalText(text, i, t.Scale)
	case UUID:
		id := BytesOf(v.Strings[i])
		for _, group := range [][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
			text = append(hex.AppendEncode(text, group), '-')
		}
		text = hex.AppendEncode(text, id[10:])
	case Date:
		text = v.timeAt(t, i).AppendFormat(text, time.DateOnly)
	case TimeOfDay:
		since := time.Duration(v.Ints[i]) * t.Unit
		if since == 24*time.Hour {
			return "24:00:00"
		}
		text = time.Time{}.Add(since).AppendFormat(text, "15:04:05.999999999")
	default:
		return v.Strings[i]
	}
	return v.keep(TextOf(text))
}

// appendString appends a copy of s to a String or Bytes.
func (v *Vector) appendString(t *Type, s string) error {
	if t.Kind == String && !utf8.ValidString(s) {
		return fmt.Errorf("%.100q is not UTF-8", s)
	}
	v.Strings = append(v.Strings, v.keep(s))
	return nil
}
