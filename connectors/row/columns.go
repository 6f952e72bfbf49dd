package row

import "encoding/binary"

// Columns is a list of names that never changes. Make it once for many rows: they
// share it. Lists of the same names are ==, which is quick if one is a copy of the other.
type Columns struct {
	// packed is where each name starts, as a uint32, and then the names. One string
	// is the cheapest thing to share, compare and encode.
	packed string
}

const offsetSize = 4

// NewColumns lists names, which may repeat or be empty.
func NewColumns(names ...string) Columns { return Columns{string(pack(nil, names))} }

func pack(packed []byte, names []string) []byte {
	start := len(names) * offsetSize
	for _, name := range names {
		packed = binary.LittleEndian.AppendUint32(packed, uint32(start))
		start += len(name)
	}
	for _, name := range names {
		packed = append(packed, name...)
	}
	return packed
}

func (c Columns) start(i int) int {
	return int(binary.LittleEndian.Uint32([]byte(c.packed[i*offsetSize:][:offsetSize])))
}

// Len is the number of names.
func (c Columns) Len() int {
	if c.packed == "" {
		return 0
	}
	return c.start(0) / offsetSize
}

// Name is the name at i, from 0. It panics if there is none.
func (c Columns) Name(i int) string {
	switch last := c.Len() - 1; {
	case i > last:
		panic("row.Columns.Name: no such column")
	case i == last:
		return c.packed[c.start(i):]
	}
	return c.packed[c.start(i):c.start(i+1)]
}

// Names is a new slice of the names.
func (c Columns) Names() []string {
	names := make([]string, c.Len())
	for i := range names {
		names[i] = c.Name(i)
	}
	return names
}

// Index is where name first is, or -1. It looks at each name in turn.
func (c Columns) Index(name string) int {
	for i := range c.Len() {
		if c.Name(i) == name {
			return i
		}
	}
	return -1
}
