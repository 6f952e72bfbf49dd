package report

// A style sets a series apart by colour, and for print in grey by its dashes and marker too.
type style struct{ colour, dashes, marker, fill string }

// A marker is a path that starts from its centre.
const (
	circle   = "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z"
	square   = "m-3.2-3.2h6.4v6.4h-6.4z"
	triangle = "m0-4.4l4 7.2h-8z"
	diamond  = "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z"
	wedge    = "m0 4.4l4-7.2h-8z"
	dot      = "m-1.5 0a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0z"
)

const gapColour = "#b5b5b5"

var (
	idealStyle     = style{colour: "#8c8c8c", dashes: "2 3"}
	dominatedStyle = style{colour: "#8c8c8c", dashes: "none", marker: circle, fill: "#fff"}
)

// nthStyle uses Okabe and Ito's colours, which colour-blind readers can tell apart. The lists' lengths have no common
// factor, so a style repeats only after 140 series.
func nthStyle(n int) style {
	colours := [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9"}
	markers := [...]string{circle, square, triangle, diamond, wedge}
	dashes := [...]string{"none", "7 3", "9 3 2 3", "4 2"}
	colour := colours[n%len(colours)]
	return style{colour, dashes[n%len(dashes)], markers[n%len(markers)], colour}
}
