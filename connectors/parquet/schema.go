package parquet

import (
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// A node says what a file's levels mean for one field. Its children are those of its Type.
type node struct {
	levels
	children []*node
	column   int // its number, if it has no children
}

// levels describe a place in a schema.
type levels struct {
	// A value starts at each pair of levels with a repetition of at most rep and a
	// definition of at least present. It is null unless that is at least def.
	rep, present, def int16
	depth             int
}

// items are the levels within a list.
func (l levels) items() levels { return levels{l.rep + 1, l.def + 1, l.def + 1, l.depth + 1} }

type schemaReader struct {
	columns int
	err     error
}

func readSchema(s *schema.Schema) (columnar.Type, *node, error) {
	var r schemaReader
	t, root := columnar.Type{Kind: columnar.Struct}, &node{}
	r.addFields(&t, root, s.Root(), levels{depth: 1})
	if r.columns > columnar.MaxColumns {
		r.err = columnar.ErrTooWide
	}
	return t, root, r.err
}

func (r *schemaReader) addFields(t *columnar.Type, n *node, group *schema.GroupNode, at levels) {
	for i := range group.NumFields() {
		r.add(t, n, group.Field(i), at, false)
	}
}

// add adds a field to a parent. If the field is repeated and asItem is set, the parent is its list.
func (r *schemaReader) add(parentType *columnar.Type, parent *node, field schema.Node, at levels, asItem bool) {
	t := columnar.Type{Name: field.Name(), Index: len(parent.children), Nullable: field.RepetitionType() == parquet.Repetitions.Optional}
	if t.Nullable {
		at.def++
	}
	if at.depth > columnar.MaxDepth {
		r.err = columnar.ErrTooDeep
	}
	n := &node{levels: at}
	group, isGroup := field.(*schema.GroupNode)
	switch {
	case isRepeated(field) && !asItem:
		t.Kind = columnar.List
		r.add(&t, n, field, at.items(), true)
	case isGroup:
		r.addGroup(&t, n, group)
	default:
		describe(&t, field.(*schema.PrimitiveNode))
		n.column = r.columns
		r.columns++
	}
	parentType.Fields, parent.children = append(parentType.Fields, t), append(parent.children, n)
}

func isRepeated(field schema.Node) bool {
	return field.RepetitionType() == parquet.Repetitions.Repeated
}

// addGroup follows the rules for older lists and maps in Parquet's LogicalTypes.md.
func (r *schemaReader) addGroup(t *columnar.Type, n *node, group *schema.GroupNode) {
	_, isList := group.LogicalType().(schema.ListLogicalType)
	_, isMap := group.LogicalType().(schema.MapLogicalType)
	if !isList && !isMap || group.NumFields() != 1 || !isRepeated(group.Field(0)) {
		t.Kind = columnar.Struct
		r.addFields(t, n, group, levels{n.rep, n.present, n.def, n.depth + 1})
		return
	}
	t.Kind = columnar.List
	inner, isGroup := group.Field(0).(*schema.GroupNode)
	switch {
	case isGroup && isMap && inner.NumFields() == 2:
		t.Kind = columnar.Map
		r.addFields(t, n, inner, n.items())
		t.Fields[0].Name, t.Fields[1].Name = "key", "value"
	case isGroup && inner.NumFields() == 1 && !isRepeated(inner.Field(0)) && inner.Name() != "array" && inner.Name() != group.Name()+"_tuple":
		r.addFields(t, n, inner, n.items())
	default:
		r.add(t, n, group.Field(0), n.items(), true)
	}
}

var units = map[schema.TimeUnitType]time.Duration{
	schema.TimeUnitMillis: time.Millisecond, schema.TimeUnitMicros: time.Microsecond, schema.TimeUnitNanos: time.Nanosecond,
}

// describe sets the type of a column. The library has checked that its annotation fits what is stored.
func describe(t *columnar.Type, field *schema.PrimitiveNode) {
	switch logical := field.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		t.Kind = columnar.String
	case schema.UUIDLogicalType:
		t.Kind = columnar.UUID
	case schema.Float16LogicalType:
		t.Kind, t.Bits = columnar.Float, 32
	case schema.NullLogicalType:
		t.Kind = columnar.Null
	case schema.DateLogicalType:
		t.Kind = columnar.Date
	case schema.TimeLogicalType:
		t.Kind, t.Unit = columnar.TimeOfDay, units[logical.TimeUnit()]
	case schema.TimestampLogicalType:
		t.Kind, t.Unit, t.Local = columnar.Timestamp, units[logical.TimeUnit()], !logical.IsAdjustedToUTC()
	case schema.IntLogicalType:
		if t.Kind, t.Bits = columnar.Uint, int(logical.BitWidth()); logical.IsSigned() {
			t.Kind = columnar.Int
		}
	case schema.DecimalLogicalType:
		t.Kind, t.Precision, t.Scale = columnar.Decimal, int(logical.Precision()), int(logical.Scale())
		if t.Precision > columnar.MaxDigits {
			t.Kind, t.Label = columnar.Unsupported, t.String()
		}
	default:
		describePlain(t, field)
	}
}

func describePlain(t *columnar.Type, field *schema.PrimitiveNode) {
	switch field.PhysicalType() {
	case parquet.Types.Boolean:
		t.Kind = columnar.Bool
	case parquet.Types.Int32:
		t.Kind, t.Bits = columnar.Int, 32
	case parquet.Types.Int64:
		t.Kind, t.Bits = columnar.Int, 64
	case parquet.Types.Int96:
		t.Kind, t.Unit = columnar.Timestamp, time.Microsecond
	case parquet.Types.Float:
		t.Kind, t.Bits = columnar.Float, 32
	case parquet.Types.Double:
		t.Kind, t.Bits = columnar.Float, 64
	case parquet.Types.FixedLenByteArray:
		t.Kind, t.Size = columnar.Bytes, field.TypeLength()
	default:
		t.Kind = columnar.Bytes
	}
}
