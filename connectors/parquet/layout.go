package parquet

import (
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

const noID = -1

// layOutFields returns the schema that holds the fields of t.
func layOutFields(t columnar.Type) (fields schema.FieldList, err error) {
	for _, field := range t.Fields {
		n, err := layOut(field)
		if err != nil {
			return nil, err
		}
		fields = append(fields, n)
	}
	return fields, nil
}

func layOut(t columnar.Type) (schema.Node, error) {
	repetition := parquet.Repetitions.Required
	if t.Nullable {
		repetition = parquet.Repetitions.Optional
	}
	if t.Kind < columnar.List {
		logical, physical, size := storageOf(t)
		return schema.NewPrimitiveNodeLogical(t.Name, repetition, logical, physical, size, noID)
	} else if len(t.Fields) == 0 {
		return nil, fmt.Errorf("column %.200q is a struct with no fields, which Parquet cannot hold", t.Name)
	}
	fields, err := layOutFields(t)
	if err != nil {
		return nil, err
	} else if t.Kind == columnar.Struct {
		return schema.NewGroupNode(t.Name, repetition, fields, noID)
	}
	name, logical := "list", schema.NewListLogicalType()
	if t.Kind == columnar.Map {
		name, logical = "key_value", schema.MapLogicalType{}
	}
	items, err := schema.NewGroupNode(name, parquet.Repetitions.Repeated, fields, noID)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(t.Name, repetition, schema.FieldList{items}, logical, noID)
}

// storedUnit is Parquet's nearest to a unit: it has no seconds.
func storedUnit(unit time.Duration) schema.TimeUnitType {
	for stored, length := range units {
		if length == unit {
			return stored
		}
	}
	return schema.TimeUnitMillis
}

func storageOf(t columnar.Type) (_ schema.LogicalType, _ parquet.Type, size int) {
	types, plain, integer := parquet.Types, schema.NoLogicalType{}, parquet.Types.Int64
	if t.Bits > 0 && t.Bits <= 32 || t.Precision > 0 && t.Precision <= 9 || t.Kind == columnar.TimeOfDay && t.Unit >= time.Millisecond {
		integer = types.Int32
	}
	switch t.Kind {
	case columnar.Bool:
		return plain, types.Boolean, -1
	case columnar.Int, columnar.Uint:
		if t.Kind == columnar.Int && t.Bits >= 32 {
			return plain, integer, -1
		}
		return schema.NewIntLogicalType(int8(t.Bits), t.Kind == columnar.Int), integer, -1
	case columnar.Decimal:
		logical := schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
		if t.Precision > 18 {
			return logical, types.FixedLenByteArray, int(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8))
		}
		return logical, integer, -1
	case columnar.Date:
		return schema.DateLogicalType{}, types.Int32, -1
	case columnar.TimeOfDay:
		return schema.NewTimeLogicalType(false, storedUnit(t.Unit)), integer, -1
	case columnar.Timestamp:
		return schema.NewTimestampLogicalType(!t.Local, storedUnit(t.Unit)), types.Int64, -1
	case columnar.Duration:
		return plain, types.Int64, -1
	case columnar.Float:
		if t.Bits == 32 {
			return plain, types.Float, -1
		}
		return plain, types.Double, -1
	case columnar.String:
		return schema.StringLogicalType{}, types.ByteArray, -1
	case columnar.UUID:
		return schema.UUIDLogicalType{}, types.FixedLenByteArray, 16
	case columnar.Bytes:
		if t.Size > 0 {
			return plain, types.FixedLenByteArray, t.Size
		}
		return plain, types.ByteArray, -1
	}
	return schema.NullLogicalType{}, types.Int32, -1
}
