package columnar_test

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/parquet"
)

func TestRecordsComeBack(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		f := of[portable](name)
		for seed, n := range []int{0, 1, 20, 150} {
			records := portables(uint64(seed), n)
			file := write(t, f, records...)
			for _, size := range []int64{1, 10_000, math.MaxInt64} {
				same(t, scantest.Read(f, &scantest.File{Text: file, Chunk: 1000}, size, false), scantest.Result[portable]{Records: records})
			}
			same(t, scantest.Read(f, &scantest.File{Text: file, Unsized: true}, 0, false), scantest.Result[portable]{Records: records})
			if n <= 20 {
				same(t, scantest.Read(f, &scantest.File{Text: file}, 10_000, true), scantest.Result[portable]{Records: records})
				same(t, scantest.Read(f, &scantest.File{Text: file, Unsized: true}, 0, true), scantest.Result[portable]{Records: records})
			}
		}
	})
}

func TestRecordsComeBackThroughBatches(t *testing.T) {
	records := portables(7, 100)
	for _, from := range formats {
		batches := read(t, of[arrow.Batch](from), write(t, of[portable](from), records...))
		for _, to := range formats {
			same(t, read(t, of[portable](to), write(t, of[arrow.Batch](to), batches...)), records)
		}
	}
}

func TestListsSpanPages(t *testing.T) {
	records := [][]string{nil, make([]string, 100_000), {}, {"last"}}
	for i := range records[1] {
		records[1][i] = fmt.Sprintf("%030d", i)
	}
	eachFormat(t, func(t *testing.T, name string) {
		if f := of[[]string](name); fmt.Sprintf("%#v", read(t, f, write(t, f, records...))) != fmt.Sprintf("%#v", records) {
			t.Error("the lists have changed")
		}
	})
}

func TestFieldsFindTheirColumns(t *testing.T) {
	type stored struct {
		Name  string `parquet:"Sensor ID" arrow:"Sensor ID"`
		Time  int32
		Lower int `parquet:"v" arrow:"v"`
		Upper int `parquet:"V" arrow:"V"`
		Place *point
	}
	type wanted struct {
		V        int
		At       int64 `parquet:"timestamp|time" arrow:"timestamp|time"`
		SensorID string
		Again    float64 `parquet:"time" arrow:"time"`
		Absent   string  `parquet:",optional" arrow:",optional"`
		Place    *struct {
			Z int `parquet:",optional" arrow:",optional"`
		}
	}
	eachFormat(t, func(t *testing.T, name string) {
		got := read(t, of[wanted](name), write(t, of[stored](name), stored{"a", 5, 1, 2, &point{}}, stored{}))
		if got[0].Place == nil {
			t.Error("a struct became null")
		}
		got[0].Place = nil
		same(t, got, []wanted{{V: 1, At: 5, SensorID: "a", Again: 5}, {}})
	})
}

func TestAMissingColumnIsOneMessage(t *testing.T) {
	type stored struct {
		Sensor string
		Place  point
	}
	eachFormat(t, func(t *testing.T, name string) {
		for _, records := range [][]stored{nil, make([]stored, 1000)} {
			file := write(t, of[stored](name), records...)
			same(t, tryRead(of[struct{ Sensor, Value string }](name), file).Failure, `there is no column "value", only "sensor", "place"`)
			says(t, tryRead(of[struct{ A, B int }](name), file).Failure, `there are no columns "a", "b"`)
			says(t, tryRead(of[struct{ Place struct{ Y int } }](name), file).Failure, `no column "y" in "place", only "x", "tags", "next"`)
			says(t, tryRead(of[arrow.Batch](name, "value"), file).Failure, `there is no column "value"`)
			says(t, tryRead(of[struct{ Place struct{ Tags []int } }](name), file).Failure, `column "place.tags" is string, which field Place.Tags[], of type int, cannot hold`)
		}
	})
}

// as writes values of one type and reads them as another. It spells what it reads, and what it skips.
func as[To, From any](t *testing.T, want string, values ...From) {
	t.Helper()
	for _, name := range formats {
		got := tryRead(of[To](name), write(t, of[From](name), values...))
		spelled := fmt.Sprint(got.Records, got.Failure)
		for _, skipped := range got.Skipped {
			_, reason, _ := strings.Cut(skipped, "): ")
			spelled += "; " + reason
		}
		if spelled != want {
			t.Errorf("%s: got %s, want %s", name, spelled, want)
		}
	}
}

type price struct {
	Value string `parquet:",decimal(25,2)" arrow:",decimal(25,2)"`
}

type mills struct {
	Value int64 `parquet:",decimal(18,3)" arrow:",decimal(18,3)"`
}

type day struct {
	Value time.Time `parquet:",date" arrow:",date"`
}

type instant struct {
	Value time.Time `parquet:",nanos" arrow:",nanos"`
}

