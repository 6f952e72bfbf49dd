package cell

import (
	"errors"
	"strings"
	"time"
)

// A DateOrder says how to read a date such as 03/04/2020. Dates that start
// with the year or name the month do not depend on it.
type DateOrder uint8

// The date orders.
const (
	UnknownOrder DateOrder = iota // refuse dates that could be read both ways
	DayFirst
	MonthFirst
)

const (
	secondsPerDay = 24 * 60 * 60

	// The Unix times at which year 0000 starts and year 9999 ends.
	firstSecond = -62167219200
	endSecond   = 253402300800

	// minFloatMillis is the least magnitude at which a number such as 45322.0
	// cannot be a serial date or epoch seconds, so must be milliseconds.
	minFloatMillis = 1e11
)

var (
	errEpochRange = errors.New("is outside the years 0000 to 9999 as epoch milliseconds: " +
		"if it is microseconds or nanoseconds, say --epoch us or --epoch ns")
	errEpochFraction = errors.New("is a number with a fraction, such as a spreadsheet's serial date: " +
		"expected whole epoch milliseconds or a date and time; if it is epoch seconds, say --epoch s")
)

// A TimeParser reads times. Each goroutine needs its own.
type TimeParser struct {
	Order DateOrder
	Zone  *time.Location // for text with no offset; nil is UTC
	Epoch Epoch

	day    cachedDay
	steady steadyOffset
}

// Parse reads a number as p.Epoch says, or a date with a four-digit year and
// perhaps a time of day and an offset, and returns the instant in UTC.
// It refuses whatever names no instant or could name two.
func (p *TimeParser) Parse(s string) (time.Time, error) {
	if len(s) >= isoLength && s[4] == '-' {
		if second, nanos, ok := p.parseISO(s); ok {
			return time.Unix(second, nanos).UTC(), nil
		}
	} else if millis, n := IntPrefix(s); n == len(s) && n > 0 && p.Epoch.IsMillis() && inEpochRange(millis) {
		return time.UnixMilli(millis).UTC(), nil
	}
	t, err := p.parseAnySpelling(s)
	if err != nil {
		return time.Time{}, refuse(s, err)
	}
	return t, nil
}

// OrderOf returns the order that a date proves, as 13/04/2020 proves DayFirst,
// or UnknownOrder if it proves none.
func OrderOf(s string) DateOrder {
	var c calendarText
	if c.scan(s) != nil || c.separator == 0 {
		return UnknownOrder
	}
	dayFirst, monthFirst := isDate(c.year, c.month, c.day), isDate(c.year, c.day, c.month)
	switch {
	case dayFirst && !monthFirst:
		return DayFirst
	case monthFirst && !dayFirst:
		return MonthFirst
	}
	return UnknownOrder
}

func (p *TimeParser) parseAnySpelling(s string) (time.Time, error) {
	var c calendarText
	if p.Epoch != NoEpoch || !c.scanDigits(s) {
		if err := c.scan(s); err != nil {
			if num, notNumber := splitNumber(s, strings.Count(s, ",") == 1); notNumber == nil {
				return p.Epoch.timeOf(num)
			}
			return time.Time{}, err
		}
	}
	second, err := c.wallSeconds(p.Order)
	if err != nil {
		return time.Time{}, err
	}
	if c.hasOffset {
		second -= int64(c.offset)
	} else if second, err = p.fromWall(second); err != nil {
		return time.Time{}, err
	}
	return time.Unix(second, c.nanos).UTC(), nil
}

func inEpochRange(millis int64) bool {
	return millis >= firstSecond*1000 && millis < endSecond*1000
}

func millisTime(num number) (time.Time, error) {
	millis, err := num.int64()
	small := -minFloatMillis < millis && millis < minFloatMillis
	switch {
	case errors.Is(err, errFraction), err == nil && small && num.fraction != "" && num.exponent == 0:
		return time.Time{}, errEpochFraction
	case err != nil || !inEpochRange(millis):
		return time.Time{}, errEpochRange
	}
	return time.UnixMilli(millis).UTC(), nil
}
