package csv

import (
	"fmt"
	"strings"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

// resolveClashes puts the names of their parents before columns that share a name.
func resolveClashes(columns []column) error {
	for renamed := true; renamed; {
		renamed = false
		clashing := make([]bool, len(columns))
		for i := range columns {
			for j := range columns[:i] {
				a, b := &columns[j], &columns[i]
				if !a.answersTo(b) && !b.answersTo(a) {
					continue
				}
				if len(a.parents) == 0 && len(b.parents) == 0 {
					return fmt.Errorf("fields %s and %s are both the column %q", a.field, b.field, b.names[0])
				}
				clashing[i], clashing[j] = true, true
			}
		}
		for i := range columns {
			if c, last := &columns[i], len(columns[i].parents)-1; clashing[i] && last >= 0 {
				for j, name := range c.names {
					c.names[j] = c.parents[last] + "_" + name
				}
				c.parents, renamed = c.parents[:last], true
			}
		}
	}
	return nil
}

// answersTo reports whether one of other's names could be taken for c.
func (c *column) answersTo(other *column) bool {
	for _, own := range c.names {
		for _, name := range other.names {
			number, ok := strings.CutPrefix(naming.Key(name), naming.Key(own))
			if ok && (number == "" || c.spread && strings.Trim(number, "0123456789") == "") {
				return true
			}
		}
	}
	return false
}
