package columnar

import (
	"encoding/hex"
	"fmt"
	"math"
	"time"
	"unicode/utf8"
)

const secondsPerDay = 24 * 60 * 60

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

// appendTime appends to a Date or a Timestamp, rounding down to its unit.
func (v *Vector) appendTime(t *Type, at time.Time) error {
	n := at.Unix()
	if t.Local || t.Kind == Date {
		_, offset := at.Zone()
		n += int64(offset)
	}
	perSecond, limit := int64(0), int64(math.MaxInt32*secondsPerDay)
	switch t.Unit {
	case time.Millisecond:
		perSecond, limit = 1e3, math.MaxInt64/int64(1e3)
	case time.Microsecond:
		perSecond, limit = 1e6, math.MaxInt64/int64(1e6)
	case time.Nanosecond:
		perSecond, limit = 1e9, math.MaxInt64/int64(1e9)
	}
	switch {
	case n >= limit || n < -limit:
		return fmt.Errorf("%v does not fit %v", at.Format(time.RFC3339), t)
	case t.Kind == Date:
		n = FloorDiv(n, secondsPerDay)
	default:
		n = n*perSecond + int64(uint32(at.Nanosecond())/uint32(t.Unit))
	}
	v.Ints = append(v.Ints, n)
	return nil
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(n, by int64) int64 { return n/by + n%by>>63 }
