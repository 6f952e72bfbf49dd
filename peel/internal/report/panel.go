package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A panel is series on a pair of axes.
type panel struct {
	title  string
	x, y   axis
	series []series
	// gaps are stretches of x without data.
	gaps [][2]float64
}

type seriesKind int

const (
	// joined has markers and a line, scattered only the markers, and trace only the line.
	joined seriesKind = iota
	scattered
	trace
)

type series struct {
	name  string
	style style
	kind  seriesKind
	// points are in order of x. One without values breaks the line.
	points []point
}

type point struct {
	x     float64
	y     spread
	label string
}

func (p panel) draw(c *canvas, left, top, width float64) {
	var xs, ys []float64
	for _, s := range p.series {
		for _, at := range s.points {
			xs = append(xs, at.x)
			if at.y.n > 0 {
				ys = append(ys, at.y.low, at.y.high)
			}
		}
	}
	for _, gap := range p.gaps {
		xs = append(xs, gap[:]...)
	}
	y := p.y.fit(ys, top+panelHeight-44, top+26)
	labels := slices.Max(collect(y.ticks, func(t tick) float64 { return textWidth(t.label) }))
	x := p.x.fit(xs, left+32+max(labels, 20), left+width-18)

	c.text(left+width/2+12, top+15, centredText+boldText, shorten(p.title, int(width/letter)-4))
	c.uprightText(left+18, (y.from+y.to)/2, shorten(p.y.label, 36))
	for _, t := range y.ticks {
		c.line(x.from, y.position(t.value), x.to, y.position(t.value), grid)
		c.text(x.from-6, y.position(t.value)+4, rightText, t.label)
	}
	for _, gap := range p.gaps {
		c.rectangle(x.position(gap[0]), y.to, max(2, x.position(gap[1])-x.position(gap[0])), y.from-y.to, gapColour)
	}
	c.line(x.from, y.from, x.from, y.to, ink)
	x.drawAcross(c, y.from, p.x.label)
	for _, s := range p.series {
		s.draw(c, x, y)
	}
}

func (s series) draw(c *canvas, x, y scale) {
	for _, stretch := range s.stretches() {
		switch {
		case s.kind != scattered && len(stretch) > 1:
			var path strings.Builder
			command := 'M'
			for _, at := range thin(stretch, x) {
				fmt.Fprintf(&path, "%c%.1f %.1f", command, x.position(at.x), y.position(at.y.median))
				command = 'L'
			}
			c.stroke(path.String(), s.style)
		case s.kind == trace:
			c.marker(x.position(stretch[0].x), y.position(stretch[0].y.median), style{colour: s.style.colour, fill: s.style.colour, marker: dot})
		}
		if s.kind != trace {
			for _, at := range stretch {
				at.draw(c, x, y, s.style)
			}
		}
	}
}

func (p point) draw(c *canvas, x, y scale, s style) {
	across, up := x.position(p.x), y.position(p.y.median)
	if p.y.low < p.y.high {
		low, high := y.position(p.y.low), y.position(p.y.high)
		c.element(`<path d="M%.1f %.1fh8m-4 0V%.1fm-4 0h8" fill="none" stroke="%s"/>`, across-4, low, high, s.colour)
	}
	c.marker(across, up, s)
	c.text(across+5, up-6, leftText, p.label)
}

func (s series) drawSample(c *canvas, x, y, width float64) {
	if s.kind != scattered {
		c.stroke(fmt.Sprintf("M%.1f %.1fh%.0f", x, y, width), s.style)
	}
	if s.kind != trace {
		c.marker(x+width/2, y, s.style)
	}
}

// stretches are the points between those without values.
func (s series) stretches() (stretches [][]point) {
	start := 0
	for i := 0; i <= len(s.points); i++ {
		if i == len(s.points) || s.points[i].y.n == 0 {
			if i > start {
				stretches = append(stretches, s.points[start:i])
			}
			start = i + 1
		}
	}
	return stretches
}

// thin keeps the lowest and the highest point of each column of pixels, so hours of samples make a small file.
func thin(points []point, x scale) (kept []point) {
	byHeight := func(a, b point) int { return cmp.Compare(a.y.median, b.y.median) }
	for _, column := range groupBy(points, func(p point) float64 { return math.Floor(x.position(p.x)) }) {
		if len(column) > 2 {
			column = []point{slices.MinFunc(column, byHeight), slices.MaxFunc(column, byHeight)}
			slices.SortFunc(column, byX)
		}
		kept = append(kept, column...)
	}
	return kept
}

func byX(a, b point) int { return cmp.Compare(a.x, b.x) }
