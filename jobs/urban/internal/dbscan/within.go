package dbscan

// fewSpots is how many spots are compared with all others sooner than divided.
const fewSpots = 8

// anyWithin reports whether a spot of a and one of b have a squared distance of at
// most reach. It reorders both. Two crowds just out of reach would take quadratic
// time pair by pair, so it halves them and drops what is too far from the other's box.
func anyWithin(a, b []spot, reach float64) bool {
	if min(len(a), len(b)) > fewSpots {
		if a[0].at.squaredDistance(b[0].at) <= reach {
			return true
		}
		a = boxOf(b).near(a, reach)
	}
	if min(len(a), len(b)) <= fewSpots {
		return anyPairWithin(a, b, reach)
	}
	boxA := boxOf(a)
	if b = boxA.near(b, reach); len(b) == 0 {
		return false
	}
	if boxB := boxOf(b); boxB.low.squaredDistance(boxB.high) > boxA.low.squaredDistance(boxA.high) {
		a, b, boxA = b, a, boxB
	}
	axis := boxA.longestAxis()
	middle := (boxA.low[axis] + boxA.high[axis]) / 2
	half := partition(a, func(s spot) bool { return s.at[axis] < middle })
	if half == 0 { // each crowd is at one position
		return anyPairWithin(a[:1], b[:1], reach)
	}
	return anyWithin(a[:half], b, reach) || anyWithin(a[half:], b, reach)
}

func anyPairWithin(a, b []spot, reach float64) bool {
	for i := range a {
		for j := range b {
			if a[i].at.squaredDistance(b[j].at) <= reach {
				return true
			}
		}
	}
	return false
}

type box struct{ low, high vector }

func boxOf(spots []spot) box {
	b := box{spots[0].at, spots[0].at}
	for _, s := range spots {
		for axis, x := range s.at {
			b.low[axis], b.high[axis] = min(b.low[axis], x), max(b.high[axis], x)
		}
	}
	return b
}

// near moves the spots within reach of b to the front, and returns them.
func (b box) near(spots []spot, reach float64) []spot {
	return spots[:partition(spots, func(s spot) bool {
		var nearest vector
		for axis, x := range s.at {
			nearest[axis] = min(max(x, b.low[axis]), b.high[axis])
		}
		return s.at.squaredDistance(nearest) <= reach
	})]
}

func (b box) longestAxis() (longest int) {
	for axis := range b.low {
		if b.high[axis]-b.low[axis] > b.high[longest]-b.low[longest] {
			longest = axis
		}
	}
	return longest
}
