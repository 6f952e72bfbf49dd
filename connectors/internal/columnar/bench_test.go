package columnar_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/row"
)

type reading struct {
	Sensor string
	At     time.Time
	Value  float64
}

const benchRows = 1 << 20

func readings() []reading {
	random, records := rand.New(rand.NewPCG(1, 1)), make([]reading, benchRows)
	for i := range records {
		records[i] = reading{fmt.Sprintf("sensor-%04d-temperature", random.IntN(1000)), time.UnixMilli(1700000000000 + int64(i)), float64(random.IntN(5000)) / 100}
	}
	return records
}

func perRow(b *testing.B) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/benchRows, "ns/row")
}

func bothWays[T any](b *testing.B, name string, f format.InputOutput[T], file string) {
	b.Run("read/"+name, func(b *testing.B) {
		for dst := make([]T, 1024); b.Loop(); {
			r, err := f.Open(&scantest.File{Text: file}, format.Part{End: -1})
			for err == nil {
				_, err = r.Read(dst)
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
		perRow(b)
	})
	b.Run("write/"+name, func(b *testing.B) {
		for records := read(b, f, file); b.Loop(); {
			w, err := f.Create(io.Discard)
			for batch := range slices.Chunk(records, 1024) {
				err = errors.Join(err, w.Write(batch))
			}
			if err = errors.Join(err, w.Close()); err != nil {
				b.Fatal(err)
			}
		}
		perRow(b)
	})
}

func BenchmarkParquet(b *testing.B) {
	records, snappy := readings(), parquet.Compress("snappy")
	file := write(b, parquet.Of[reading](), records...)
	bothWays(b, "structs", parquet.Of[reading](), file)
	bothWays(b, "snappy", parquet.Of[reading](snappy), write(b, parquet.Of[reading](snappy), records...))
	bothWays(b, "rows", parquet.Of[row.Row](), file)
	bothWays(b, "batches", parquet.Of[arrow.Batch](), file)
}

func BenchmarkArrow(b *testing.B) {
	file := write(b, arrow.Of[reading](), readings()...)
	bothWays(b, "structs", arrow.Of[reading](), file)
	bothWays(b, "rows", arrow.Rows(), file)
	bothWays(b, "batches", arrow.Batches(), file)
}
