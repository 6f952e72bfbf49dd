package control

import (
	"math"
	"slices"
)

// Histogram counts the values up to each of its rising bounds, and above the one
// before. Its last count is of those above them all.
type Histogram struct {
	Bounds []float64 `json:"bounds"`
	Counts []int64   `json:"counts"`
	Sum    float64   `json:"sum"`
}

// NewHistogram returns an empty one. It keeps the bounds.
func NewHistogram(bounds []float64) Histogram {
	return Histogram{Bounds: bounds, Counts: make([]int64, len(bounds)+1)}
}

// Observe counts a finite value.
func (h *Histogram) Observe(value float64) {
	h.count(value, 1)
	h.addToSum(value)
}

// Add takes in another's values, each as if it were its bucket's bound.
func (h *Histogram) Add(other Histogram) {
	for i, bound := range other.Bounds {
		h.count(bound, other.Counts[i])
	}
	h.count(math.Inf(1), other.Counts[len(other.Bounds)])
	h.addToSum(other.Sum)
}

func (h *Histogram) count(value float64, times int64) {
	bucket, _ := slices.BinarySearch(h.Bounds, value)
	h.Counts[bucket] += times
}

// addToSum keeps the sum finite, as JSON needs.
func (h *Histogram) addToSum(value float64) {
	h.Sum = max(-math.MaxFloat64, min(h.Sum+value, math.MaxFloat64))
}
