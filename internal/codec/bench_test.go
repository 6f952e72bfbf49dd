package codec_test

import (
	"fmt"
	"testing"
	"time"
)

func benchmark[T any](b *testing.B, name string, record func(i int) T) {
	c, batch := codecOf[T](), make([]T, 1024)
	for i := range batch {
		batch[i] = record(i)
	}
	encoded, value := must(c.AppendBatch(nil, batch)), encode(batch[0])
	buf, out := make([]byte, 0, 2*len(encoded)), make([]T, len(batch))
	run := func(verb string, records int, f func() error) {
		b.Run(name+"/"+verb, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := f(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
		})
	}
	run("Append", 1, func() error { _, err := c.Append(buf, &batch[0]); return err })
	run("Decode", 1, func() error { _, err := c.Decode(value, &out[0]); return err })
	run("AppendBatch", len(batch), func() error { _, err := c.AppendBatch(buf, batch); return err })
	run("DecodeBatch", len(batch), func() error { _, _, err := c.DecodeBatch(out[:0], encoded); return err })
	run("Clone", len(batch), func() error { return c.Clone(out, batch) })
	run("Size", len(batch), func() error { c.Size(batch); return nil })
}

func BenchmarkCodec(b *testing.B) {
	type row struct {
		Tags   []string
		Values []float64
	}
	benchmark(b, "flat", func(i int) [4]float64 { return [4]float64{float64(i)} })
	benchmark(b, "padded", func(i int) padded { return padded{B: int32(i), c: true} })
	benchmark(b, "reading", func(i int) reading {
		return reading{fmt.Sprint("sensor-", i), time.Unix(int64(i), 0).UTC(), float64(i)}
	})
	benchmark(b, "slices", func(i int) row { return row{[]string{"a", "bc", fmt.Sprint(i)}, make([]float64, 8)} })
}
