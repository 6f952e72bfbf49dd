package cell

import (
	"errors"
	"time"
)

var (
	// ErrAmbiguousOrder is in the error for a date that reads both ways.
	ErrAmbiguousOrder = errors.New("is ambiguous: the day or the month could come first; say which with --date-order dmy or --date-order mdy")
	errNotDayFirst    = errors.New("is no date with the day first; if the month comes first, say --date-order mdy")
	errNotMonthFirst  = errors.New("is no date with the month first; if the day comes first, say --date-order dmy")
	errNoSuchDate     = errors.New("is not a date in the calendar: no such month or day")
	errWrongWeekday   = errors.New("names a weekday on which that date does not fall")
)

var monthLengths = [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func isDate(year, month, day int) bool {
	if month == 2 && day == 29 {
		return year%4 == 0 && (year%100 != 0 || year%400 == 0)
	}
	return month >= 1 && month <= 12 && day >= 1 && day <= monthLengths[month-1]
}

// epochDay counts the days from 1970-01-01 to a date in year 0 or later.
func epochDay(year, month, day int) int64 {
	// Years start in March, to put the leap day last, and one 400-year cycle
	// early, to stay unsigned.
	y, m := uint32(year+400), uint32(month)
	if m < 3 {
		y, m = y-1, m+12
	}
	const daysBeforeEpoch = 146097 + 719468
	return int64(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day-1) - daysBeforeEpoch
}

// wallSeconds returns the Unix time of the date and clock as if they were UTC.
func (c *calendarText) wallSeconds(order DateOrder) (int64, error) {
	month, day, err := c.monthAndDay(order)
	if err != nil {
		return 0, err
	}
	second := epochDay(c.year, month, day)*secondsPerDay + int64(c.secondOfDay)
	if c.hasWeekday && time.Unix(second, 0).UTC().Weekday() != c.weekday {
		return 0, errWrongWeekday
	}
	return second, nil
}

func (c *calendarText) monthAndDay(order DateOrder) (month, day int, err error) {
	asScanned := isDate(c.year, c.month, c.day)
	swapped := c.separator != 0 && isDate(c.year, c.day, c.month)
	if order == UnknownOrder && c.separator == '.' {
		order = DayFirst
	}
	switch {
	case !asScanned && !swapped:
		return 0, 0, errNoSuchDate
	case c.separator == 0:
		return c.month, c.day, nil
	case order == DayFirst && !asScanned:
		return 0, 0, errNotDayFirst
	case order == MonthFirst && !swapped:
		return 0, 0, errNotMonthFirst
	case order == UnknownOrder && asScanned && swapped && c.day != c.month:
		return 0, 0, ErrAmbiguousOrder
	case order == MonthFirst || !asScanned:
		return c.day, c.month, nil
	}
	return c.month, c.day, nil
}
