package textcluster

import (
	"cmp"
	"context"
	"slices"
)

// A triangle has in row i the similarities of cluster i to those before it.
type triangle [][]float32

func (t triangle) at(i, j int) float32 { return t[max(i, j)][min(i, j)] }

// A linkage gives the similarity to two merged clusters from that to each, and the first's
// share of their documents. It is never above both, which the chain relies on.
type linkage func(a, b float32, share float64) float32

var linkages = map[string]linkage{
	"":         average,
	"average":  average,
	"single":   func(a, b float32, _ float64) float32 { return max(a, b) },
	"complete": func(a, b float32, _ float64) float32 { return min(a, b) },
}

func average(a, b float32, share float64) float32 {
	return float32(share*float64(a) + (1-share)*float64(b))
}

// A merge joins two clusters. Each is named by its last document.
type merge struct {
	first, last int
	similarity  float32
}

// A neighbour is a cluster's most similar one, and stays so for as long as it has that size.
type neighbour struct {
	cluster, size int
	similarity    float32
}

type forest struct {
	similarities triangle
	alive        []int // rising
	sizes        []int
	nearest      []neighbour
	scratch      [2][]float32
}

// agglomerate merges all into one cluster, and uses up the similarities. It follows a chain of
// nearest neighbours until two are each other's, so the merges are not in order of similarity.
func agglomerate(ctx context.Context, similarities triangle, link linkage) (merges []merge, err error) {
	f := newForest(similarities)
	var chain []int
	for len(f.alive) > 1 && ctx.Err() == nil {
		if len(chain) == 0 {
			chain = append(chain, f.alive[0])
		}
		tip := len(chain) - 1
		next := f.nearestTo(chain[tip])
		// A tie goes to the link before, or the chain could run in a circle.
		if tip == 0 || next.similarity > similarities.at(chain[tip], chain[tip-1]) {
			chain = append(chain, next.cluster)
			continue
		}
		m := merge{min(chain[tip], chain[tip-1]), max(chain[tip], chain[tip-1]), next.similarity}
		f.merge(m, link)
		merges, chain = append(merges, m), chain[:tip-1]
	}
	return merges, ctx.Err()
}

// newForest finds all the first neighbours row by row. Reading down a column misses the cache at every step.
func newForest(similarities triangle) *forest {
	n := len(similarities)
	f := &forest{similarities, make([]int, n), slices.Repeat([]int{1}, n), make([]neighbour, n), [2][]float32{make([]float32, n), make([]float32, n)}}
	for i, before := range similarities {
		best, earlier := neighbour{similarity: -1}, f.nearest[:len(before)]
		for j, similarity := range before {
			best.consider(j, 1, similarity)
			earlier[j].consider(i, 1, similarity)
		}
		f.alive[i], f.nearest[i] = i, best
	}
	return f
}

func (n *neighbour) consider(cluster, size int, similarity float32) {
	if similarity > n.similarity {
		*n = neighbour{cluster, size, similarity}
	}
}

func (f *forest) nearestTo(cluster int) neighbour {
	if known := f.nearest[cluster]; f.sizes[known.cluster] != known.size {
		f.setNearest(cluster, f.read(cluster, f.scratch[0]))
	}
	return f.nearest[cluster]
}

// read gives a cluster's similarity to each that is alive but itself. Its loop
// down the column does nothing else, so that many cache misses overlap.
func (f *forest) read(cluster int, into []float32) []float32 {
	at, _ := slices.BinarySearch(f.alive, cluster)
	rows, own := f.similarities, f.similarities[cluster]
	for i, other := range f.alive[:at] {
		into[i] = own[other]
	}
	for i, other := range f.alive[at+1:] {
		into[at+1+i] = rows[other][cluster]
	}
	return into[:len(f.alive)]
}

func (f *forest) write(cluster int, from []float32) {
	at, _ := slices.BinarySearch(f.alive, cluster)
	rows, own := f.similarities, f.similarities[cluster]
	for i, other := range f.alive[:at] {
		own[other] = from[i]
	}
	for i, other := range f.alive[at+1:] {
		rows[other][cluster] = from[at+1+i]
	}
}

func (f *forest) setNearest(cluster int, similarities []float32) {
	best := neighbour{similarity: -1}
	for i, other := range f.alive {
		if other != cluster {
			best.consider(other, 0, similarities[i])
		}
	}
	best.size = f.sizes[best.cluster]
	f.nearest[cluster] = best
}

// merge keeps the later of the two, which has more of its similarities in its own row.
func (f *forest) merge(m merge, link linkage) {
	size := f.sizes[m.first] + f.sizes[m.last]
	share := float64(f.sizes[m.first]) / float64(size)
	gone, kept := f.read(m.first, f.scratch[0]), f.read(m.last, f.scratch[1])
	for i := range kept {
		kept[i] = link(gone[i], kept[i], share)
	}
	at, _ := slices.BinarySearch(f.alive, m.first)
	f.alive, kept = slices.Delete(f.alive, at, at+1), slices.Delete(kept, at, at+1)
	f.sizes[m.first], f.sizes[m.last] = 0, size
	f.write(m.last, kept)
	f.setNearest(m.last, kept)
}

// cutTree makes all but the k-1 least similar merges, and gives each document's cluster.
// Clusters are numbered in order of their first documents.
func cutTree(merges []merge, k int) []int32 {
	n := len(merges) + 1
	slices.SortStableFunc(merges, func(a, b merge) int { return cmp.Compare(b.similarity, a.similarity) })
	roots := make([]int, n)
	for i := range roots {
		roots[i] = i
	}
	for _, m := range merges[:n-k] {
		roots[m.first] = m.last
	}
	for i := n - 1; i >= 0; i-- {
		roots[i] = roots[roots[i]]
	}
	clusters, numbers := make([]int32, n), map[int]int32{}
	for i, root := range roots {
		if _, seen := numbers[root]; !seen {
			numbers[root] = int32(len(numbers))
		}
		clusters[i] = numbers[root]
	}
	return clusters
}
