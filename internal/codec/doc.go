// Package codec turns records into bytes and back, and copies and weighs them.
//
// A type is first described as a [Schema]. A schema and a Go type are then
// compiled into a plan, a list of steps at memory offsets, which the encoder,
// decoder, cloner and sizer all walk. Reading an older version of a type is
// the same compilation with the stored schema.
//
// # Values
//
// [Codec.Append] writes the format below. Checkpoints hold it, so it never
// changes. Numbers are little-endian, varints are those of encoding/binary,
// and a blob is a uvarint length followed by that many bytes.
//
//	bool        one byte, 0 or 1
//	integer     its own width; int, uint and uintptr take 8 bytes
//	float       IEEE 754 bits; a complex is its real, then its imaginary part
//	string      a blob
//	array       its elements; if the length is 0, one zero byte
//	struct      its fields in order, unexported ones too, without padding or
//	            blank fields; if that leaves none, one zero byte
//	pointer     0 for nil, or 1 and the value pointed to
//	slice       uvarint 0 for nil, or uvarint length+1 and the elements
//	map         the same, each entry a key and a value, in no fixed order
//	marshaler   a blob: a protobuf message's wire form, or from MarshalBinary
//	            or, failing that, GobEncode
//	time.Time   int64 Unix seconds, then a uint32 with the nanoseconds in its
//	            low 30 bits and the kind of zone in its top two:
//	              0 UTC    nothing follows
//	              1 local  varint seconds east of UTC, abbreviation as a blob
//	              2 fixed  the same
//	              3 named  the same, then the location's name as a blob
//
// Every value takes at least one byte, which lets the decoder hold what it
// allocates to a multiple of its input.
//
// A local or named time comes back in that location if the reader's rules give
// the same offset and abbreviation at that instant, and otherwise in a fixed
// zone that has them. Monotonic clock readings are dropped.
//
// A struct that embeds a marshaler is encoded field by field, even if it
// overrides the methods. Two pointers to one value come back as two values.
//
// # Batches
//
// [Codec.AppendBatch] is for exchanges and spill files, which the same binary
// reads back; only values can be migrated. A batch starts with a uvarint count.
// For a type made of bools and numbers alone, the slice's memory follows, with
// padding as zeros. For any other, a uint64 gives the total length of the
// strings and marshaler blobs, and the values follow.
package codec
