package spill

import (
	"bytes"
	"slices"
	"sort"
	"strings"
)

// maxLabel is how much of a block's first key is kept as its label.
const maxLabel = 256

// Block is one block of an exported run, wherever that is kept.
type Block interface {
	// Label is what LabelOf made of its first key.
	Label() string
	StartsRun() bool
	Size() int
	Read(*Buffer) ([]byte, error)
}

// LabelOf is a block's first key, or the start of a long one.
func LabelOf(firstKey []byte) string { return string(firstKey[:min(len(firstKey), maxLabel)]) }

// Range returns what the runs in blocks hold of one of so many ranges of keys.
//
// The blocks' labels are a sample of the keys, at even steps through each run.
// The ranges are cut at labels so as to have about as many bytes each, and all
// who are given the same blocks cut them alike. Equal keys are in one range.
func Range(blocks []Block, index, ranges int) (runs []Run) {
	from, until := cut(blocks, index, ranges)
	if until != nil && *until == from {
		return nil
	}
	for len(blocks) > 0 {
		length := 1 + slices.IndexFunc(blocks[1:], Block.StartsRun)
		if length == 0 {
			length = len(blocks)
		}
		run := blocks[:length]
		blocks = blocks[length:]
		if until != nil {
			run = run[:firstFrom(run, *until)]
		}
		if run = run[max(0, firstFrom(run, from)-1):]; len(run) > 0 {
			runs = append(runs, within(run, from, until))
		}
	}
	return runs
}

// cut returns a range's first key and the next range's, which is nil for the last.
func cut(blocks []Block, index, ranges int) (from string, until *string) {
	if ranges == 1 || len(blocks) == 0 {
		return "", nil
	}
	sample := slices.Clone(blocks)
	slices.SortFunc(sample, func(a, b Block) int { return strings.Compare(a.Label(), b.Label()) })
	var total int64
	for _, block := range sample {
		total += int64(block.Size())
	}
	startOf := func(index int) string {
		at, wanted := 0, total/int64(ranges)*int64(index)
		for ; at < len(sample)-1 && wanted >= int64(sample[at].Size()); at++ {
			wanted -= int64(sample[at].Size())
		}
		return sample[at].Label()
	}
	if index > 0 {
		from = startOf(index)
	}
	if index < ranges-1 {
		until = new(startOf(index + 1))
	}
	return from, until
}

// firstFrom is the first of a run's blocks that has no key below a label.
func firstFrom(run []Block, label string) int {
	return sort.Search(len(run), func(i int) bool { return run[i].Label() >= label })
}

// within is the entries of blocks that are in a range. Only the first and the last block can have others.
func within(blocks []Block, from string, until *string) Run {
	run, next := Run{}, 0
	for _, block := range blocks {
		run.Largest = max(run.Largest, block.Size())
	}
	run.Next = func(into *Buffer) (block []byte, err error) {
		for ; len(block) == 0 && err == nil && next < len(blocks); next++ {
			if block, err = blocks[next].Read(into); next == 0 {
				block = block[lengthBelow(block, []byte(from)):]
			}
			if next == len(blocks)-1 && until != nil {
				block = block[:lengthBelow(block, []byte(*until))]
			}
		}
		return block, err
	}
	return run
}

// lengthBelow is the bytes of a block's entries whose keys are below a label.
func lengthBelow(block, label []byte) (length int) {
	for length < len(block) && bytes.Compare(keyOf(block[length:]), label) < 0 {
		_, _, end := bounds(block[length:])
		length += end
	}
	return length
}
