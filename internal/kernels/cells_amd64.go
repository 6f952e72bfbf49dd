package kernels

//go:noescape
func stopsAVX2(text string, separator byte, stops []int32) int

//go:noescape
func decimalsAVX2(text string, bounds []int32, stride int, mark byte, values []float64) int

// Both tables go by the place of the mark in a vector that ends with the cell,
// which is 16 if there is none. markShuffles closes the gap that the mark leaves.
//
//nolint:unused // read by decimalsAVX2
var markShuffles, markDivisors = func() (shuffles [17][16]byte, divisors [17][2]float64) {
	for mark, divisor := 16, 1.0; mark >= 0; mark-- {
		for i := range shuffles[mark] {
			if shuffles[mark][i] = byte(i); i <= mark && mark < 16 {
				shuffles[mark][i]-- // 0xff, at 0, gives a zero
			}
		}
		if divisors[mark] = [2]float64{divisor, -divisor}; mark < 16 {
			divisor *= 10
		}
	}
	return shuffles, divisors
}()
