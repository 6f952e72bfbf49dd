package columnar

import (
	"fmt"
	"math"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// timeAt is a Date or a Timestamp, in UTC.
func (v *Vector) timeAt(t *Type, i int) time.Time {
	n := v.Ints[i]
	switch t.Unit {
	case 0:
		return time.Unix(n*secondsPerDay, 0).UTC()
	case time.Second:
		return time.Unix(n, 0).UTC()
	case time.Millisecond:
		return time.UnixMilli(n).UTC()
	case time.Nanosecond:
		return time.Unix(0, n).UTC()
	}
	if len(v.Nanos) > 0 {
		return time.UnixMicro(n).Add(time.Duration(v.Nanos[i])).UTC()
	}
	return time.UnixMicro(n).UTC()
}

// durationAt takes a plain integer for nanoseconds.
func (v *Vector) durationAt(t *Type, i int) (time.Duration, error) {
	n, unit := time.Duration(v.Ints[i]), max(t.Unit, time.Nanosecond)
	if n*unit/unit != n {
		return 0, fmt.Errorf("%d%s does not fit time.Duration", n, unitNames[unit])
	}
	return n * unit, nil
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
