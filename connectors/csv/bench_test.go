package csv_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
)

const benchRows = 200_000

func benchFile(row func(random *rand.Rand, i int) string) *scantest.File {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for i := range benchRows {
		text.WriteString(row(random, i) + "\n")
	}
	return &scantest.File{Text: text.String()}
}

func readingsFile(layout string, at func(time.Time) any) *scantest.File {
	return benchFile(func(random *rand.Rand, i int) string {
		return fmt.Sprintf(layout, random.IntN(2000), at(time.UnixMilli(1700000000000+int64(i)*50).UTC()), 15+random.Float64()*10)
	})
}

func millis(t time.Time) any { return t.UnixMilli() }

func benchRead[T any](b *testing.B, input format.Input[T], file *scantest.File) {
	parts, err := input.Split(b.Context(), file, file.Size())
	if err != nil {
		b.Fatal(err)
	}
	batch := make([]T, 1024)
	b.SetBytes(file.Size())
	b.ReportAllocs()
	for b.Loop() {
		reader, err := input.Open(file, parts[0])
		for err == nil {
			_, err = reader.Read(batch)
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/benchRows, "ns/row")
}

func BenchmarkRead(b *testing.B) {
	b.Run("epoch", func(b *testing.B) {
		benchRead(b, csv.Of[reading](), readingsFile("sensor-%04d-temperature,%d,%.2f", millis))
	})
	b.Run("rfc3339", func(b *testing.B) {
		benchRead(b, csv.Of[reading](), readingsFile("sensor-%04d-temperature,%s,%.2f", func(t time.Time) any { return t.Format(time.RFC3339) }))
	})
	b.Run("quoted", func(b *testing.B) {
		benchRead(b, csv.Of[reading](), readingsFile(`"sensor-%04d-temperature","%d","%.2f"`, millis))
	})
	b.Run("numbers", func(b *testing.B) {
		benchRead(b, csv.Numbers(), benchFile(func(random *rand.Rand, _ int) string {
			return fmt.Sprintf("%.6f,%.6f", random.NormFloat64()*100, random.NormFloat64()*100)
		}))
	})
}

func BenchmarkSplit(b *testing.B) {
	for name, layout := range map[string]string{"plain": "sensor-%04d-temperature,%d,%.2f", "quoted": `"sensor-%04d-temperature","%d","%.2f"`} {
		b.Run(name, func(b *testing.B) {
			file := readingsFile(layout, millis)
			b.SetBytes(file.Size())
			for b.Loop() {
				if _, err := csv.Of[reading]().Split(b.Context(), file, 1<<20); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	records := scantest.Read(csv.Of[reading](), readingsFile("sensor-%04d-temperature,%d,%.2f", millis), 0, false).Records[:1024]
	writer, err := csv.Of[reading]().Create(io.Discard)
	b.ReportAllocs()
	for b.Loop() {
		err = errors.Join(err, writer.Write(records))
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/row")
}

func BenchmarkRows(b *testing.B) {
	file := readingsFile("sensor-%04d-temperature,%d,%.2f", millis)
	benchRead(b, csv.Rows(csv.Header(false)), file)
}

func BenchmarkMessage(b *testing.B) {
	decode, message, room := csv.Of[reading]().NewDecoder(), []byte("sensor-0042-temperature,1700000000000,21.37"), make([]reading, 1)
	for b.Loop() {
		if _, err := decode(room[:0], message); err != nil {
			b.Fatal(err)
		}
	}
}
