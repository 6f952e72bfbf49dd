package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// A cell is the repetitions of one experiment with one choice of parameters.
type cell struct {
	workload, experiment, system string
	workers, slots               int
	// others is the parameters but for workers and slots, and setting spells them.
	others  map[string]string
	setting string
	// swept spells all that the suite varies, in which rivals agree.
	swept string
	// runs is those that count, and failures how many more were meant to.
	runs     []results.Run
	failures int
	seconds  spread
}

// cellsOf orders cells by experiment as they first come, then by parameters, workers and slots.
func cellsOf(runs []results.Run) (cells []*cell) {
	for _, experiment := range groupBy(runs, func(r results.Run) string { return r.Experiment }) {
		own := collect(groupBy(experiment, func(r results.Run) string { return r.Setting() }), newCell)
		slices.SortStableFunc(own, compareCells)
		cells = append(cells, own...)
	}
	return cells
}

func newCell(runs []results.Run) *cell {
	first := runs[0]
	c := &cell{
		workload: cmp.Or(first.Workload, first.Experiment), experiment: first.Experiment, system: first.System,
		others:   maps.Clone(first.Parameters),
		runs:     filter(runs, func(r results.Run) bool { return r.Counts() }),
		failures: len(filter(runs, func(r results.Run) bool { return failed(r) && !r.WarmUp })),
	}
	// A run that failed early may not know its size, and the parameters may say what the system did not.
	c.workers, _ = strconv.Atoi(first.Parameters["workers"])
	c.slots, _ = strconv.Atoi(first.Parameters["slots"])
	sweptShape := c.shape()
	for _, run := range runs {
		c.workers, c.slots = cmp.Or(run.Workers, max(c.workers, 0)), cmp.Or(run.Slots, max(c.slots, 0))
	}
	if c.workers > 0 {
		delete(c.others, "workers")
	}
	if c.slots > 0 {
		delete(c.others, "slots")
	}
	c.setting = results.Spell(c.others)
	c.swept = joinWords(", ", c.setting, sweptShape)
	c.seconds = spreadOf(collect(c.runs, secondsOf))
	return c
}

func compareCells(a, b *cell) int {
	for _, name := range otherNames([]*cell{a, b}) {
		if order := compareValues(a.others[name], b.others[name]); order != 0 {
			return order
		}
	}
	return cmp.Or(a.workers-b.workers, a.slots-b.slots)
}

// compareValues puts numbers first, by size, and then text.
func compareValues(a, b string) int {
	x, aIsNumber := parseNumber(a)
	y, bIsNumber := parseNumber(b)
	switch {
	case aIsNumber && bIsNumber:
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	case aIsNumber:
		return -1
	case bIsNumber:
		return 1
	}
	return cmp.Compare(a, b)
}

func otherNames(cells []*cell) (names []string) {
	for _, c := range cells {
		names = slices.AppendSeq(names, maps.Keys(c.others))
	}
	return sorted(names)
}

func failed(r results.Run) bool       { return r.Status != results.OK }
func secondsOf(r results.Run) float64 { return r.Seconds }

func (c *cell) measured() bool         { return len(c.runs) > 0 }
func (c *cell) experimentName() string { return c.experiment }
func (c *cell) settingName() string    { return c.setting }
func (c *cell) workerCount() int       { return c.workers }
func (c *cell) slotCount() int         { return c.slots }
func (c *cell) totalSlots() int        { return c.workers * c.slots }

// shape is as in "2 workers × 4 slots", without what is not known.
func (c *cell) shape() string {
	var parts []string
	if c.workers > 0 {
		parts = append(parts, count(c.workers, "worker"))
	}
	if c.slots > 0 {
		parts = append(parts, count(c.slots, "slot"))
	}
	return joinWords(" × ", parts...)
}

// family names the cells that differ from this one only in workers and slots.
func (c *cell) family() string { return joinWords(", ", c.experiment, c.setting) }

func (c *cell) name() string { return joinWords(", ", c.family(), c.shape()) }

// nameAmong leaves out what all the cells share.
func (c *cell) nameAmong(cells []*cell) string {
	var parts []string
	for _, part := range []func(*cell) string{(*cell).experimentName, (*cell).settingName, (*cell).shape} {
		if varies(cells, part) {
			parts = append(parts, part(c))
		}
	}
	return cmp.Or(joinWords(", ", parts...), c.name())
}

// typicalRun is the one with the median time, or the faster of the middle two.
func (c *cell) typicalRun() results.Run {
	byTime := slices.SortedStableFunc(slices.Values(c.runs), func(a, b results.Run) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return byTime[(len(byTime)-1)/2]
}

// cellTable starts a table whose rows each begin with a cell's key.
func cellTable(caption string, headings ...string) *table {
	return &table{Caption: caption, Headings: append([]string{"Experiment", "Parameters", "Workers", "Slots"}, headings...)}
}

func (c *cell) row(values ...string) []string {
	return append([]string{c.experiment, c.setting, known(c.workers), known(c.slots)}, values...)
}

func known(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
