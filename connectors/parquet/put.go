package parquet

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/task"
)

// A putter writes the values that some slots have to a column chunk.
type putter func(v *columnar.Vector, in slots) error

type chunkWriter[P any] interface {
	WriteBatch(values []P, defs, reps []int16) (int64, error)
}

// putting makes a putter of what converts one value, and says whether it fits.
func putting[P any](t *columnar.Type, chunk chunkWriter[P], convert func(v *columnar.Vector, i int) (P, bool)) putter {
	var values []P
	return func(v *columnar.Vector, in slots) error {
		values = task.Resize(values, len(in.at))
		n := 0
		for _, at := range in.at {
			if at < 0 {
				continue
			}
			value, fits := convert(v, int(at))
			if !fits {
				return control.Permanent(fmt.Errorf("a value is out of range for %v in Parquet", t))
			}
			values[n] = value
			n++
		}
		_, err := chunk.WriteBatch(values[:n], in.defs, in.reps)
		return err
	}
}

func newPutter(t *columnar.Type, chunk file.ColumnChunkWriter) putter {
	factor := int64(1)
	if t.Kind == columnar.Duration {
		factor = int64(t.Unit)
	} else if t.Unit == time.Second {
		factor = 1000
	}
	switch chunk := chunk.(type) {
	case *file.BooleanColumnChunkWriter:
		return putting(t, chunk, func(v *columnar.Vector, i int) (bool, bool) { return v.Ints[i] != 0, true })
	case *file.Int32ColumnChunkWriter:
		return putting(t, chunk, func(v *columnar.Vector, i int) (int32, bool) {
			n := v.Ints[i] * factor
			return int32(n), (int64(int32(n)) == n || t.Kind == columnar.Uint) && v.Big(i) == nil
		})
	case *file.Int64ColumnChunkWriter:
		return putting(t, chunk, func(v *columnar.Vector, i int) (int64, bool) {
			n := v.Ints[i] * factor
			return n, (factor == 1 || n/factor == v.Ints[i]) && v.Big(i) == nil
		})
	case *file.Float32ColumnChunkWriter:
		return putting(t, chunk, func(v *columnar.Vector, i int) (float32, bool) { return float32(v.Floats[i]), true })
	case *file.Float64ColumnChunkWriter:
		return putting(t, chunk, func(v *columnar.Vector, i int) (float64, bool) { return v.Floats[i], true })
	case *file.ByteArrayColumnChunkWriter:
		return putting(t, chunk, func(v *columnar.Vector, i int) (parquet.ByteArray, bool) {
			if v.Strings[i] == "" {
				return []byte{}, true // The statistics would pass over a nil one.
			}
			return columnar.BytesOf(v.Strings[i]), len(v.Strings[i]) <= format.MaxRecordSize
		})
	}
	size := chunk.Descr().TypeLength()
	var room []byte // for decimals
	return putting(t, chunk.(*file.FixedLenByteArrayColumnChunkWriter), func(v *columnar.Vector, i int) (parquet.FixedLenByteArray, bool) {
		if t.Kind != columnar.Decimal {
			return columnar.BytesOf(v.Strings[i]), true
		} else if len(room) == 0 {
			room = make([]byte, 256*size)
		}
		value := room[:size:size]
		room = room[size:]
		return value, v.PutTwosComplement(value, i)
	})
}
