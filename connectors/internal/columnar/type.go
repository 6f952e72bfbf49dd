// Package columnar is what Parquet and Arrow files have in common. Each of them
// turns its bytes into a Type and Vectors, and back. This package turns those
// into a job's records, and back. It imports the library of neither format.
package columnar

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

// Limits on what a file or a record type may hold.
const (
	MaxDepth   = 32      // of lists, maps and structs within each other
	MaxColumns = 1 << 15 // counting those within others
	MaxItems   = 1 << 25 // in the lists of one column of one Vector
	MaxDigits  = 76      // of a decimal
)

// Kind is a family of types. The comments say how a Vector holds each.
type Kind uint8

// The kinds.
const (
	Unsupported Kind = iota // nothing but its nulls
	Null                    // likewise
	Bool                    // Ints, 0 or 1
	Int                     // Ints
	Uint                    // Ints, as bits
	Decimal                 // Ints or Bigs, in units of the last digit
	Date                    // Ints, days since 1970
	TimeOfDay               // Ints, in Unit
	Timestamp               // Ints, in Unit since 1970, and Nanos
	Duration                // Ints, in Unit
	Float                   // Floats
	String                  // Strings
	Bytes                   // Strings
	UUID                    // Strings of 16 bytes
	List                    // Offsets into one child
	Map                     // Offsets into two children, the keys and the values
	Struct                  // a child for each field, as long as the parent
)

// Type describes a column. A table is a Struct.
type Type struct {
	Name     string
	Kind     Kind
	Nullable bool

	Bits             int           // of an Int, Uint or Float
	Size             int           // of Bytes, if all have the same
	Precision, Scale int           // of a Decimal
	Unit             time.Duration // of a TimeOfDay, Timestamp or Duration
	Local            bool          // a Timestamp is a clock's reading, in no known zone
	Label            string        // what the file calls an Unsupported type

	Fields []Type
	// Index is the field's place in its parent in the file, which may have more fields.
	Index int
}

var unitNames = map[time.Duration]string{time.Second: "s", time.Millisecond: "ms", time.Microsecond: "us", time.Nanosecond: "ns"}

var kindNames = map[Kind]string{
	Null: "null", Bool: "bool", Int: "int", Uint: "uint", Date: "date", TimeOfDay: "time", Timestamp: "timestamp", Duration: "duration",
	Float: "float", String: "string", Bytes: "bytes", UUID: "uuid", List: "list", Map: "map", Struct: "struct",
}

// String says all about the type but its own name and what may be null.
func (t Type) String() string {
	name := kindNames[t.Kind]
	switch {
	case t.Kind == Unsupported:
		return t.Label
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Bits > 0:
		return fmt.Sprint(name, t.Bits)
	case t.Size > 0:
		return fmt.Sprintf("%s(%d)", name, t.Size)
	case t.Local:
		return fmt.Sprintf("%s(%s,local)", name, unitNames[t.Unit])
	case t.Unit > 0:
		return fmt.Sprintf("%s(%s)", name, unitNames[t.Unit])
	case t.Kind < List:
		return name
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		if parts[i] = field.String(); t.Kind == Struct {
			parts[i] = field.Name + " " + parts[i]
		}
	}
	return name + "<" + strings.Join(parts, ", ") + ">"
}

// Names are those of the fields.
func (t Type) Names() []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// Path names a field of t, which is at path, as a user would.
func (t Type) Path(path string, field int) string {
	switch {
	case t.Kind == List:
		return path
	case path == "":
		return t.Fields[field].Name
	}
	return path + "." + t.Fields[field].Name
}

// CheckSupported reports a column, at any depth, whose values cannot be converted.
func (t Type) CheckSupported() error { return t.checkSupported("") }

func (t Type) checkSupported(path string) error {
	if t.Kind == Unsupported {
		return fmt.Errorf("column %.200q has the type %s, which is not supported", path, t.Label)
	}
	for i, field := range t.Fields {
		if err := field.checkSupported(t.Path(path, i)); err != nil {
			return err
		}
	}
	return nil
}

// CheckSame reports how the columns of a table differ from those that its file began with.
func (t Type) CheckSame(first Type) error {
	if !slices.Equal(t.Names(), first.Names()) {
		return fmt.Errorf("one file cannot hold rows with the columns %s and rows with %s", naming.List(first.Names()), naming.List(t.Names()))
	}
	for i, field := range t.Fields {
		if is, was := field.String(), first.Fields[i].String(); is != was {
			return fmt.Errorf("one file cannot hold column %.200q as both %.200s and %.200s", field.Name, was, is)
		}
	}
	return nil
}
