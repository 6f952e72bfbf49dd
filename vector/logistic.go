package vector

import (
	"fmt"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// Logistic sets results[i] to 1/(1+e^-x[i]), within a relative 1e-15. Below -708
// it gives 0, and NaN gives NaN. The two may be the same slice.
//
// It panics unless they have the same length.
func Logistic(x, results []float64) {
	if len(results) != len(x) {
		panic(fmt.Sprintf("vector: Logistic has %d numbers but room for %d results", len(x), len(results)))
	}
	kernels.Logistic(x, results)
}
