package report

// A bar is named beside it, so that it needs neither a legend nor its colour.
type bar struct {
	name  string
	value spread
	// absent stands in for a bar without values.
	absent string
	colour string
	// group is the same for bars that stand close together.
	group string
}

// drawBars returns where they end.
func drawBars(c *canvas, bars []bar, label string, top float64) float64 {
	const pitch, thickness, between, longestName = 18, 13, 8, 56
	var values []float64
	names := 0.0
	for _, b := range bars {
		values = append(values, b.value.low, b.value.high)
		names = max(names, textWidth(shorten(b.name, longestName)))
	}
	x := axis{}.fit(values, names+2*figureMargin, barsWidth-60)
	groups := groupBy(bars, func(b bar) string { return b.group })
	bottom := top + float64(len(bars)*pitch+len(groups)*between) + between
	for _, t := range x.ticks {
		c.line(x.position(t.value), top+4, x.position(t.value), bottom, grid)
	}
	zero, y := x.position(0), top
	for _, group := range groups {
		y += between
		for _, b := range group {
			middle := y + pitch/2
			y += pitch
			c.text(x.from-figureMargin, middle+4, rightText, shorten(b.name, longestName))
			if b.value.n == 0 {
				c.text(zero+6, middle+4, faintText+` font-style="italic"`, b.absent)
				continue
			}
			end, low, high := x.position(b.value.median), x.position(b.value.low), x.position(b.value.high)
			c.rectangle(min(zero, end), middle-thickness/2.0, max(end-zero, zero-end), thickness, b.colour)
			if low < high {
				c.element(`<path d="M%.1f %.1fv6m0-3H%.1fm0-3v6" fill="none" stroke="%s"/>`, low, middle-3, high, ink)
			}
			c.text(max(high, zero)+6, middle+4, leftText, b.value.middle())
		}
	}
	c.line(zero, top+4, zero, bottom, ink)
	x.drawAcross(c, bottom, label)
	return bottom + 40
}
