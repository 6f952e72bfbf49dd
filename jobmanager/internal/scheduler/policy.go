package scheduler

// Host is a TaskManager as a Policy sees it.
type Host struct {
	Name        string
	Slots, Free int
}

// Region is a region whose inputs are complete, as a Policy sees it.
type Region struct {
	Stage, Round int
	// Slice is the subtask that the region runs, unless it runs them all.
	Slice int
}

// Policy decides the order and placement of a job's ready regions, among those
// that locality allows. Where it sees no difference, the older goes first.
type Policy interface {
	// CompareRegions is negative if a should start before b.
	CompareRegions(a, b Region) int
	// CompareHosts is negative if a should get a slice before b. Both have a free slot.
	CompareHosts(a, b Host) int
}

// Spread starts regions in order of readiness, each slice on the least used host.
type Spread struct{}

// CompareRegions sees no difference.
func (Spread) CompareRegions(_, _ Region) int { return 0 }

// CompareHosts prefers the host with the larger share of its slots free.
func (Spread) CompareHosts(a, b Host) int { return b.Free*a.Slots - a.Free*b.Slots }
