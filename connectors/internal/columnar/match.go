package columnar

import (
	"fmt"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

// A matcher finds the fields of a struct in a file by name.
type matcher struct {
	group Type
	path  string
	keys  []string
}

func newMatcher(group Type, path string) matcher {
	keys := group.Names()
	for i, name := range keys {
		keys[i] = naming.Key(name)
	}
	return matcher{group, path, keys}
}

// find returns the field with the first of some names that is there, or -1. The
// exact spelling outranks any other.
func (m matcher) find(names ...string) (int, error) {
	for _, name := range names {
		var exact, alike []int
		key := naming.Key(name)
		for i := range m.keys {
			if m.group.Fields[i].Name == name {
				exact = append(exact, i)
			} else if m.keys[i] == key {
				alike = append(alike, i)
			}
		}
		if len(exact) == 0 {
			exact = alike
		}
		if len(exact) > 1 {
			return 0, fmt.Errorf("columns %.100q and %.100q could both be %q", m.group.Path(m.path, exact[0]), m.group.Path(m.path, exact[1]), name)
		} else if len(exact) == 1 {
			return exact[0], nil
		}
	}
	return -1, nil
}

// missing is the error for names that were not found, or nil if there are none.
func (m matcher) missing(names []string) error {
	within := ""
	if m.path != "" {
		within = fmt.Sprintf(" in %.100q", m.path)
	}
	switch len(names) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("there is no column %s%s, only %s", naming.List(names), within, naming.List(m.group.Names()))
	}
	return fmt.Errorf("there are no columns %s%s, only %s", naming.List(names), within, naming.List(m.group.Names()))
}

// Select returns the named columns of a table, in that order, or all if none is named.
func Select(table Type, names []string) (Type, error) {
	if len(names) == 0 || len(table.Fields) == 0 {
		return table, nil
	}
	m, selected := newMatcher(table, ""), Type{Kind: Struct}
	var absent []string
	for _, name := range names {
		switch at, err := m.find(name); {
		case err != nil:
			return table, err
		case at < 0:
			absent = append(absent, name)
		default:
			selected.Fields = append(selected.Fields, table.Fields[at])
		}
	}
	return selected, m.missing(absent)
}

// selectSupported is Select for a reader that converts every value.
func selectSupported(table Type, names []string) (Type, error) {
	table, err := Select(table, names)
	if err == nil {
		err = table.CheckSupported()
	}
	return table, err
}
