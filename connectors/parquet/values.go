package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// values are those of a column that have been decoded and not yet taken. Nulls are not among them.
type values interface {
	// read decodes up to n pairs of levels from the current page, and their values.
	read(n int, def, rep []int16) (levels, values int, err error)
	// take appends the first n values to v, as the column's type has them.
	take(n int, v *columnar.Vector) error
}

// stored holds values as the file stores them.
type stored[P any] struct {
	decoder pageDecoder[P]
	held    []P
	convert func(v *columnar.Vector, values []P) error
	// Byte arrays need care before and after they are decoded.
	prepare, detach func(values []P)
}

type pageDecoder[P any] interface {
	ReadBatchInPage(n int64, values []P, def, rep []int16) (levels int64, read int, err error)
}

func (s *stored[P]) read(n int, def, rep []int16) (int, int, error) {
	before := len(s.held)
	room := columnar.Extend(&s.held, n)
	if s.prepare != nil {
		s.prepare(room)
	}
	levels, read, err := s.decoder.ReadBatchInPage(int64(n), room, def, rep)
	if s.held = s.held[:before+read]; s.detach != nil {
		s.detach(room[:read])
	}
	return int(levels), read, err
}

func (s *stored[P]) take(n int, v *columnar.Vector) error {
	err := s.convert(v, s.held[:n])
	s.held = s.held[:copy(s.held, s.held[n:])]
	return err
}

func newValues(t *columnar.Type, decoder file.ColumnChunkReader, pages *pager) values {
	switch decoder := decoder.(type) {
	case *file.BooleanColumnChunkReader:
		return &stored[bool]{decoder: decoder, convert: convertBools}
	case *file.Int32ColumnChunkReader:
		if t.Kind == columnar.Uint {
			return &stored[int32]{decoder: decoder, convert: convertInts[int32, uint32]}
		}
		return &stored[int32]{decoder: decoder, convert: convertInts[int32, int32]}
	case *file.Int64ColumnChunkReader:
		return &stored[int64]{decoder: decoder, convert: convertInts[int64, int64]}
	case *file.Int96ColumnChunkReader:
		return &stored[parquet.Int96]{decoder: decoder, convert: convertInt96s}
	case *file.Float32ColumnChunkReader:
		return &stored[float32]{decoder: decoder, convert: convertFloats[float32]}
	case *file.Float64ColumnChunkReader:
		return &stored[float64]{decoder: decoder, convert: convertFloats[float64]}
	case *file.ByteArrayColumnChunkReader:
		return newArrays[parquet.ByteArray](t, decoder, pages)
	}
	return newArrays[parquet.FixedLenByteArray](t, decoder.(*file.FixedLenByteArrayColumnChunkReader), pages)
}

func convertBools(v *columnar.Vector, values []bool) error {
	for i, dst := 0, columnar.Extend(&v.Ints, len(values)); i < len(dst); i++ {
		if dst[i] = 0; values[i] {
			dst[i] = 1
		}
	}
	return nil
}

func convertInts[P int32 | int64, As int32 | uint32 | int64](v *columnar.Vector, values []P) error {
	dst := columnar.Extend(&v.Ints, len(values))
	for i, n := range values {
		dst[i] = int64(As(n))
	}
	return nil
}

func convertFloats[P float32 | float64](v *columnar.Vector, values []P) error {
	dst := columnar.Extend(&v.Floats, len(values))
	for i, f := range values {
		dst[i] = float64(f)
	}
	return nil
}

// convertInt96s reads nanoseconds into a day, and then the Julian day. Microseconds
// reach all years that are used, where nanoseconds end in 2262.
func convertInt96s(v *columnar.Vector, values []parquet.Int96) error {
	const julian1970, microsPerDay, maxDays = 2440588, 24 * 60 * 60 * 1000 * 1000, 100_000_000
	for _, value := range values {
		nanos, days := int64(binary.LittleEndian.Uint64(value[:])), int64(int32(binary.LittleEndian.Uint32(value[8:])))-julian1970
		if days < -maxDays || days > maxDays {
			return errors.New("a timestamp is out of range")
		}
		micros := columnar.FloorDiv(nanos, 1000)
		v.Ints, v.Nanos = append(v.Ints, days*microsPerDay+micros), append(v.Nanos, nanos-1000*micros)
	}
	return nil
}

// maxDecimalSize is far more bytes than any precision needs.
const maxDecimalSize = 64

func newArrays[P ~[]byte](t *columnar.Type, decoder pageDecoder[P], pages *pager) values {
	s := &stored[P]{decoder: decoder}
	// Other decoders may write into the slices that they are given, and return memory of their own.
	s.prepare = func(values []P) {
		if !pages.cutsFromPages() {
			clear(values)
		}
	}
	s.detach = func(values []P) {
		for i := 0; !pages.cutsFromPages() && i < len(values); i++ {
			values[i] = bytes.Clone(values[i])
		}
	}
	s.convert = func(v *columnar.Vector, values []P) error {
		switch t.Kind {
		case columnar.Decimal:
			for _, value := range values {
				if len(value) > maxDecimalSize {
					return errors.New("a decimal is longer than its precision allows")
				}
				v.AppendTwosComplement(value)
			}
		case columnar.Float:
			for _, value := range values {
				v.Floats = append(v.Floats, columnar.HalfFloat(binary.LittleEndian.Uint16(value)))
			}
		default:
			dst := columnar.Extend(&v.Strings, len(values))
			for i, value := range values {
				dst[i] = columnar.TextOf(value)
			}
		}
		return nil
	}
	return s
}
