package jsonl_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/jsonl"
)

func BenchmarkOf(b *testing.B) {
	bench(b, jsonl.Of[struct {
		Sensor string    `json:"sensor"`
		At     time.Time `json:"at"`
		Value  float64   `json:"value"`
	}]())
}

func BenchmarkRows(b *testing.B) { bench(b, jsonl.Rows()) }

func bench[T any](b *testing.B, f jsonl.Format[T]) {
	const rows = 10_000
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, `{"sensor":"sensor-%04d-temperature","at":"2024-03-01T10:00:%02dZ","value":21.%02d}`+"\n", i%2000, i%60, i%97)
	}
	file, batch := &scantest.File{Text: text.String()}, make([]T, 1000)
	run := func(name string, all func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(file.Size())
			b.ReportAllocs()
			for b.Loop() {
				all()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
	run("read", func() {
		reader, err := f.Open(file, format.Part{End: -1})
		for err == nil {
			_, err = reader.Read(batch)
		}
	})
	decode, message := f.NewDecoder(), []byte(strings.Fields(file.Text)[0])
	run("message", func() {
		for range rows {
			_, _ = decode(batch[:0], message)
		}
	})
	records := scantest.Read(f, file, 0, false).Records[:len(batch)]
	w, _ := f.Create(io.Discard)
	run("write", func() {
		for range rows / len(records) {
			_ = w.Write(records)
		}
	})
}
