package operators

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/internal/task"
)

// Windows says how a key's records are divided into windows. A window holds
// the records from its start up to, but not including, its end.
type Windows struct {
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

func floorMod(a, b int64) int64 { return (a%b + b) % b }

// span is the milliseconds from start up to end.
type span struct{ start, end int64 }

// grid is windows whose bounds do not depend on the records. It cuts time into
// panes at every window's start and end.
type grid interface {
	pane(at int64) span
	// windows returns the first window that holds a time, the distance to each
	// next one, and how many there are.
	windows(at int64) (first span, slide, count int64)
}

func (w Windows) grid() grid {
	if w.kind == daysKind {
		return dayGrid{w.zone}
	}
	return slidingGrid{w.size, w.slide, w.origin}
}

type slidingGrid struct{ size, slide, origin int64 }

func (g slidingGrid) pane(at int64) span {
	start := at - floorMod(at-g.origin, g.slide)
	if cut := start + g.size%g.slide; at < cut {
		return span{start, cut}
	}
	return span{start + g.size%g.slide, start + g.slide}
}

func (g slidingGrid) windows(at int64) (first span, slide, count int64) {
	last := at - floorMod(at-g.origin, g.slide)
	count = (last + g.size - at + g.slide - 1) / g.slide
	start := last - (count-1)*g.slide
	return span{start, start + g.size}, g.slide, count
}

type dayGrid struct{ zone *time.Location }

func (g dayGrid) pane(at int64) span {
	day := g.dayOf(at)
	return span{g.startOf(day), g.startOf(day + 1)}
}

func (g dayGrid) windows(at int64) (first span, slide, count int64) {
	day := g.pane(at)
	return day, day.end - day.start, 1
}

const dayMillis = 24 * 60 * 60 * 1000

// dayOf numbers the day that a time is in. Where clocks go back over midnight,
// the new day is taken to have begun for good at the first midnight.
func (g dayGrid) dayOf(at int64) int64 {
	day := (at-floorMod(at, dayMillis))/dayMillis + 1
	for g.startOf(day) > at {
		day--
	}
	return day
}

// startOf is the first instant at which the zone's clocks show the day or a
// later one. Midnight may not exist, or may come twice.
func (g dayGrid) startOf(day int64) int64 {
	midnight := day * dayMillis
	for at := time.UnixMilli(midnight - 2*dayMillis).In(g.zone); ; {
		_, offset := at.Zone()
		start := max(midnight-int64(offset)*1000, at.UnixMilli())
		_, end := at.ZoneBounds()
		if end.IsZero() || start < end.UnixMilli() || !end.After(at) {
			return start
		}
		at = end
	}
}

// paneFinder remembers the last two panes, which nearly all of a batch is in.
type paneFinder struct {
	grid           grid
	recent, before span
}

// findAll returns the last millisecond of each time's pane, and the lowest of those.
func (f *paneFinder) findAll(times, dst []int64) (panes []int64, earliest int64) {
	panes = task.Resize(dst, len(times))
	for i, at := range times {
		if at < f.recent.start || at >= f.recent.end {
			f.paneAt(at)
		}
		if panes[i] = f.recent.end - 1; i == 0 || panes[i] < earliest {
			earliest = panes[i]
		}
	}
	return panes, earliest
}

func (f *paneFinder) paneAt(at int64) span {
	if at < f.recent.start || at >= f.recent.end {
		if f.recent, f.before = f.before, f.recent; at < f.recent.start || at >= f.recent.end {
			f.recent = f.grid.pane(at)
		}
	}
	return f.recent
}
