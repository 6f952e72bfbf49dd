package sizing

import (
	"cmp"
	"fmt"
	"slices"
)

// goal is one question that is asked of every instance type.
type goal struct {
	// compare puts the better cluster first.
	compare func(a, b cluster) int
	// pick returns the best of a type's clusters, or why none will do.
	pick func(j job, t terms, clusters []cluster) (cluster, error)
}

var (
	cheapest = goal{byCost, pickCheapest}
	fastest  = goal{byTime, pickFastest}
)

func byCost(a, b cluster) int {
	return cmp.Or(compareRoughly(a.Cost, b.Cost), compareRoughly(a.Seconds, b.Seconds))
}

func byTime(a, b cluster) int {
	return cmp.Or(compareRoughly(a.Seconds, b.Seconds), compareRoughly(a.Cost, b.Cost))
}

// pickCheapest weighs every size: as billing rounds up, cost rises and falls with it.
func pickCheapest(j job, t terms, clusters []cluster) (cluster, error) {
	largest := clusters[len(clusters)-1]
	inTime := slices.DeleteFunc(clusters, t.late)
	if len(inTime) == 0 {
		return cluster{}, whyLate(j, t, largest)
	}
	best := slices.MinFunc(inTime, byCost)
	if t.dear(best) {
		return cluster{}, fmt.Errorf("meeting the deadline costs %s, which is over the budget", spellCost(best.Cost))
	}
	return best, nil
}

func whyLate(j job, t terms, largest cluster) error {
	deadline := t.deadline.Seconds()
	if j.Overhead >= deadline {
		return fmt.Errorf("the overhead of %s leaves no time for tasks", spellTime(j.Overhead))
	}
	if j.Tasks > 0 {
		if least := j.Work/float64(j.Tasks) + j.Overhead; exceeds(least, deadline) {
			return fmt.Errorf("the overhead and one task take %s", spellTime(least))
		}
	}
	return fmt.Errorf("it takes %s with --max-instances %d", spellTime(largest.Seconds), t.maxInstances)
}

func pickFastest(_ job, t terms, clusters []cluster) (cluster, error) {
	leastCost := slices.MinFunc(clusters, byCost).Cost
	affordable := slices.DeleteFunc(clusters, t.dear)
	if len(affordable) == 0 {
		return cluster{}, fmt.Errorf("its cheapest cluster costs %s", spellCost(leastCost))
	}
	best := slices.MinFunc(affordable, byTime)
	if t.late(best) {
		return cluster{}, fmt.Errorf("the fastest within the budget takes %s, which misses the deadline", spellTime(best.Seconds))
	}
	return best, nil
}

// answer is a type's best cluster, or else why it has none.
type answer struct {
	Type        instanceType `json:"type"`
	UsableCores int          `json:"usable_cores"`
	Cluster     *cluster     `json:"cluster,omitempty"`
	WhyNot      string       `json:"why_not,omitempty"`
}

// answers has one for each type, best first.
func (g goal) answers(j job, t terms, types []instanceType) []answer {
	var able, unable []answer
	for _, instance := range types {
		a := answer{Type: instance, UsableCores: j.usableCores(instance)}
		if best, err := g.best(j, t, instance); err != nil {
			a.WhyNot = err.Error()
			unable = append(unable, a)
		} else {
			a.Cluster = &best
			able = append(able, a)
		}
	}
	slices.SortStableFunc(able, func(a, b answer) int { return g.compare(*a.Cluster, *b.Cluster) })
	return append(able, unable...)
}

func (g goal) best(j job, t terms, instance instanceType) (cluster, error) {
	if j.usableCores(instance) == 0 {
		return cluster{}, fmt.Errorf("it has %v of memory, and the overhead and one task need %v", instance.Memory, j.OverheadMemory+j.TaskMemory)
	}
	return g.pick(j, t, j.clusters(instance, t))
}
