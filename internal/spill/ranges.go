package spill

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sort"
)

// samplesPerRange is how many labels each range is cut from.
const samplesPerRange = 256

// ExportedRun is a run that a Sorter has passed on, wherever that is kept.
type ExportedRun interface {
	Blocks() int
	Bytes() int64
	Label(block int) string
	Size(block int) int
	Read(block int, into *Buffer) ([]byte, error)
}

// Range returns what some runs hold of one of so many ranges of keys.
//
// The blocks' labels are a sample of the keys, at even steps through each run.
// The ranges are cut at labels so as to have about as many bytes each, and all
// who are given the same runs cut them alike. Equal keys are in one range.
func Range(all []ExportedRun, index, ranges int) (runs []Run) {
	var from string
	var until *string
	if sample := sampleLabels(all, ranges); len(sample) > 0 {
		if index > 0 {
			from = sample[index*len(sample)/ranges]
		}
		if index < ranges-1 {
			until = &sample[(index+1)*len(sample)/ranges]
		}
	}
	for _, run := range all {
		first, end := max(0, firstFrom(run, from)-1), run.Blocks()
		if until != nil {
			end = firstFrom(run, *until)
		}
		if first < end {
			runs = append(runs, within(run, first, end, from, until))
		}
	}
	return runs
}

// sampleLabels returns, in order, the label of the block at some place in each
// of as many equal stretches of the runs' bytes.
func sampleLabels(runs []ExportedRun, ranges int) (sample []string) {
	var total, before float64
	for _, run := range runs {
		total += float64(run.Bytes())
	}
	// Places at even steps could be at the same depth in every run.
	random, count := rand.New(rand.NewPCG(0, 0)), min(samplesPerRange*ranges, 1<<16)
	for i := 0; i < count && ranges > 1 && total > 0; i++ {
		place := (float64(i) + random.Float64()) * total / float64(count)
		for len(runs) > 1 && place >= before+float64(runs[0].Bytes()) {
			before, runs = before+float64(runs[0].Bytes()), runs[1:]
		}
		blocks := runs[0].Blocks()
		sample = append(sample, runs[0].Label(min(blocks-1, int((place-before)/float64(runs[0].Bytes())*float64(blocks)+0.5))))
	}
	slices.Sort(sample)
	return sample
}

// firstFrom is the first of a run's blocks that has no key below a label.
func firstFrom(run ExportedRun, label string) int {
	return sort.Search(run.Blocks(), func(i int) bool { return run.Label(i) >= label })
}

// within is the entries of some blocks that are in a range. Only the first and the last block can have others.
func within(exported ExportedRun, first, end int, from string, until *string) Run {
	run, next := Run{}, first
	for block := first; block < end; block++ {
		run.Largest = max(run.Largest, exported.Size(block))
	}
	run.Next = func(into *Buffer) (block []byte, err error) {
		for ; len(block) == 0 && err == nil && next < end; next++ {
			if block, err = exported.Read(next, into); next == first {
				block = block[lengthBelow(block, []byte(from)):]
			}
			if next == end-1 && until != nil {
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
