package columnar

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/row"
)

// portableDigits is the most that the decimals of other engines have.
const portableDigits = 38

// Shape is what has been seen of some untyped values, from which follows the type
// that holds them all. The zero Shape has seen nothing. It can travel as a record.
type Shape struct {
	kinds         uint16 // a bit for each row.Kind but null
	whole, scale  int    // the most digits of a decimal before its point, and behind
	nanos, remote bool   // some time is finer than microseconds; some is too far off for nanoseconds
	item          *Shape
	names         places
	fields        []Shape
}

// places numbers names as they first appear. A row's second use of a name is another name.
type places struct {
	names []string
	index map[occurrence]int

	latest row.Columns
	found  []int
}

type occurrence struct {
	name string
	nth  int
}

// of returns the number of each column, valid until the next call.
func (p *places) of(columns row.Columns) []int {
	if columns == p.latest {
		return p.found
	}
	if p.index == nil {
		p.index = map[occurrence]int{}
	}
	p.latest, p.found = columns, p.found[:0]
	seen := make(map[string]int, columns.Len())
	for i := range columns.Len() {
		name := columns.Name(i)
		at, known := p.index[occurrence{name, seen[name]}]
		if !known {
			at, name = len(p.names), strings.Clone(name)
			p.index[occurrence{name, seen[name]}], p.names = at, append(p.names, name)
		}
		seen[name]++
		p.found = append(p.found, at)
	}
	return p.found
}

// Add notes a row.
func (s *Shape) Add(r row.Row) { s.addRow(r, 0) }

func (s *Shape) addRow(r row.Row, depth int) {
	s.kinds |= 1 << row.KindNested
	values := r.Values()
	for i, at := range s.placesOf(r.Columns()) {
		s.fields[at].add(&values[i], depth+1)
	}
}

// placesOf is empty once there are too many fields, so that they stop growing.
func (s *Shape) placesOf(columns row.Columns) []int {
	if len(s.fields) > MaxColumns {
		return nil
	}
	found := s.names.of(columns)
	for len(s.fields) < len(s.names.names) {
		s.fields = append(s.fields, Shape{})
	}
	return found
}

func (s *Shape) add(value *row.Value, depth int) {
	kind := value.Kind()
	if kind >= row.KindList && depth >= MaxDepth {
		kind = row.KindText
	}
	s.kinds |= 1 << kind &^ (1 << row.KindNull)
	switch kind {
	case row.KindDecimal:
		n, ok := parseNumber(value.Decimal())
		if s.whole, s.scale = max(s.whole, len(n.digits)-n.scale), max(s.scale, n.scale); !ok {
			s.whole = MaxDigits
		}
	case row.KindTime:
		at := value.Time()
		s.nanos, s.remote = s.nanos || at.Nanosecond()%1e3 != 0, s.remote || !time.Unix(0, at.UnixNano()).Equal(at)
	case row.KindList:
		if s.item == nil {
			s.item = &Shape{}
		}
		for i, items := 0, value.List(); i < len(items); i++ {
			s.item.add(&items[i], depth+1)
		}
	case row.KindNested:
		s.addRow(value.Nested(), depth)
	}
}

// Merge notes all that other has seen.
func (s *Shape) Merge(other *Shape) {
	s.kinds |= other.kinds
	s.whole, s.scale = max(s.whole, other.whole), max(s.scale, other.scale)
	s.nanos, s.remote = s.nanos || other.nanos, s.remote || other.remote
	if other.item != nil {
		if s.item == nil {
			s.item = &Shape{}
		}
		s.item.Merge(other.item)
	}
	for i, at := range s.placesOf(row.NewColumns(other.names.names...)) {
		s.fields[at].Merge(&other.fields[i])
	}
}

// Names are those of the columns, as they first appeared.
func (s *Shape) Names() []string { return s.names.names }

// table is the type of the rows that were added.
func (s *Shape) table() (Type, error) {
	t, count := Type{Kind: Struct}, 0
	t.Fields = s.fieldTypes(&count)
	if count > MaxColumns {
		return t, fmt.Errorf("the rows have more than %d columns between them", MaxColumns)
	}
	return t, nil
}

func (s *Shape) fieldTypes(count *int) (fields []Type) {
	for i, name := range s.names.names {
		fields = append(fields, s.fields[i].typeNamed(name, count))
	}
	return fields
}

// typeNamed is String for values that no other type holds together.
func (s *Shape) typeNamed(name string, count *int) Type {
	const integers, floats, decimals = 1 << row.KindInt, 1 << row.KindFloat, 1 << row.KindDecimal
	*count++
	t, whole := Type{Name: name, Kind: String, Nullable: true}, s.whole
	switch s.kinds {
	case 1 << row.KindBool:
		t.Kind = Bool
	case integers:
		t.Kind, t.Bits = Int, 64
	case floats, floats | integers, floats | decimals, floats | integers | decimals:
		t.Kind, t.Bits = Float, 64
	case decimals | integers:
		whole = max(whole, len(strconv.Itoa(1<<63-1)))
		fallthrough
	case decimals:
		if whole+s.scale <= portableDigits {
			t.Kind, t.Precision, t.Scale = Decimal, portableDigits, s.scale
		}
	case 1 << row.KindBytes:
		t.Kind = Bytes
	case 1 << row.KindTime:
		if !s.nanos {
			t.Kind, t.Unit = Timestamp, time.Microsecond
		} else if !s.remote {
			t.Kind, t.Unit = Timestamp, time.Nanosecond
		}
	case 1 << row.KindList:
		t.Kind, t.Fields = List, []Type{s.item.typeNamed("element", count)}
	case 1 << row.KindNested:
		if len(s.fields) > 0 { // Parquet has no struct without fields.
			t.Kind, t.Fields = Struct, s.fieldTypes(count)
		}
	}
	return t
}
