package main

import (
	"bufio"
	"bytes"
	"math"
	"slices"
	"strconv"
)

// numbersOf has each core's rows, one after another.
func numbersOf(text []byte, width int) [][]float64 {
	return overLines(text, func(lines []byte) []float64 {
		numbers := make([]float64, width*bytes.Count(lines, []byte("\n")))
		for i := range numbers {
			numbers[i], lines = decimal(lines)
		}
		return numbers
	})
}

func sumOf(parts [][]float64) []float64 {
	for _, part := range parts[1:] {
		for i, value := range part {
			parts[0][i] += value
		}
	}
	return parts[0]
}

// kMeans is for two dimensions. It takes four points at a time, so that their comparisons overlap.
func kMeans() {
	points, centres := numbersOf(load(*input), 2), slices.Concat(numbersOf(load(*centroids), 2)...)
	for range *iterations {
		sums := sumOf(onEachCore(func(core int) []float64 {
			sums := make([]float64, len(centres)/2*3)
			for group := range slices.Chunk(points[core], 8) {
				var p [8]float64
				copy(p[:], group)
				for i, centre := range nearestOfFour(&p, centres) {
					if 2*i < len(group) {
						own := sums[3*centre:]
						own[0], own[1], own[2] = own[0]+p[2*i], own[1]+p[2*i+1], own[2]+1
					}
				}
			}
			return sums
		}))
		for centre := range len(centres) / 2 {
			if own := sums[3*centre:]; own[2] > 0 {
				centres[2*centre], centres[2*centre+1] = own[0]/own[2], own[1]/own[2]
			}
		}
	}
	writePart(0, "id,x1,x2\n", func(w *bufio.Writer) {
		for centre := range len(centres) / 2 {
			writeRow(w, []byte(strconv.Itoa(centre)), centres[2*centre:][:2]...)
		}
	})
}

// nearestOfFour has no branches: distances order as their bits do, whose last 8 it gives to the centre's number.
func nearestOfFour(p *[8]float64, centres []float64) [4]uint8 {
	var a, b, c, d uint64 = math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64
	for i := 0; i+1 < len(centres); i += 2 {
		x, y, number := centres[i], centres[i+1], uint64(i)/2
		rank := func(dx, dy float64) uint64 { return math.Float64bits(dx*dx+dy*dy)&^0xff | number }
		a, b, c, d = min(a, rank(p[0]-x, p[1]-y)), min(b, rank(p[2]-x, p[3]-y)), min(c, rank(p[4]-x, p[5]-y)), min(d, rank(p[6]-x, p[7]-y))
	}
	return [4]uint8{uint8(a), uint8(b), uint8(c), uint8(d)}
}

// regress keeps the intercept where a row has its label.
func regress() {
	text := load(*input)
	width := bytes.Count(text[:bytes.IndexByte(text, '\n')], []byte(",")) + 1
	parts, weights, rows := numbersOf(after(text, '\n'), width), make([]float64, width), 0
	for _, part := range parts {
		rows += len(part) / width
	}
	for range *iterations {
		for i, slope := range sumOf(onEachCore(func(core int) []float64 { return gradient(parts[core], weights) })) {
			weights[i] -= 0.1 * slope / float64(rows)
		}
	}
	writePart(0, "feature,weight\n", func(w *bufio.Writer) {
		for i, weight := range weights {
			writeRow(w, []byte(strconv.Itoa((i+1)%width)), weight)
		}
	})
}

// gradient takes four rows at a time through both passes.
func gradient(rows, weights []float64) []float64 {
	sums, width, last := make([]float64, len(weights)), len(weights), len(weights)-1
	for group := range slices.Chunk(rows, 4*width) {
		count := len(group) / width
		if count < 4 {
			group = append(group, make([]float64, (4-count)*width)...)
		}
		a, b, c, d := group[:last], group[width:][:last], group[2*width:][:last], group[3*width:][:last]
		var za, zb, zc, zd float64
		for i, weight := range weights[:last] {
			za, zb, zc, zd = za+weight*a[i], zb+weight*b[i], zc+weight*c[i], zd+weight*d[i]
		}
		var errors [4]float64
		for row, z := range []float64{za, zb, zc, zd}[:count] {
			errors[row] = 1/(1+math.Exp(-z-weights[last])) - group[row*width+last]
			sums[last] += errors[row]
		}
		ea, eb, ec, ed, slopes := errors[0], errors[1], errors[2], errors[3], sums[:last]
		for i := range slopes {
			slopes[i] += ea*a[i] + eb*b[i] + ec*c[i] + ed*d[i]
		}
	}
	return sums
}
