package kernels

import "math"

// exponential holds what both forms need to compute e^x as 2^k × e^r, where k is
// whole and |r| is at most ln(2)/2. The assembly reads its fields in order.
type exponential struct {
	// least is where results are about to lose precision, and are made 0 instead.
	least float64
	log2e float64
	// Adding rounder leaves k, biased as an exponent is, in a number's lowest bits.
	rounder float64
	// ln2High has so few digits that k times it is exact, and ln2Low is the rest.
	ln2High, ln2Low float64
	// series is 1/n! from n = 0. The next term is below the last bit of the sum.
	series [14]float64
}

var exp = func() exponential {
	const ln2High = 0x1.62e42fp-1
	e := exponential{least: -708, log2e: math.Log2E, rounder: 0x1.8p52 + 1023, ln2High: ln2High, ln2Low: math.Ln2 - ln2High}
	factorial := 1.0
	for n := range e.series {
		e.series[n] = 1 / factorial
		factorial *= float64(n + 1)
	}
	return e
}()

// Logistic sets results[i] to 1/(1+e^-x[i]). The two may be the same slice.
func Logistic(x, results []float64) {
	done := 0
	if useAVX2 && len(x) >= lanes {
		done = len(x) &^ (lanes - 1)
		logisticAVX2(x[:done], results[:done], &exp)
	}
	for i := done; i < len(x); i++ {
		results[i] = logistic(x[i])
	}
}

// logistic takes the power of -|x|, which cannot overflow. It does not use
// math.Exp, whose last bit depends on the processor.
func logistic(x float64) float64 {
	power := exp.of(-math.Abs(x))
	numerator := [2]float64{1, power}[math.Float64bits(x)>>63]
	return numerator / (1 + power)
}

// of needs an x that is not above 0. It sums the series' even and odd terms apart,
// so that the processor can overlap them.
func (e *exponential) of(x float64) float64 {
	if x < e.least {
		return 0
	}
	rounded := float64(x*e.log2e) + e.rounder
	k := rounded - e.rounder
	r := x - float64(k*e.ln2High) - float64(k*e.ln2Low)
	even, odd, rr := e.series[12], e.series[13], square(r)
	for n := 10; n >= 0; n -= 2 {
		even, odd = float64(even*rr)+e.series[n], float64(odd*rr)+e.series[n+1]
	}
	return float64((even + float64(odd*r)) * math.Float64frombits(math.Float64bits(rounded)<<52))
}
