//go:build unix

package kernels

import (
	"math/rand/v2"
	"testing"
)

func TestProductsAndLogisticStayInTheirSlices(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	matrixPage, xPage, yPage := guardedPage(t), guardedPage(t), guardedPage(t)
	for rows := 1; rows <= 18; rows++ {
		y := beforeGuard(yPage, draw(rows, random.Float64))
		for columns := 1; columns <= 10; columns++ {
			checkProducts(t, beforeGuard(matrixPage, draw(rows*columns, random.Float64)), beforeGuard(xPage, draw(columns, random.Float64)), y)
		}
		Logistic(y, beforeGuard(xPage, y))
	}
}
