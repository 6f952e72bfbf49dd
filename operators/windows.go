package operators

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Windows says how a key's records are divided into windows. A window holds
// the records from its start up to, but not including, its end.
type Windows struct {
	_           [0]func() // so that it is not promised to be comparable
	kind        windowKind
	size, slide int64
	origin      int64
	zone        *time.Location
	processing  bool
	invalid     error
}

type windowKind uint8

const (
	slidingKind windowKind = iota + 1
	daysKind
	sessionKind
	countKind
)

// Tumbling windows follow each other without gap or overlap. One starts at the
// Unix epoch, unless Offset or Origin says otherwise.
func Tumbling(size time.Duration) Windows { return Sliding(size, size) }

// Sliding windows have one size and start a slide apart. A record is folded
// once, into a pane that its windows share.
func Sliding(size, slide time.Duration) Windows {
	return Windows{kind: slidingKind, size: size.Milliseconds(), slide: slide.Milliseconds(), invalid: cmp.Or(checkLength(size), checkLength(slide))}
}

// Session windows end a gap after their last record. Records less than a gap
// apart are in one session, in whatever order they come.
func Session(gap time.Duration) Windows {
	return Windows{kind: sessionKind, size: gap.Milliseconds(), invalid: checkLength(gap)}
}

// Days are the calendar days of a zone, which have 23 or 25 hours when its clocks change.
func Days(zone *time.Location) Windows {
	w := Windows{kind: daysKind, zone: zone}
	if zone == nil || zone == time.Local {
		w.invalid = errors.New("op.Days needs a named zone, from time.LoadLocation, since workers' local zones may differ")
	}
	return w
}

// Counted windows have so many records each, and at the end of input whatever
// is left. They need no event time; with it, records are taken in time order,
// and a window runs from its first to just after its last. In streaming mode,
// what is left at the end may therefore be late for a window that follows.
func Counted(records int64) Windows {
	w := Windows{kind: countKind, size: records}
	if records < 1 {
		w.invalid = fmt.Errorf("a window cannot have %d records", records)
	}
	return w
}

func checkLength(d time.Duration) error {
	if d <= 0 || d%time.Millisecond != 0 {
		return fmt.Errorf("a window's size, slide or gap must be a whole number of milliseconds above 0, not %v", d)
	}
	return nil
}

// Offset moves tumbling or sliding windows later, or earlier if it is negative.
func (w Windows) Offset(offset time.Duration) Windows { return w.Origin(time.Unix(0, 0).Add(offset)) }

// Origin makes a tumbling or sliding window start at that time.
func (w Windows) Origin(start time.Time) Windows {
	millis, ok := millisOf(start)
	if w.kind != slidingKind || !ok || start.Nanosecond()%1e6 != 0 {
		w.invalid = cmp.Or(w.invalid, errors.New("an offset or origin is for tumbling and sliding windows, and in whole milliseconds"))
	} else if w.invalid == nil {
		w.origin = floorMod(millis, w.slide)
	}
	return w
}

// InProcessingTime divides records by when they arrive, and closes windows by
// the clock. The results have no event time.
func (w Windows) InProcessingTime() Windows {
	w.processing = true
	return w
}

// parameters is stored with the windows' state, so its wording must not change.
func (w Windows) parameters() string {
	text := map[windowKind]string{
		slidingKind: fmt.Sprintf("windows of %dms every %dms from %dms", w.size, w.slide, w.origin),
		daysKind:    fmt.Sprintf("days in %v", w.zone),
		sessionKind: fmt.Sprintf("sessions with a gap of %dms", w.size),
		countKind:   fmt.Sprintf("windows of %d records", w.size),
	}[w.kind]
	if w.processing {
		text += " of processing time"
	}
	return text
}
