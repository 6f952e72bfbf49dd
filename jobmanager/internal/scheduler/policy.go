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
	// Slots is how many slots it takes.
	Slots int
}

// Policy decides the order and placement of a job's ready regions.
type Policy interface {
	// Next picks the region to start next. Ready is in order of becoming so.
	Next(ready []Region) int
	// Place picks a host with a free slot for one of the region's slices.
	Place(region Region, hosts []Host) int
}

// Spread starts regions in order of readiness, each slice on the least used host.
type Spread struct{}

// Next picks the region that has been ready longest.
func (Spread) Next([]Region) int { return 0 }

// Place picks the host with the largest share of its slots free.
func (Spread) Place(_ Region, hosts []Host) int {
	best := 0
	for i, host := range hosts {
		if hosts[best].Free == 0 || host.Free*hosts[best].Slots > hosts[best].Free*host.Slots {
			best = i
		}
	}
	return best
}
