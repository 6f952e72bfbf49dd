package operators

import (
	"time"

	"github.com/sluice-engine/sluice/internal/task"
)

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
