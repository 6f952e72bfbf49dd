package tpchq3

import (
	"fmt"
	"time"
)

// A date is a day as the number YYYYMMDD, so that dates compare as numbers. Its
// text is YYYY-MM-DD.
type date int32

func (d date) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%04d-%02d-%02d", d/10_000, d/100%100, d%100), nil
}

func (d *date) UnmarshalText(text []byte) error {
	if len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return notADate(text)
	}
	year, month, day := 100*twoDigits(text[0], text[1])+twoDigits(text[2], text[3]), twoDigits(text[5], text[6]), twoDigits(text[8], text[9])
	if year < 0 || month < 1 || month > 12 || day < 1 || day > daysIn(year, month) {
		return notADate(text)
	}
	*d = date(year*10_000 + month*100 + day)
	return nil
}

func notADate(text []byte) error {
	return fmt.Errorf("%.48q is not a date: expected one such as 1995-03-15", text)
}

// twoDigits is negative enough to show in a year if either byte is no digit.
func twoDigits(tens, ones byte) int {
	if tens-'0' > 9 || ones-'0' > 9 {
		return -10_000
	}
	return int(tens-'0')*10 + int(ones-'0')
}

var monthLengths = [...]int{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func daysIn(year, month int) int {
	if month == 2 && (year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 28
	}
	return monthLengths[month-1]
}
