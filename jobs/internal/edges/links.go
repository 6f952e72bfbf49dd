package edges

import "iter"

// maxTargets keeps a record small however many edges a vertex has.
const maxTargets = 4096

// Links is some of the edges from one vertex.
type Links struct {
	Source int64
	// Degree is how many it has in all.
	Degree  int64
	Targets []int64
}

// BySource is the key of Links.
func BySource(l Links) int64 { return l.Source }

// Gather gives a vertex's edges as Links: at least one, even if there are no edges.
func Gather(source int64, edges iter.Seq[Edge], emit func(Links)) {
	var degree int64
	for range edges {
		degree++
	}
	left := degree
	links := Links{source, degree, make([]int64, 0, min(left, maxTargets))}
	for edge := range edges {
		if len(links.Targets) == maxTargets {
			emit(links)
			left -= maxTargets
			links.Targets = make([]int64, 0, min(left, maxTargets))
		}
		links.Targets = append(links.Targets, edge.Target)
	}
	emit(links)
}
