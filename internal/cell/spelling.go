package cell

import (
	"errors"
	"time"
)

var (
	errNotTime   = errors.New("is not a time: expected epoch milliseconds, or a date and time such as 2024-01-31T10:15:00Z")
	errShortYear = errors.New("has a two-digit year, which leaves the century open: expected four digits")
)

var (
	monthNames = []string{
		"january", "february", "march", "april", "may", "june",
		"july", "august", "september", "october", "november", "december",
	}
	weekdayNames = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
)

// A calendarText is what the text of a date and time says. Its date is not yet
// checked against the calendar.
type calendarText struct {
	cursor

	year, month, day int
	// separator is set for a date such as 03/04/2020, which is scanned day
	// first although it may mean otherwise.
	separator byte

	secondOfDay int
	nanos       int64
	offset      int // seconds east of UTC
	weekday     time.Weekday

	hasClock, hasOffset, hasWeekday bool
}

// scan reads all of s, or returns the reason to refuse it.
func (c *calendarText) scan(s string) error {
	c.rest = s
	if weekday := c.name(weekdayNames); weekday >= 0 {
		c.weekday, c.hasWeekday = time.Weekday(weekday), true
		c.skip(',')
		c.skipBlanks()
	}
	if err := c.scanDate(); err != nil || c.rest == "" {
		return err
	}
	if c.hasClock || !c.skipToClock() {
		return errNotTime
	}
	if err := c.scanClock(); err != nil {
		return err
	}
	if c.hasOffset && c.rest != "" {
		c.skipZoneRemark()
	}
	if c.rest != "" {
		return errNotTime
	}
	return nil
}

func (c *calendarText) scanDate() error {
	if c.month = c.name(monthNames) + 1; c.month > 0 {
		return c.scanAfterMonthName()
	}
	first, digits := c.number()
	switch {
	case digits == 8 && c.peek()|0x20 == 't':
		c.year, c.month, c.day = first/10000, first/100%100, first%100
		return nil
	case digits == 4:
		c.year = first
		return c.scanAfterYear()
	case digits == 1 || digits == 2:
		c.day = first
		return c.scanAfterDay()
	}
	return errNotTime
}

// scanAfterYear reads the rest of 2024-01-31 or 2024-Jan-31.
func (c *calendarText) scanAfterYear() error {
	separator := c.dateSeparator()
	if separator == 0 {
		return errNotTime
	}
	if c.month = c.name(monthNames) + 1; c.month > 0 {
		c.dateSeparator()
	} else if separator == ' ' || !c.shortNumber(&c.month) || c.dateSeparator() != separator {
		return errNotTime
	}
	if !c.shortNumber(&c.day) {
		return errNotTime
	}
	return nil
}

// scanAfterDay reads the rest of 31/01/2024, 31-Jan-2024 or 31st January 2024.
func (c *calendarText) scanAfterDay() error {
	c.skipOrdinal()
	separator := c.dateSeparator()
	if c.month = c.name(monthNames) + 1; c.month > 0 {
		c.skip(',')
		c.dateSeparator()
		return c.scanYear()
	}
	if separator == 0 || separator == ' ' || !c.shortNumber(&c.month) || c.dateSeparator() != separator {
		return errNotTime
	}
	c.separator = separator
	return c.scanYear()
}

// scanAfterMonthName reads the rest of "Jan 31, 2024", or of
// "Jan 31 10:15:00 UTC 2024" as date(1) prints it.
func (c *calendarText) scanAfterMonthName() error {
	c.dateSeparator()
	if !c.shortNumber(&c.day) {
		return errNotTime
	}
	c.skipOrdinal()
	c.skip(',')
	c.dateSeparator()
	if len(c.rest) > 2 && c.rest[2] == ':' {
		if err := c.scanClock(); err != nil {
			return err
		}
		c.skipBlanks()
	}
	return c.scanYear()
}

func (c *calendarText) scanYear() error {
	var digits int
	switch c.year, digits = c.number(); digits {
	case 4:
		return nil
	case 2:
		return errShortYear
	}
	return errNotTime
}

func (c *calendarText) skipOrdinal() {
	if isLetter(c.peek()) {
		c.skipWord("st", "nd", "rd", "th")
	}
}

// shortNumber reads one or two digits.
func (c *calendarText) shortNumber(dst *int) bool {
	var digits int
	*dst, digits = c.number()
	return digits == 1 || digits == 2
}

// dateSeparator returns the separator it passes, or 0 if there is none.
func (c *calendarText) dateSeparator() byte {
	switch separator := c.peek(); {
	case c.skip('-') || c.skip('/'):
		return separator
	case c.skip('.'):
		c.skip(' ')
		return separator
	case c.skipBlanks():
		return ' '
	}
	return 0
}
