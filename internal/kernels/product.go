package kernels

// lanes is how many numbers a vector holds, and how many columns the products
// take in a step.
const lanes = 4

// AddProduct adds matrix × x to sums. The matrix is column-major, with len(sums)
// rows and len(x) columns. Columns are added in order, and every operation is rounded.
func AddProduct(matrix, x, sums []float64) {
	done := 0
	if useAVX2 && len(sums) >= lanes {
		done = len(sums) &^ (lanes - 1)
		addProductAVX2(matrix[:len(x)*len(sums)], x, sums)
	}
	addProductFrom(done, matrix, x, sums)
}

// addProductFrom leaves out the rows before first. Here and below, converting a
// product keeps the compiler from fusing it into a sum.
func addProductFrom(first int, matrix, x, sums []float64) {
	rows := len(sums)
	if sums = sums[first:]; len(sums) == 0 {
		return
	}
	column := func(j int) []float64 { return matrix[j*rows+first:][:len(sums)] }
	j := 0
	for ; j+lanes <= len(x); j += lanes {
		a, b, c, d := column(j), column(j+1), column(j+2), column(j+3)
		xa, xb, xc, xd := x[j], x[j+1], x[j+2], x[j+3]
		for i := range sums {
			sums[i] = sums[i] + float64(a[i]*xa) + float64(b[i]*xb) + float64(c[i]*xc) + float64(d[i]*xd)
		}
	}
	for ; j < len(x); j++ {
		a, xa := column(j), x[j]
		for i := range sums {
			sums[i] += float64(a[i] * xa)
		}
	}
}

// AddTransposedProduct adds to sums[j] the dot product of column j and y. The
// matrix is column-major, with len(y) rows and len(sums) columns.
//
// Rows go to four totals in turn, which are added to the sum as (a+b) + (c+d).
// Up to three last rows are then added singly. Every operation is rounded.
func AddTransposedProduct(matrix, y, sums []float64) {
	rows, whole, done := len(y), len(y)&^(lanes-1), 0
	if useAVX2 && whole > 0 && len(sums) >= lanes {
		done = len(sums) &^ (lanes - 1)
		addTransposedProductAVX2(matrix[:done*rows], y, sums[:done])
	}
	for j := done; j < len(sums) && whole > 0; j++ {
		sums[j] += dotInLanes(matrix[j*rows:][:whole], y)
	}
	for i := whole; i < rows; i++ {
		for j := range sums {
			sums[j] += float64(matrix[j*rows+i] * y[i])
		}
	}
}

func dotInLanes(x, y []float64) float64 {
	var a, b, c, d float64
	y = y[:len(x)]
	for i := lanes - 1; i < len(x); i += lanes {
		a += float64(x[i-3] * y[i-3])
		b += float64(x[i-2] * y[i-2])
		c += float64(x[i-1] * y[i-1])
		d += float64(x[i] * y[i])
	}
	return (a + b) + (c + d)
}
