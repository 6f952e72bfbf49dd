// Package fpgrowth finds the sets of items that many transactions share.
//
// The work divides by a set's greatest item: [Project] cuts each transaction into
// what each item needs of it, and [Mine] takes one item's projections. Trees are
// smallest if items are numbered from the most frequent.
package fpgrowth

import (
	"iter"
	"slices"
)

// Project emits each distinct item of a transaction with the lesser ones, in
// ascending order. The slices share memory, and must not be changed.
func Project(transaction []int32, emit func(item int32, lesser []int32)) {
	items := slices.Compact(slices.Sorted(slices.Values(transaction)))
	for i, item := range items {
		emit(item, items[:i:i])
	}
}

// Mine emits each set of up to maxLength items whose greatest is item and that at
// least minCount transactions hold. It takes the item's projections, each with how
// often it occurs, and reads them twice. The set is only lent to emit.
func Mine(item int32, projections iter.Seq2[[]int32, int64], minCount int64, maxLength int, emit func(set []int32, count int64)) {
	var grow func(set []int32, paths iter.Seq2[[]int32, int64])
	grow = func(set []int32, paths iter.Seq2[[]int32, int64]) {
		total, counts := int64(0), map[int32]int64{}
		for path, count := range paths {
			total += count
			for _, item := range path {
				counts[item] += count
			}
		}
		if total < minCount {
			return
		}
		if emit(set, total); len(set) == maxLength {
			return
		}
		t := newTree()
		for path, count := range paths {
			t.add(path, count, func(item int32) bool { return counts[item] >= minCount })
		}
		for item := range t.latest {
			grow(append(set, item), t.pathsAbove(item))
		}
	}
	grow([]int32{item}, projections)
}

// A tree is an FP-tree: transactions that begin alike share nodes. Node 0 is the root.
type tree struct {
	nodes    []node
	children map[edge]int32
	latest   map[int32]int32 // the head of each item's chain of nodes
}

type edge struct{ parent, item int32 }

type node struct {
	edge
	previous int32 // of the same item
	count    int64
}

func newTree() *tree { return &tree{make([]node, 1), map[edge]int32{}, map[int32]int32{}} }

func (t *tree) add(path []int32, count int64, frequent func(item int32) bool) {
	var at int32
	for _, item := range path {
		if !frequent(item) {
			continue
		}
		step := edge{at, item}
		if at = t.children[step]; at == 0 {
			at = int32(len(t.nodes))
			t.nodes = append(t.nodes, node{edge: step, previous: t.latest[item]})
			t.children[step], t.latest[item] = at, at
		}
		t.nodes[at].count += count
	}
}

// pathsAbove is the item's conditional pattern base. Each path is only lent.
func (t *tree) pathsAbove(item int32) iter.Seq2[[]int32, int64] {
	return func(yield func([]int32, int64) bool) {
		var path []int32
		for at := t.latest[item]; at != 0; at = t.nodes[at].previous {
			path = path[:0]
			for above := t.nodes[at].parent; above != 0; above = t.nodes[above].parent {
				path = append(path, t.nodes[above].item)
			}
			if slices.Reverse(path); !yield(path, t.nodes[at].count) {
				return
			}
		}
	}
}
