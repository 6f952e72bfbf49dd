package urban

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A moment is a time as it was written, perhaps with no offset.
type moment struct {
	Time  time.Time
	Local bool // Time is what the clock read, as if in UTC
}

var layouts = []struct {
	layout string
	local  bool
}{
	{time.RFC3339, false}, {"2006-01-02T15:04:05", true}, {"2006-01-02T15:04:05Z0700", false},
	{"2006-01-02T15:04:05Z07", false}, {"2006-01-02T15:04Z07:00", false}, {"2006-01-02T15:04", true}, {time.DateOnly, true},
}

func (m *moment) parse(text string) error {
	text = strings.TrimSpace(text)
	if len(text) == 10 || len(text) == 13 {
		// Since 2001, epoch seconds have had 10 digits and milliseconds 13.
		if n, err := strconv.ParseUint(text, 10, 63); err == nil {
			if len(text) == 10 {
				n *= 1000
			}
			*m = moment{Time: time.UnixMilli(int64(n))}
			return nil
		}
	}
	for _, l := range layouts {
		if t, err := time.Parse(l.layout, strings.Replace(text, " ", "T", 1)); err == nil {
			*m = moment{t, l.local}
			return nil
		}
	}
	return fmt.Errorf("expected a time such as 2024-03-01T10:00:00Z, or epoch seconds or milliseconds of 10 or 13 digits, not %.48q", text)
}

func (m moment) given() bool { return !m.Time.IsZero() }

func (m moment) in(zone *time.Location) time.Time {
	t := m.Time
	if m.Local {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	}
	return t
}
