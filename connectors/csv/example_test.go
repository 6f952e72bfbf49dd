package csv_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
)

// stream stands in for the files that a job gets from package files.
type stream string

func (stream) Name() string { return "example.csv" }
func (stream) Size() int64  { return -1 }
func (s stream) Open(offset int64) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(string(s[offset:]))), nil
}

func printAll[T any](input format.Input[T], file stream) {
	reader, err := input.Open(file, format.Part{End: -1})
	if err != nil {
		panic(err)
	}
	defer reader.Close()
	for batch := make([]T, 100); err == nil; {
		var n int
		n, err = reader.Read(batch)
		for _, record := range batch[:n] {
			fmt.Println(record)
		}
	}
	if !errors.Is(err, io.EOF) {
		fmt.Println(err)
	}
}

func ExampleOf() {
	type Reading struct {
		Sensor string
		At     time.Time `csv:"timestamp|time"`
		Value  float64
	}
	printAll(csv.Of[Reading](), `Export of hall 2

Time;Sensor;Value
25.03.2024 10:00;north;21,5
25.03.2024 10:05;south;offline
`)
	// Output:
	// {north 2024-03-25 10:00:00 +0000 UTC 21.5}
	// example.csv: line 5, column 3 (Value): "offline" is not a number: expected digits, as in 1234,5 or 1,2e-3
}

func ExampleOf_writing() {
	type Centroid struct {
		Label string
		Point []float64 `csv:"x"`
	}
	writer, err := csv.Of[Centroid]().Create(os.Stdout)
	if err != nil {
		panic(err)
	}
	defer writer.Close()
	if err := writer.Write([]Centroid{{"near, left", []float64{0.1, 2}}, {"=far", []float64{30, 4e21}}}); err != nil {
		panic(err)
	}
	// Output:
	// label,x1,x2
	// "near, left",0.1,2
	// '=far,30,4e+21
}

func ExampleNumbers() {
	printAll(csv.Numbers(csv.Ignore("id")), "id x y\n0 1.5 10\n1 2.5 20\n")
	// Output: {2 [1.5 2.5 10 20]}
}
