package cell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// An Epoch says what a time that is just a number stands for.
type Epoch uint8

// The epochs. The units count from the start of 1970 in UTC.
const (
	UnknownEpoch Epoch = iota // milliseconds, unless they look like something else
	Seconds
	Millis
	Micros
	Nanos
	NoEpoch // a date and perhaps a time of day, as 20240131 or 20240131101500
)

var (
	errUnitRange = errors.New("is outside the years 0000 to 9999 in the unit that --epoch gives")
	errNoEpoch   = errors.New("is not a date such as 20240131, 202401311015 or 20240131101500, as --epoch none says")
	errRounded   = errors.New("the times look rounded to six digits, as a spreadsheet saves 1.70955E+12, which can be over an hour out: " +
		"save them with all their digits or, if they are exact, say --epoch ms")
)

// IsMillis reports whether a whole number is read as milliseconds.
func (e Epoch) IsMillis() bool { return e == UnknownEpoch || e == Millis }

// timeOf reads a number to the nanosecond.
func (e Epoch) timeOf(num number) (time.Time, error) {
	switch e {
	case UnknownEpoch:
		return millisTime(num)
	case NoEpoch:
		return time.Time{}, errNoEpoch
	}
	var second, nanos int64
	// place is the power of ten, in seconds, of the digit being read.
	place := num.exponent - len(num.fraction) - 3*int(e-Seconds)
	for _, part := range [...]string{num.fraction, num.whole} {
		for i := len(part) - 1; i >= 0; i-- {
			if !isDigit(part[i]) {
				continue
			}
			switch digit := int64(part[i] - '0'); {
			case digit == 0 || place < -9:
			case place < 0:
				nanos += digit * tenTo(place+9)
			case place < 12:
				second += digit * tenTo(place)
			default:
				return time.Time{}, errUnitRange
			}
			place++
		}
	}
	if num.minus {
		second, nanos = -second, -nanos
	}
	t := time.Unix(second, nanos).UTC()
	if !inEpochRange(t.UnixMilli()) {
		return time.Time{}, errUnitRange
	}
	return t, nil
}

func tenTo(n int) int64 {
	power := int64(1)
	for range n {
		power *= 10
	}
	return power
}

// scanDigits reads 20240131, 202401311015 or 20240131101500, and otherwise
// leaves c as it is.
func (c *calendarText) scanDigits(s string) bool {
	n, length := IntPrefix(s)
	if length != len(s) || length != 8 && length != 12 && length != 14 || !isDigit(s[0]) {
		return false
	}
	n *= tenTo(14 - length)
	year, month, day := int(n/1e10), int(n/1e8%100), int(n/1e6%100)
	hour, minute, second := int(n/1e4%100), int(n/100%100), int(n%100)
	if !isDate(year, month, day) || hour > 23 || minute > 59 || second > 59 {
		return false
	}
	c.year, c.month, c.day, c.secondOfDay = year, month, day, (hour*60+minute)*60+second
	return true
}

// Check refuses the first times of a file if the epoch is unknown and all the
// numbers among them are unlikely to be the milliseconds that were meant.
func (e Epoch) Check(times []string) error {
	if e != UnknownEpoch {
		return nil
	}
	var numbers []int64
	rounded := true
	for _, text := range times {
		if num, err := splitNumber(text, strings.Count(text, ",") == 1); err == nil {
			if n, err := num.int64(); err == nil {
				numbers, rounded = append(numbers, n), rounded && num.exponent >= 11 && len(num.fraction) <= 5
			}
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	if rounded {
		return errRounded
	}
	// Beside times that are recent in seconds, 0 or -1 is a clock that was never set.
	if slices.Max(numbers) >= 1e9 {
		numbers = slices.DeleteFunc(numbers, func(n int64) bool { return n == 0 || n == -1 })
	}
	var kind, remedy string
	switch least, most := slices.Min(numbers), slices.Max(numbers); {
	case !slices.ContainsFunc(numbers, func(n int64) bool { return !isRecentDate(n) }):
		kind, remedy = "dates without separators", "say --epoch none"
	case least >= 1e8 && most < 1e10: // 1973 to 2286
		kind, remedy = "epoch seconds", "say --epoch s"
	// These days are 2000 to 2049. Round numbers are likelier to be milliseconds that someone typed.
	case least >= 36526 && most < 54789 && len(numbers) > 1 && slices.ContainsFunc(numbers, func(n int64) bool { return n%100 != 0 }):
		kind, remedy = "a spreadsheet's serial dates", "save them as dates"
	default:
		return nil
	}
	return fmt.Errorf("times such as %d look like %s, and as epoch milliseconds would be in %s: %s or, if they are milliseconds, say --epoch ms",
		numbers[0], kind, time.UnixMilli(numbers[0]).UTC().Format("January 2006"), remedy)
}

func isRecentDate(n int64) bool {
	var c calendarText
	return c.scanDigits(fmt.Sprint(n)) && c.year >= 1900 && c.year < 2100
}
