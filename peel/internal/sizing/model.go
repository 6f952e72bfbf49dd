package sizing

import (
	"math"
	"time"
)

// job is what a cluster is to do. Times are seconds, and memory is bytes.
type job struct {
	// Tasks is 0 if the work divides among any number of cores.
	Tasks int64 `json:"tasks,omitempty"`
	// Work is the time of all tasks together.
	Work           float64 `json:"work_seconds"`
	Overhead       float64 `json:"overhead_seconds"`
	TaskMemory     size    `json:"task_memory"`
	OverheadMemory size    `json:"overhead_memory"`
}

// terms are the limits on a cluster, and how it is billed. A deadline or budget of 0 is none.
type terms struct {
	deadline, billing time.Duration
	budget            float64
	maxInstances      int
}

// cluster is some instances of one type, and what a job comes to on them.
type cluster struct {
	Instances int     `json:"instances"`
	Seconds   float64 `json:"seconds"`
	Billed    float64 `json:"billed_seconds"`
	Cost      float64 `json:"cost"`
}

// slack keeps the rounding of floats from missing a limit that is met exactly.
const slack = 1e-12

func exceeds(value, limit float64) bool { return value > limit*(1+slack) }

func (t terms) late(c cluster) bool {
	return t.deadline > 0 && exceeds(c.Seconds, t.deadline.Seconds())
}

func (t terms) dear(c cluster) bool { return t.budget > 0 && exceeds(c.Cost, t.budget) }

// usableCores is how many tasks one instance runs at once.
func (j job) usableCores(instance instanceType) int {
	spare := instance.Memory - j.OverheadMemory
	switch {
	case spare < 0:
		return 0
	case j.TaskMemory == 0:
		return int(instance.Cores)
	}
	return int(min(int64(instance.Cores), int64(spare/j.TaskMemory)))
}

// clusters returns those of a type by rising size, as far as the terms allow and
// there are tasks for another instance. The type must have a usable core.
func (j job) clusters(instance instanceType, t terms) (all []cluster) {
	cores := int64(j.usableCores(instance))
	for n := 1; n <= t.maxInstances && (j.Tasks == 0 || int64(n-1)*cores < j.Tasks); n++ {
		busy := int64(n) * cores
		if j.Tasks > 0 {
			busy = min(busy, j.Tasks)
		}
		seconds := j.Work/float64(busy) + j.Overhead
		billed := seconds
		if period := t.billing.Seconds(); period > 0 {
			billed = math.Ceil(seconds/period*(1-slack)) * period
		}
		all = append(all, cluster{n, seconds, billed, float64(n) * billed / time.Hour.Seconds() * float64(instance.Price)})
	}
	return all
}

// compareRoughly orders two figures, and takes those within rounding of each other as equal.
func compareRoughly(a, b float64) int {
	switch {
	case exceeds(a, b):
		return 1
	case exceeds(b, a):
		return -1
	}
	return 0
}
