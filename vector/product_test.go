package vector

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestProductsAndLogistic(t *testing.T) {
	b := Block{2, []float64{1, 2, 3, 10, 20, 30}}
	byRow, byColumn := []float64{8, 16, -1000}, []float64{1, 1}
	AddProduct(b, []float64{2, -1}, byRow)
	Logistic(byRow, byRow)
	AddTransposedProduct(b, byRow, byColumn)
	AddProduct(Block{}, nil, nil)
	AddTransposedProduct(Block{}, nil, nil)
	if got := fmt.Sprint(byRow, byColumn); got != "[0.5 0.5 0] [2.5 16]" {
		t.Errorf("got %s", got)
	}
}

func TestCutKeepsRowsInOrder(t *testing.T) {
	appendRows := func(rows []float64, b Block) []float64 {
		for i := range b.RowCount() {
			rows = b.AppendRow(rows, i)
		}
		return rows
	}
	random := rand.New(rand.NewPCG(1, 2))
	for rows := range 12 {
		for most := 1; most <= 5; most++ {
			b, _ := randomRows(random, rows, 3, 1)
			want := appendRows(nil, b)
			var pieces []Block
			Cut(b, most, func(piece Block) { pieces = append(pieces, piece) })
			var got []float64
			for _, piece := range pieces {
				got = appendRows(got, piece)
			}
			if !slices.Equal(got, want) || len(pieces) != (rows+most-1)/most {
				t.Fatalf("%d rows by %d: got %v, want the rows %v", rows, most, pieces, want)
			}
		}
	}
}

func TestWrongLengthsPanicClearly(t *testing.T) {
	b, two, three := Block{2, make([]float64, 6)}, make([]float64, 2), make([]float64, 3)
	for want, misuse := range map[string]func(){
		"needs 2 factors and 3 sums, but has 3 and 3": func() { AddProduct(b, three, three) },
		"needs 2 factors and 3 sums, but has 2 and 2": func() { AddProduct(b, two, two) },
		"needs 3 factors and 2 sums, but has 2 and 2": func() { AddTransposedProduct(b, two, two) },
		"needs 3 factors and 2 sums, but has 3 and 3": func() { AddTransposedProduct(b, three, three) },
		"3 numbers but room for 2":                    func() { Logistic(three, two) },
		"blocks of 0 rows":                            func() { Cut(b, 0, nil) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got panic %q", got)
				}
			}()
			misuse()
		})
	}
}
