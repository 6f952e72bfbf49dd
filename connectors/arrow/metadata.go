package arrow

import (
	"errors"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// maxMetadataSize bounds a footer, and the header of a message.
const maxMetadataSize = 64 << 20

// The numbers of fields in Arrow's Message.fbs, File.fbs and Schema.fbs.
const (
	messageKind, messageHeader, messageBodySize        = 1, 2, 3
	footerSchema, footerDictionaries, footerBatches    = 1, 2, 3
	schemaFields, schemaMetadata                       = 1, 2
	fieldName, fieldKind, fieldChildren, fieldMetadata = 0, 2, 5, 6
)

// A flat is a table of metadata. The library keeps these to itself, and believes
// the lengths in them. The methods panic on damage.
type flat struct{ flatbuffers.Table }

func rootOf(stored []byte) *flat {
	return &flat{flatbuffers.Table{Bytes: stored[:len(stored):len(stored)], Pos: flatbuffers.GetUOffsetT(stored)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (f *flat) place(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(f.Offset(slot(field)))
}

func (f *flat) tableAt(reference flatbuffers.UOffsetT) *flat {
	return &flat{flatbuffers.Table{Bytes: f.Bytes, Pos: f.Indirect(reference)}}
}

func (f *flat) table(field int) *flat {
	if f.place(field) == 0 {
		panic(errors.New("its schema is missing"))
	}
	return f.tableAt(f.Pos + f.place(field))
}

// vector returns where the elements start, and their number.
func (f *flat) vector(field, elementSize int) (start flatbuffers.UOffsetT, n int) {
	if place := f.place(field); place != 0 {
		start, n = f.Vector(place), f.VectorLen(place)
	}
	if int(start)+n*elementSize > len(f.Bytes) {
		panic(errors.New("its metadata is shorter than it says"))
	}
	return start, n
}

// checkSchema holds a schema to the limits before the library allocates or recurses on its word.
func checkSchema(schema *flat) error {
	const binaryView, stringView = 23, 24
	count := 0
	var check func(parent *flat, field, depth int) error
	check = func(parent *flat, field, depth int) error {
		start, n := parent.vector(field, 4)
		if count += n; count > columnar.MaxColumns {
			return columnar.ErrTooWide
		} else if n > 0 && depth > columnar.MaxDepth {
			return columnar.ErrTooDeep
		}
		for i := range n {
			child := parent.tableAt(start + flatbuffers.UOffsetT(4*i))
			child.vector(fieldMetadata, 4)
			if kind := child.GetByteSlot(slot(fieldKind), 0); kind == binaryView || kind == stringView {
				name, size := child.vector(fieldName, 1)
				return columnar.Refusef("column %.200q is a string or binary view, which is not supported: write it as plain strings, or as Parquet", child.Bytes[name:][:size])
			}
			if err := check(child, fieldChildren, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	schema.vector(schemaMetadata, 4)
	return check(schema, schemaFields, 1)
}
