// Package prefixspan finds the patterns that many sequences share: items in one
// order, with or without others between them.
//
// The work divides by a pattern's first item: [Project] cuts each sequence into
// what each item needs of it, and [Mine] takes one item's projections.
package prefixspan

import (
	"iter"
	"slices"
)

// Project emits each distinct item of a sequence with what follows its first
// occurrence, as a part of sequence.
func Project(sequence []int32, emit func(item int32, rest []int32)) {
	for i, item := range sequence {
		if slices.Index(sequence, item) == i {
			emit(item, sequence[i+1:])
		}
	}
}

type suffix struct {
	items []int32
	count int64
}

// Mine emits each pattern of up to maxLength items that starts with item and that
// at least minCount sequences hold. It takes the item's projections, each with how
// often it occurs, and keeps them until it returns. The pattern is only lent to emit.
func Mine(item int32, projections iter.Seq2[[]int32, int64], minCount int64, maxLength int, emit func(pattern []int32, count int64)) {
	var grow func(pattern []int32, suffixes []suffix)
	grow = func(pattern []int32, suffixes []suffix) {
		var total int64
		for _, s := range suffixes {
			total += s.count
		}
		if total < minCount {
			return
		}
		if emit(pattern, total); len(pattern) == maxLength {
			return
		}
		after := map[int32][]suffix{}
		for _, s := range suffixes {
			Project(s.items, func(item int32, rest []int32) { after[item] = append(after[item], suffix{rest, s.count}) })
		}
		for item, rests := range after {
			grow(append(pattern, item), rests)
		}
	}
	var suffixes []suffix
	for items, count := range projections {
		suffixes = append(suffixes, suffix{items, count})
	}
	grow([]int32{item}, suffixes)
}