func TestValuesAreConvertedExactlyOrRefused(t *testing.T) {
	as[int8](t, "[-128 127]; 128 does not fit int8", -128, 128, 127)
	as[uint64](t, "[1]; -1 does not fit uint64", -1, 1)
	as[int64](t, "[1]; 18446744073709551615 does not fit int64", uint64(math.MaxUint64), 1)
	as[float64](t, "[1.8446744073709552e+19]", uint64(math.MaxUint64))
	as[int](t, "[2]; it is null: make the field a pointer, or tag it optional", nil, new(2))
	as[[]int](t, "[[1] []]; it is null: make the field a pointer, or tag it optional", []*int{new(1)}, []*int{new(2), nil}, nil)
	as[map[string]uint8](t, "[map[] map[b:1]]; 256 does not fit uint8", nil, map[string]int{"a": 256}, map[string]int{"b": 1})
	as[[2]int](t, "[[1 2]]; it has 1 items, which do not fit [2]int", []int{1}, []int{1, 2})
	as[[2]byte](t, "[[97 98]]; it has 1 bytes, which do not fit [2]uint8", "a", "ab")
	as[time.Duration](t, "[1.5µs]", 1500)

	prices := []price{{"-0.05"}, {"1.2e3"}, {"18446744073709551615"}}
	as[string](t, "[-0.05 1200.00 18446744073709551615.00]", prices...)
	as[float64](t, "[-0.05 1200 1.8446744073709552e+19]", prices...)
	as[*big.Rat](t, "[-1/20 1200/1 18446744073709551615/1]", prices...)
	as[uint64](t, "[1200 18446744073709551615]; -0.05 does not fit uint64", prices...)
	as[mills](t, "[{-50} {1200000}]; 18446744073709551615.00 does not fit int64", prices...)
	as[mills](t, "[{7000}]", 7)

	late := time.Date(1969, 12, 31, 23, 59, 59, 999_999_999, time.FixedZone("", -3600))
	as[string](t, "[1969-12-31]", day{late})
	as[time.Time](t, "[1970-01-01 00:59:59.999999999 +0000 UTC]", instant{late})
	as[time.Time](t, "[1969-12-31 23:59:59.999999 +0000 UTC]", late.Add(-time.Hour))
}

func TestABadRowIsPlacedAndTheRestAreRead(t *testing.T) {
	type wide struct{ A, B int }
	type narrow struct{ A, B int8 }
	records := make([]wide, 1000)
	records[0].B, records[700], records[701].A, records[999].A = 200, wide{300, 300}, 400, 500
	eachFormat(t, func(t *testing.T, name string) {
		file := write(t, of[wide](name), records...)
		got := tryRead(of[narrow](name), file)
		same(t, scantest.Read(of[narrow](name), &scantest.File{Text: file}, 1, true), got)
		place := map[string]string{"parquet": "row 701", "arrow": "batch 1, row 701", "arrows": "batch 54, row 12"}[name]
		if len(got.Records) != 996 || len(got.Skipped) != 4 || got.Skipped[1] != "in: "+place+" (a): 300 does not fit int8" {
			t.Errorf("got %d records and %q", len(got.Records), got.Skipped)
		}
	})
}

func refuses[T any](t *testing.T, want string, record T) {
	t.Helper()
	for _, name := range formats {
		_, err := tryWrite(of[T](name), record)
		says(t, err, want)
	}
}

func TestWhatCannotBeWrittenExactlyIsRefused(t *testing.T) {
	refuses(t, `column "value": 0.001 does not fit decimal(25,2)`, price{"0.001"})
	refuses(t, `1e23 does not fit decimal(25,2)`, price{"1e23"})
	refuses(t, `1e999999999 does not fit`, price{"1e999999999"})
	refuses(t, `"1,5" is not a decimal number`, price{"1,5"})
	refuses(t, `does not fit decimal(18,3)`, mills{1e18})
	refuses(t, `0001-01-01T00:00:00Z does not fit timestamp(ns)`, instant{})
	refuses(t, `column "tags": "\xff" is not UTF-8`, point{Tags: []string{"\xff"}})
}

type tree struct{ Children []tree }

func TestTypesThatCannotBeColumnsAreNamed(t *testing.T) {
	for want, f := range map[string]interface{ Check() error }{
		`field C has type chan int, which cannot be a column: tag it parquet:"-"`:   parquet.Of[struct{ C chan int }](),
		`field V has type interface {}, which cannot be a column: tag it arrow:"-"`: arrow.Of[struct{ V any }](),
		"contains itself":            parquet.Of[tree](),
		"it has no exported fields":  parquet.Of[struct{ hidden int }](),
		"they must be single values": parquet.Of[map[[2]int]int](),
		`fields SensorID and SensorId are both the column "sensor_id"`: parquet.Of[struct{ SensorID, SensorId int }](), //nolint:revive // the clash
		`has the tag option "omitempty"`: parquet.Of[struct {
			A int `parquet:",omitempty"`
		}](),
		"the precision must be from 1 to 76": parquet.Of[struct {
			A int `parquet:",decimal(2,3)"`
		}](),
		"a time.Time takes either": parquet.Of[struct {
			A int `parquet:",date"`
		}](),
		"Columns is for untyped records": parquet.Of[point](parquet.Columns("x")),
		`not "lzo"`:                      parquet.Rows(parquet.Compress("lzo")),
		`not "gzip"`:                     arrow.Rows(arrow.Compress("gzip")),
		"must be made by Of":             parquet.Format[int]{},
	} {
		says(t, f.Check(), want)
	}
}
