package report

import (
	"math"
	"slices"
	"strconv"
)

// An axis is what a plot asks of one direction.
type axis struct {
	label string
	// categories stand at 0, 1, 2 and so on.
	categories []string
	// atValues puts ticks at the values plotted, as suits counts of workers, and not at round numbers.
	atValues bool
	// logarithmic needs values above zero. Its round numbers are powers of two.
	logarithmic bool
	// Unless it is tight, an axis of round numbers includes zero and reach.
	tight bool
	reach float64
}

type tick struct {
	value float64
	label string
}

// A scale is an axis fitted to its values, and laid between two positions.
type scale struct {
	low, high   float64
	from, to    float64
	logarithmic bool
	ticks       []tick
}

func (a axis) fit(values []float64, from, to float64) scale {
	s := scale{from: from, to: to, logarithmic: a.logarithmic}
	switch {
	case len(a.categories) > 0:
		s.low, s.high = -0.5, float64(len(a.categories))-0.5
		for i, name := range a.categories {
			s.ticks = append(s.ticks, tick{float64(i), shorten(name, max(4, int((to-from)/letter)/len(a.categories)-1))})
		}
	case a.atValues:
		values = slices.Compact(slices.Sorted(slices.Values(values)))
		s.ticks = labelled(values)
		s.low, s.high = s.transform(values[0]), s.transform(values[len(values)-1])
		margin := (s.high - s.low) / 16
		if margin == 0 {
			margin = 1
		}
		s.low, s.high = s.low-margin, s.high+margin
	case a.logarithmic:
		first, last := math.Floor(math.Log2(slices.Min(values))), math.Ceil(math.Log2(slices.Max(values)))
		var powers []float64
		for n := first; n <= max(last, first+1); n++ {
			powers = append(powers, math.Exp2(n))
		}
		s.low, s.high, s.ticks = s.transform(powers[0]), s.transform(powers[len(powers)-1]), labelled(powers)
	default:
		if !a.tight {
			values = append(slices.Clip(values), 0, a.reach)
		}
		low, high := slices.Min(values), slices.Max(values)
		if a.tight {
			low, high = low-(high-low)/50, high+(high-low)/50
		}
		if slices.Min(values) >= 0 {
			low = max(low, 0)
		}
		round := roundValues(low, high)
		s.low, s.high, s.ticks = round[0], round[len(round)-1], labelled(round)
	}
	return s
}

func (s scale) transform(value float64) float64 {
	if s.logarithmic {
		return math.Log(value)
	}
	return value
}

func (s scale) position(value float64) float64 {
	return s.from + (s.to-s.from)*(s.transform(value)-s.low)/(s.high-s.low)
}

// roundValues covers a range in a few steps of 1, 2 or 5 times a power of ten.
func roundValues(low, high float64) (values []float64) {
	switch size := max(math.Abs(low), math.Abs(high)); {
	case size == 0:
		high = 1
	case high-low < size*1e-9:
		low, high = low-size/10, high+size/10
	}
	const slack = 1e-9
	rough := (high - low) / 6
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if step*multiple >= rough*(1-slack) {
			step *= multiple
			break
		}
	}
	for n := int64(math.Floor(low/step + slack)); n <= int64(math.Ceil(high/step-slack)); n++ {
		values = append(values, float64(n)*step)
	}
	return values
}

// labelled writes large values with k, M or G, the same for all if they are of like size.
func labelled(values []float64) []tick {
	largest := max(math.Abs(values[0]), math.Abs(values[len(values)-1]))
	return collect(values, func(value float64) tick {
		unit, suffix := 1.0, ""
		for i, name := range []string{"k", "M", "G"} {
			if size := math.Pow(1000, float64(i+1)); largest >= max(size, 1e4) && math.Abs(value) >= size/10 {
				unit, suffix = size, name
			}
		}
		return tick{value, strconv.FormatFloat(value/unit, 'g', 10, 64) + suffix}
	})
}

// drawAcross labels a horizontal scale below a height, without the labels that would overlap.
func (s scale) drawAcross(c *canvas, y float64, label string) {
	c.line(s.from, y, s.to, y, ink)
	free := math.Inf(-1)
	for _, t := range s.ticks {
		x, half := s.position(t.value), textWidth(t.label)/2
		c.line(x, y, x, y+4, ink)
		if x-half >= free {
			c.text(x, y+17, centredText, t.label)
			free = x + half + 3
		}
	}
	c.text((s.from+s.to)/2, y+34, centredText, shorten(label, int((s.to-s.from)/letter)+8))
}
