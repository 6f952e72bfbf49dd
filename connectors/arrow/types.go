package arrow

import (
	"math/bits"
	"time"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/ipc"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

const uuidExtension = "arrow.uuid"

func tableOf(schema *arrow.Schema) columnar.Type {
	return columnar.Type{Kind: columnar.Struct, Fields: typesOf(schema.Fields()...)}
}

func typesOf(fields ...arrow.Field) []columnar.Type {
	types := make([]columnar.Type, len(fields))
	for i, field := range fields {
		t := typeOf(field.Type)
		if at := field.Metadata.FindKey(ipc.ExtensionTypeKeyName); at >= 0 && field.Metadata.Values()[at] == uuidExtension && t.Size == 16 {
			t = columnar.Type{Kind: columnar.UUID}
		}
		t.Name, t.Index, t.Nullable = field.Name, i, field.Nullable || t.Kind == columnar.Null
		types[i] = t
	}
	return types
}

func typeOf(dataType arrow.DataType) columnar.Type {
	switch t := storageOf(dataType).(type) {
	case *arrow.DictionaryType:
		return typeOf(t.ValueType)
	case *arrow.NullType:
		return columnar.Type{Kind: columnar.Null}
	case *arrow.BooleanType:
		return columnar.Type{Kind: columnar.Bool}
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type:
		return columnar.Type{Kind: columnar.Int, Bits: bitsOf(t)}
	case *arrow.Uint8Type, *arrow.Uint16Type, *arrow.Uint32Type, *arrow.Uint64Type:
		return columnar.Type{Kind: columnar.Uint, Bits: bitsOf(t)}
	case *arrow.Float16Type, *arrow.Float32Type, *arrow.Float64Type:
		return columnar.Type{Kind: columnar.Float, Bits: max(32, bitsOf(t))}
	case arrow.DecimalType:
		if precision, scale := int(t.GetPrecision()), int(t.GetScale()); 0 <= scale && scale <= precision && 0 < precision && precision <= columnar.MaxDigits {
			return columnar.Type{Kind: columnar.Decimal, Precision: precision, Scale: scale}
		}
	case *arrow.Date32Type, *arrow.Date64Type:
		return columnar.Type{Kind: columnar.Date}
	case *arrow.Time32Type, *arrow.Time64Type:
		return timeType(columnar.TimeOfDay, t.(arrow.TemporalWithUnit).TimeUnit(), false)
	case *arrow.TimestampType:
		return timeType(columnar.Timestamp, t.Unit, t.TimeZone == "")
	case *arrow.DurationType:
		return timeType(columnar.Duration, t.Unit, false)
	case *arrow.StringType, *arrow.LargeStringType:
		return columnar.Type{Kind: columnar.String}
	case *arrow.BinaryType, *arrow.LargeBinaryType:
		return columnar.Type{Kind: columnar.Bytes}
	case *arrow.FixedSizeBinaryType:
		return columnar.Type{Kind: columnar.Bytes, Size: t.ByteWidth}
	case *arrow.StructType:
		return columnar.Type{Kind: columnar.Struct, Fields: typesOf(t.Fields()...)}
	case *arrow.MapType:
		sides := typesOf(t.KeyField(), t.ItemField())
		sides[0].Name, sides[0].Nullable, sides[1].Name = "key", false, "value"
		return columnar.Type{Kind: columnar.Map, Fields: sides}
	case *arrow.ListType, *arrow.LargeListType, *arrow.FixedSizeListType:
		item := typesOf(t.(arrow.NestedType).Fields()...)
		item[0].Name = "element"
		return columnar.Type{Kind: columnar.List, Fields: item}
	}
	return columnar.Type{Kind: columnar.Unsupported, Label: dataType.Name()}
}

func bitsOf(t arrow.DataType) int { return t.(arrow.FixedWidthDataType).BitWidth() }

var units = map[time.Duration]arrow.TimeUnit{
	time.Second: arrow.Second, time.Millisecond: arrow.Millisecond, time.Microsecond: arrow.Microsecond, time.Nanosecond: arrow.Nanosecond,
}

func timeType(kind columnar.Kind, unit arrow.TimeUnit, local bool) columnar.Type {
	return columnar.Type{Kind: kind, Unit: unit.Multiplier(), Local: local}
}

func fieldsFor(types []columnar.Type) []arrow.Field {
	fields := make([]arrow.Field, len(types))
	for i, t := range types {
		if fields[i] = (arrow.Field{Name: t.Name, Type: dataTypeFor(t), Nullable: t.Nullable}); t.Kind == columnar.UUID {
			fields[i].Metadata = arrow.NewMetadata([]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName}, []string{uuidExtension, ""})
		}
	}
	return fields
}

func dataTypeFor(t columnar.Type) arrow.DataType {
	numbers, width := &arrow.PrimitiveTypes, bits.Len(uint(t.Bits/16))
	switch t.Kind {
	case columnar.Bool:
		return arrow.FixedWidthTypes.Boolean
	case columnar.Int:
		return [...]arrow.DataType{numbers.Int8, numbers.Int16, numbers.Int32, numbers.Int64}[width]
	case columnar.Uint:
		return [...]arrow.DataType{numbers.Uint8, numbers.Uint16, numbers.Uint32, numbers.Uint64}[width]
	case columnar.Float:
		return [...]arrow.DataType{2: numbers.Float32, 3: numbers.Float64}[width]
	case columnar.Decimal:
		if t.Precision > 38 {
			return &arrow.Decimal256Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		}
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case columnar.Date:
		return numbers.Date32
	case columnar.TimeOfDay:
		if t.Unit >= time.Millisecond {
			return &arrow.Time32Type{Unit: units[t.Unit]}
		}
		return &arrow.Time64Type{Unit: units[t.Unit]}
	case columnar.Timestamp:
		if t.Local {
			return &arrow.TimestampType{Unit: units[t.Unit]}
		}
		return &arrow.TimestampType{Unit: units[t.Unit], TimeZone: "UTC"}
	case columnar.Duration:
		return &arrow.DurationType{Unit: units[t.Unit]}
	case columnar.String:
		return arrow.BinaryTypes.String
	case columnar.UUID:
		return &arrow.FixedSizeBinaryType{ByteWidth: 16}
	case columnar.Bytes:
		if t.Size > 0 {
			return &arrow.FixedSizeBinaryType{ByteWidth: t.Size}
		}
		return arrow.BinaryTypes.Binary
	case columnar.List:
		return arrow.ListOfField(fieldsFor(t.Fields)[0])
	case columnar.Map:
		sides := fieldsFor(t.Fields)
		return arrow.MapOfWithMetadata(sides[0].Type, sides[0].Metadata, sides[1].Type, sides[1].Metadata)
	case columnar.Struct:
		return arrow.StructOf(fieldsFor(t.Fields)...)
	}
	return arrow.Null
}

func storageOf(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}
