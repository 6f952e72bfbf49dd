package report

import (
	"fmt"
	"regexp"
	"strings"
)

// markup is what Markdown reads as more than text within a line, bare addresses included.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@]|://")

func markdownText(text string) string {
	return strings.ReplaceAll(markup.ReplaceAllString(oneLine(text), `\$0`), "www.", `www\.`)
}

// markdown has the tables and their headings. No line may begin with the user's text, which could open a list there.
func (d *document) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\n%s\n", markdownText(d.Title), markdownText(d.Summary))
	for _, warning := range d.Warnings {
		fmt.Fprintf(&out, "\n**Warning:** %s\n", markdownText(warning))
	}
	var chapter, section string
	for _, b := range d.Blocks {
		switch {
		case b.Chapter != "":
			chapter, section = "\n## "+markdownText(b.Chapter)+"\n", ""
		case b.Section != "":
			section = "\n### " + markdownText(b.Section) + "\n"
		case b.Table != nil:
			out.WriteString(chapter + section + b.Table.markdown())
			chapter, section = "", ""
		}
	}
	return out.String()
}

func (t *table) markdown() string {
	line := func(cells []string) string { return "| " + strings.Join(collect(cells, markdownText), " | ") + " |\n" }
	rules := collect(t.Numeric, func(numeric bool) string {
		if numeric {
			return "--:"
		}
		return "---"
	})
	return "\n" + markdownText(t.Caption) + "\n\n" + line(t.Headings) + line(rules) + strings.Join(collect(t.Rows, line), "")
}
