package report

import "slices"

// A figure is one SVG: a title, a legend, either panels or bars, and notes.
type figure struct {
	title  string
	panels []panel
	bars   []bar
	// barLabel is what the bars measure.
	barLabel string
	notes    []string
}

const (
	figureMargin = 8
	lineHeight   = 17
	panelHeight  = 250
	barsWidth    = 760
)

// grid gives panels less width the more there are.
func (f figure) grid() (columns int, width float64) {
	switch len(f.panels) {
	case 0:
		return 1, barsWidth
	case 1:
		return 1, 560
	case 2, 4:
		return 2, 420
	}
	return 3, 330
}

func (f figure) svg() string {
	var c canvas
	columns, panelWidth := f.grid()
	width := float64(columns) * panelWidth
	y := 0.0
	for _, line := range wrap(f.title, int(width/8)) {
		y += lineHeight + 1
		c.text(figureMargin, y, boldText+` font-size="14"`, line)
	}
	y = f.drawLegend(&c, y, width) + 6
	for row := range slices.Chunk(f.panels, columns) {
		for i, p := range row {
			p.draw(&c, float64(i)*panelWidth, y, panelWidth)
		}
		y += panelHeight
	}
	if len(f.bars) > 0 {
		y = drawBars(&c, f.bars, f.barLabel, y)
	}
	for _, note := range f.notes {
		for _, line := range wrap(note, int(width/6.2)) {
			y += lineHeight
			c.text(figureMargin, y, faintText, line)
		}
	}
	return c.svg(f.title, width, y+figureMargin)
}

// drawLegend has an entry for each name of a series, and returns where it ends.
func (f figure) drawLegend(c *canvas, y, width float64) float64 {
	const sample = 28
	x := width
	place := func(name string) float64 {
		name = shorten(name, int((width-sample-3*figureMargin)/letter))
		if x+sample+6+textWidth(name) > width {
			x, y = figureMargin, y+lineHeight+2
		}
		at := x
		c.text(x+sample+6, y, leftText, name)
		x += sample + 22 + textWidth(name)
		return at
	}
	var named []series
	for _, p := range f.panels {
		named = append(named, filter(p.series, func(s series) bool { return s.name != "" })...)
	}
	for _, same := range groupBy(named, func(s series) string { return s.name }) {
		at := place(same[0].name)
		same[0].drawSample(c, at, y-4, sample)
	}
	if slices.ContainsFunc(f.panels, func(p panel) bool { return len(p.gaps) > 0 }) {
		at := place("gap: the meter gave no reading")
		c.rectangle(at, y-10, sample, 12, gapColour)
	}
	return y
}
