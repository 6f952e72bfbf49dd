// Package stats has the statistics that benchmarks and experiments share.
package stats

import "slices"

// Median takes at least one value.
func Median[T ~int64 | ~float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
