package report

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// A canvas collects SVG elements. Text goes only through its methods, which escape it.
type canvas struct{ body strings.Builder }

const (
	ink   = "#1a1a1a"
	faint = "#666666"
	grid  = "#e3e3e3"
	// letter is a generous width for one character at the usual size.
	letter = 6.6
)

// Where and how text is set.
const (
	leftText    = ``
	centredText = ` text-anchor="middle"`
	rightText   = ` text-anchor="end"`
	boldText    = ` font-weight="bold"`
	faintText   = ` fill="` + faint + `"`
)

func escape(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(oneLine(text))) // A Builder never fails.
	return out.String()
}

func textWidth(text string) float64 { return letter * float64(len([]rune(text))) }

func (c *canvas) element(format string, arguments ...any) {
	fmt.Fprintf(&c.body, format+"\n", arguments...)
}

func (c *canvas) text(x, y float64, attributes, text string) {
	if text != "" {
		c.element(`<text x="%.1f" y="%.1f"%s>%s</text>`, x, y, attributes, escape(text))
	}
}

func (c *canvas) uprightText(x, y float64, text string) {
	c.text(x, y, fmt.Sprintf(`%s transform="rotate(-90 %.1f %.1f)"`, centredText, x, y), text)
}

func (c *canvas) line(x1, y1, x2, y2 float64, colour string) {
	c.element(`<path d="M%.1f %.1fL%.1f %.1f" stroke="%s"/>`, x1, y1, x2, y2, colour)
}

func (c *canvas) rectangle(x, y, width, height float64, colour string) {
	c.element(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s" fill-opacity=".45"/>`, x, y, width, height, colour)
}

func (c *canvas) stroke(path string, s style) {
	c.element(`<path d="%s" fill="none" stroke="%s" stroke-width="1.6" stroke-linejoin="round" stroke-dasharray="%s"/>`, path, s.colour, s.dashes)
}

func (c *canvas) marker(x, y float64, s style) {
	if s.marker != "" {
		c.element(`<path d="M%.1f %.1f%s" fill="%s" stroke="%s"/>`, x, y, s.marker, s.fill, s.colour)
	}
}

// svg is valid both as a file and inside a page.
func (c *canvas) svg(title string, width, height float64) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%.0[2]f" viewBox="0 0 %.0[1]f %.0[2]f" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="12" fill="%[3]s">`+"\n<title>%[4]s</title>\n"+
		`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%[5]s</svg>\n", width, height, ink, escape(title), c.body.String())
}
