package search

import (
	"encoding/binary"
	"slices"
)

// standing is what is known of a choice.
type standing uint8

const (
	open standing = iota
	// nearFailure is untried, and one step in one parameter from a failure.
	nearFailure
	tried
)

// grid holds only the choices that are not open, so it may be of any size.
type grid struct {
	sizes     []int
	standings map[string]standing
}

func newGrid(sizes []int) grid { return grid{sizes, map[string]standing{}} }

func keyOf(choice []int) string {
	var key []byte
	for _, index := range choice {
		key = binary.AppendVarint(key, int64(index))
	}
	return string(key)
}

func (g grid) holds(choice []int) bool {
	return slices.EqualFunc(choice, g.sizes, func(index, size int) bool { return 0 <= index && index < size })
}

func (g grid) standingOf(choice []int) standing { return g.standings[keyOf(choice)] }

func (g grid) markTried(choice []int) { g.standings[keyOf(choice)] = tried }

func (g grid) markFailed(choice []int) {
	g.markTried(choice)
	for parameter := range choice {
		for _, step := range []int{-1, 1} {
			neighbour := slices.Clone(choice)
			if neighbour[parameter] += step; g.holds(neighbour) && g.standingOf(neighbour) == open {
				g.standings[keyOf(neighbour)] = nearFailure
			}
		}
	}
}

// firstFrom goes once round the grid, from start, for a choice of some standing.
func (g grid) firstFrom(start []int, wanted standing) (choice []int, found bool) {
	for choice = slices.Clone(start); g.standingOf(choice) != wanted; {
		for parameter, size := range g.sizes {
			if choice[parameter] = (choice[parameter] + 1) % size; choice[parameter] != 0 {
				break
			}
		}
		if slices.Equal(choice, start) {
			return nil, false
		}
	}
	return choice, true
}
