package report

import (
	"cmp"
	"slices"
)

// A dimension is a way to give a job more slots.
type dimension struct {
	name, label string
	size        func(*cell) int
	// held is what stays the same along one line of a plot, and heldNoun what it counts.
	held     func(*cell) int
	heldNoun string
	// oneBaseline is set if all the lines are measured from the same cell.
	oneBaseline bool
}

var (
	byWorkers = dimension{"workers", "Workers (nodes)", (*cell).workerCount, (*cell).slotCount, "slot", false}
	bySlots   = dimension{"slots", "Slots for each worker", (*cell).slotCount, (*cell).workerCount, "worker", false}
	byBoth    = dimension{"both", "Slots in all (workers × slots)", (*cell).totalSlots, (*cell).workerCount, "worker", true}
)

func (c *cell) sized() bool { return c.workers > 0 || c.slots > 0 }

func scalable(cells []*cell) []*cell {
	return filter(cells, func(c *cell) bool { return c.sized() && c.seconds.median > 0 })
}

func (m dimension) axis() axis { return axis{label: m.label, atValues: true} }

// series draws a family along the dimension. A line has the same style throughout the workload.
func (m dimension) series(family, workload []*cell, value func(*cell) spread) (all []series) {
	order := slices.Sorted(slices.Values(distinct(collect(workload, m.held))))
	lines := groupBy(family, m.held)
	slices.SortFunc(lines, func(a, b []*cell) int { return m.held(a[0]) - m.held(b[0]) })
	zipped := m.oneBaseline && len(lines) == len(family)
	if zipped {
		lines = [][]*cell{family}
	}
	for _, line := range lines {
		s := series{style: nthStyle(slices.Index(order, m.held(line[0])))}
		if held := m.held(line[0]); held > 0 && !zipped {
			s.name = count(held, m.heldNoun)
		}
		s.points = collect(line, func(c *cell) point { return point{x: float64(m.size(c)), y: value(c)} })
		slices.SortStableFunc(s.points, byX)
		if len(s.stretches()) > 0 {
			all = append(all, s)
		}
	}
	return all
}

// baseline is the smallest cell that c is measured against, or nil if it has no other size to compare with.
func (m dimension) baseline(c *cell, family []*cell) *cell {
	peers := filter(scalable(family), func(peer *cell) bool {
		return m.size(peer) > 0 && (m.oneBaseline || m.held(peer) == m.held(c))
	})
	if !slices.Contains(peers, c) || !varies(peers, m.size) {
		return nil
	}
	return slices.MinFunc(peers, func(a, b *cell) int { return cmp.Or(m.size(a)-m.size(b), a.workers-b.workers) })
}

// speedUp has the range of the cell's own runs, against the baseline's median.
func (m dimension) speedUp(c *cell, family []*cell) spread {
	base := m.baseline(c, family)
	if base == nil {
		return spread{}
	}
	seconds := base.seconds.median
	return spread{c.seconds.n, seconds / c.seconds.median, seconds / c.seconds.high, seconds / cmp.Or(c.seconds.low, c.seconds.median)}
}

// efficiency is the speed-up as a share of the ideal.
func (m dimension) efficiency(c *cell, family []*cell) spread {
	base := m.baseline(c, family)
	if base == nil {
		return spread{}
	}
	return m.speedUp(c, family).times(float64(m.size(base)) / float64(m.size(c)))
}
