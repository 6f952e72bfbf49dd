package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLogistic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	edges := []float64{0, 5e-324, 1e-17, math.Ln2 / 2, 36.7, 37, 707.9, 708, 708.1, 746, 1e18, math.MaxFloat64, math.Inf(1), math.NaN()}
	x := slices.Clone(edges)
	for _, edge := range edges {
		x = append(x, -edge)
	}
	x = append(x, draw(20_003, func() float64 { return random.NormFloat64() * math.Exp2(float64(random.IntN(14)-4)) })...)
	got := slices.Clone(x)
	Logistic(got, got)
	for i, x := range x {
		want := 1 / (1 + math.Exp(-x))
		if x < -708 {
			want = 0
		}
		if !sameBits(got[i], logistic(x)) || math.Abs(got[i]-want) > 1e-15*want || math.IsNaN(got[i]) != math.IsNaN(x) {
			t.Fatalf("at %v: got %v and the portable %v, want %v", x, got[i], logistic(x), want)
		}
	}
}
