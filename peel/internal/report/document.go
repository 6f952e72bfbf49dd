package report

import (
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"
)

// A document is a report before it is spelled as HTML or Markdown. All its strings are plain text.
type document struct {
	Title, Summary string
	Warnings       []string
	Blocks         []block
	// pending is the headings with nothing under them yet, which are dropped if nothing comes.
	pending []block
	plots   int
}

// A block is one of a chapter's heading, a section's heading, a table and a plot.
type block struct {
	Chapter, Section string
	Table            *table
	Plot             *plot
}

type plot struct {
	File string
	SVG  template.HTML
}

type table struct {
	Caption  string
	Headings []string
	Rows     [][]string
	// Numeric says which columns are set to the right.
	Numeric []bool
}

func (d *document) chapter(title string) { d.pending = []block{{Chapter: title}} }

func (d *document) section(title string) {
	d.pending = append(filter(d.pending, func(b block) bool { return b.Chapter != "" }), block{Section: title})
}

func (d *document) add(b block) {
	d.Blocks = append(append(d.Blocks, d.pending...), b)
	d.pending = nil
}

func (t *table) add(row ...string) { t.Rows = append(t.Rows, row) }

var startsWithNumber = regexp.MustCompile(`^(-?[\d.,]+(e[-+]\d+)?%?( (to|of) .*| \(.*)?)?$`)

// addTable leaves out empty columns, and a table without rows.
func (d *document) addTable(t *table) {
	if len(t.Rows) == 0 {
		return
	}
	kept := &table{Caption: t.Caption, Rows: make([][]string, len(t.Rows))}
	for i, heading := range t.Headings {
		column := collect(t.Rows, func(row []string) string { return row[i] })
		if strings.Join(column, "") == "" {
			continue
		}
		kept.Headings = append(kept.Headings, heading)
		kept.Numeric = append(kept.Numeric, !slices.ContainsFunc(column, func(text string) bool { return !startsWithNumber.MatchString(text) }))
		for r, text := range column {
			kept.Rows[r] = append(kept.Rows[r], text)
		}
	}
	d.add(block{Table: kept})
}

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

// addFigure leaves out empty panels, and a figure without any other.
func (d *document) addFigure(f figure) {
	f.panels = filter(f.panels, func(p panel) bool { return len(p.series)+len(p.gaps) > 0 })
	if len(f.panels)+len(f.bars) == 0 {
		return
	}
	d.plots++
	name := notInFileNames.ReplaceAllString(strings.ToLower(f.title), "-")
	file := fmt.Sprintf("%02d-%s.svg", d.plots, strings.Trim(name[:min(len(name), 80)], "-"))
	// The canvas has escaped every text.
	d.add(block{Plot: &plot{File: file, SVG: template.HTML(f.svg())}})
}
