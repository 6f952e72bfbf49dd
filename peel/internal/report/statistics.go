package report

import (
	"math"
	"slices"

	"github.com/sluice-engine/sluice/internal/stats"
)

// spread is the median and the range of n values.
type spread struct {
	n                 int
	median, low, high float64
}

func spreadOf(values []float64) spread {
	n := len(values)
	if n == 0 {
		return spread{}
	}
	values = slices.Sorted(slices.Values(values))
	return spread{n, stats.Median(values), values[0], values[n-1]}
}

func (s spread) times(factor float64) spread {
	return spread{s.n, s.median * factor, s.low * factor, s.high * factor}
}

func exactly(value float64) spread { return spread{1, value, value, value} }

func mean(values []float64) (m float64) {
	for _, value := range values {
		m += value
	}
	return m / float64(len(values))
}

func geometricMean(values []float64) float64 { return math.Exp(mean(collect(values, math.Log))) }

// varianceOfMean needs two values or more.
func varianceOfMean(values []float64) float64 {
	centre := mean(values)
	return mean(collect(values, func(v float64) float64 { return (v - centre) * (v - centre) })) / float64(len(values)-1)
}

// ratioInterval is Welch's 99% confidence interval for the ratio of geometric means, after to before. A test of ranks
// would assume less, but with three runs a side none can reach even 95%. Each side needs two positive values or more.
func ratioInterval(before, after []float64) (low, high float64) {
	a, b := collect(before, math.Log), collect(after, math.Log)
	va, vb := varianceOfMean(a), varianceOfMean(b)
	margin := 0.0
	if va+vb > 0 {
		freedom := (va + vb) * (va + vb) / (va*va/float64(len(a)-1) + vb*vb/float64(len(b)-1))
		// Welch's own figure is too generous to a small, noisy side: 3 runs against 10 gave 3% false alarms.
		if len(a) != len(b) {
			freedom = float64(min(len(a), len(b)) - 1)
		}
		margin = student99(freedom) * math.Sqrt(va+vb)
	}
	shift := mean(b) - mean(a)
	return math.Exp(shift - margin), math.Exp(shift + margin)
}

// student99 is the two-sided 99% point of Student's t. Between and beyond the table's entries it errs on the high side.
func student99(freedom float64) float64 {
	points := [...]float64{63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169, 3.106, 3.055, 3.012, 2.977, 2.947, 2.921, 2.898, 2.878}
	if freedom >= float64(len(points)) {
		return points[len(points)-1]
	}
	whole, fraction := math.Modf(max(freedom, 1))
	return points[int(whole)-1]*(1-fraction) + points[int(whole)]*fraction
}
