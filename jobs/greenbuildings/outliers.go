package greenbuildings

import (
	"math"

	op "github.com/sluice-engine/sluice/operators"
)

// findOutliers emits the readings beyond two standard deviations of the mean,
// taking the window as the whole population.
func findOutliers(window op.Windowed[string, []reading], emit func(reading)) {
	readings := window.Value
	// Measuring from one of the values keeps equal values at exactly no distance.
	origin, n := readings[0].Value, float64(len(readings))
	var mean, variance float64
	for _, r := range readings {
		mean += (r.Value - origin) / n
	}
	for _, r := range readings {
		deviation := r.Value - origin - mean
		variance += deviation * deviation / n
	}
	// One odd value among five lies exactly on the limit, where rounding must not decide.
	limit := 2 * math.Sqrt(variance) * (1 + 1e-9)
	for _, r := range readings {
		if math.Abs(r.Value-origin-mean) > limit {
			emit(r)
		}
	}
}
