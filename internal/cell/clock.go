package cell

import (
	"errors"
	"strings"
)

var (
	errNoSuchClock  = errors.New("is not a time of day: expected 00:00:00 to 23:59:59, or hours 1 to 12 with AM or PM")
	errNoSuchOffset = errors.New("has an impossible offset: expected one such as +01:00, +0100 or +01")
	errZoneName     = errors.New("has a zone abbreviation or name, which does not fix the offset: expected Z, UTC, GMT or an offset such as +01:00")
)

func (c *calendarText) skipToClock() bool {
	if c.skip('T') || c.skip('t') || c.skip(':') {
		return true
	}
	comma := c.skip(',')
	blank := c.skipBlanks()
	if isLetter(c.peek()) && c.skipWord("at") {
		c.skipBlanks()
	}
	return comma || blank
}

// scanClock reads a time of day and any offset after it.
func (c *calendarText) scanClock() error {
	var minute, second int
	hour, digits := c.number()
	hasMinute, hasSecond := true, false
	switch {
	case digits == 6:
		hour, minute, second, hasSecond = hour/10000, hour/100%100, hour%100, true
	case digits == 4:
		hour, minute = hour/100, hour%100
	case digits != 1 && digits != 2:
		return errNotTime
	case c.skip(':'):
		if minute, digits = c.number(); digits == 2 && c.skip(':') {
			second, digits = c.number()
			hasSecond = true
		}
		if digits != 2 {
			return errNotTime
		}
	default:
		hasMinute = false
	}
	if hasSecond && (c.skip('.') || c.skip(',')) {
		var ok bool
		if c.nanos, c.rest, ok = cutFraction(c.rest); !ok {
			return errNotTime
		}
	}
	c.skipBlanks()
	morning := c.peek()|0x20 == 'a' && c.skipWord("am", "a.m.")
	afternoon := !morning && c.peek()|0x20 == 'p' && c.skipWord("pm", "p.m.")
	switch {
	case morning || afternoon:
		if hour < 1 || hour > 12 {
			return errNoSuchClock
		}
		if hour %= 12; afternoon {
			hour += 12
		}
		c.skipBlanks()
	case !hasMinute:
		return errNotTime
	}
	if hour > 23 || minute > 59 || second > 59 {
		return errNoSuchClock
	}
	c.secondOfDay, c.hasClock = hour*3600+minute*60+second, true
	if c.rest == "" {
		return nil
	}
	return c.scanOffset()
}

// nanosPerDigit holds the worth of each digit of a fraction of a second.
var nanosPerDigit = [...]int64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1}

// cutFraction drops what is finer than a nanosecond.
func cutFraction(s string) (nanos int64, rest string, ok bool) {
	n := 0
	for ; n < len(s) && isDigit(s[n]); n++ {
		if n < len(nanosPerDigit) {
			nanos += int64(s[n]-'0') * nanosPerDigit[n]
		}
	}
	return nanos, s[n:], n > 0
}

func (c *calendarText) scanOffset() error {
	c.hasOffset = c.skipWord("z", "utc", "gmt")
	if !c.hasOffset && (isLetter(c.peek()) || c.peek() == '[') {
		return errZoneName
	}
	// In "UTC +01:00" the offset is what counts.
	after := c.cursor
	after.skipBlanks()
	minus, unsigned := cutSign(after.rest)
	if len(unsigned) == len(after.rest) {
		return nil
	}
	c.rest = unsigned
	var minutes int
	hours, digits := c.number()
	switch {
	case digits == 4:
		hours, minutes = hours/100, hours%100
	case digits != 1 && digits != 2:
		return errNoSuchOffset
	case c.skip(':'):
		if minutes, digits = c.number(); digits != 2 {
			return errNoSuchOffset
		}
	}
	if hours > 23 || minutes > 59 {
		return errNoSuchOffset
	}
	if c.offset, c.hasOffset = hours*3600+minutes*60, true; minus {
		c.offset = -c.offset
	}
	c.skipAbbreviation()
	return nil
}

// skipAbbreviation passes the zone abbreviation that Go prints after an offset:
// three to five letters, or for some zones a number.
func (c *calendarText) skipAbbreviation() {
	after := c.cursor
	if !after.skip(' ') {
		return
	}
	if after.skip('+') || after.skip('-') {
		if _, digits := after.number(); digits == 2 || digits == 4 {
			c.cursor = after
		}
	} else if n := len(after.letters()); n >= 3 && n <= 5 {
		c.cursor = after
	}
}

// skipZoneRemark passes what programs print after an offset: Go's monotonic
// reading, JavaScript's (zone name) and Java's [zone name].
func (c *calendarText) skipZoneRemark() {
	c.skipBlanks()
	if strings.HasPrefix(c.rest, "m=") {
		if _, n := FloatPrefix(c.rest[2:]); n > 0 {
			c.rest = c.rest[2+n:]
		}
		return
	}
	for _, brackets := range [...]string{"()", "[]"} {
		if c.peek() == brackets[0] && strings.IndexByte(c.rest, brackets[1]) == len(c.rest)-1 {
			c.rest = ""
		}
	}
}
