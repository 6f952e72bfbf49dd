package columnar_test

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/parquet"
)

var formats = []string{"parquet", "arrow", "arrows"}

// of has small row groups, so that a few records make several.
func of[T any](name string, columns ...string) format.InputOutput[T] {
	switch name {
	case "parquet":
		return parquet.Of[T](parquet.RowGroupSize(4<<10), parquet.Columns(columns...))
	case "arrow":
		return arrow.Of[T](arrow.Columns(columns...))
	}
	return arrow.Of[T](arrow.Stream(), arrow.Columns(columns...))
}

func eachFormat(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range formats {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

func tryWrite[T any](f format.Output[T], records ...T) (string, error) {
	var file bytes.Buffer
	w, err := f.Create(&file)
	if err != nil {
		return "", err
	}
	for batch := range slices.Chunk(records, 13) {
		if err := w.Write(batch); err != nil {
			return "", err
		}
	}
	err = w.Close()
	return file.String(), err
}

func write[T any](t testing.TB, f format.Output[T], records ...T) string {
	t.Helper()
	file, err := tryWrite(f, records...)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func tryRead[T any](f format.Input[T], file string) scantest.Result[T] {
	return scantest.Read(f, &scantest.File{Text: file}, 1, false)
}

func read[T any](t testing.TB, f format.Input[T], file string) []T {
	t.Helper()
	result := tryRead(f, file)
	if result.Failure != "" || result.Skipped != nil {
		t.Fatal(result.Failure, result.Skipped)
	}
	return result.Records
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateComparable(netip.Addr{}), cmp.AllowUnexported(portable{})); diff != "" {
		t.Fatalf("-want +got:\n%.3000s", diff)
	}
}

func says(t testing.TB, message any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(message), want) {
		t.Errorf("got %q, want it to say %q", fmt.Sprint(message), want)
	}
}

type point struct {
	X    float64
	Tags []string
	Next *struct{ Depth *int16 }
}

type embedded struct{ Origin string }

// portable has every kind of field that Spark can read.
type portable struct {
	embedded
	ID      int
	Flag    bool
	Tiny    int8
	Small   *int16
	Medium  int32
	Byte    uint8
	Word    uint16
	Count   uint32
	Huge    uint64
	Single  float32
	Double  *float64
	Text    string
	Note    *string
	Bytes   []byte
	Key     [3]byte
	Address netip.Addr
	Wait    time.Duration
	At      time.Time
	Coarse  *time.Time `parquet:",millis" arrow:",millis"`
	Wall    time.Time  `parquet:",local" arrow:",local"`
	Day     time.Time  `parquet:",date" arrow:",date"`
	Cents   int32      `parquet:"price,decimal(9,2)" arrow:"price,decimal(9,2)"`
	Rate    float64    `parquet:",decimal(15,3)" arrow:",decimal(15,3)"`
	Exact   []*string  `parquet:",decimal(38,4)" arrow:",decimal(38,4)"`
	Grid    [][]int64
	Pair    [2]float32
	Point   point
	Maybe   *point
	Points  []*point
	Lookup  map[string]*point
	Counts  map[int32][]bool
	Skipped chan int `parquet:"-" arrow:"-"`
}

type generator struct{ *rand.Rand }

func maybe[T any](g generator, value T) *T {
	if g.IntN(4) == 0 {
		return nil
	}
	return &value
}

// some is nil, empty or short.
func some[T any](g generator, item func() T) (items []T) {
	for n := g.IntN(5) - 1; n >= 0 && (items == nil || len(items) < n); {
		if items == nil {
			items = []T{}
		} else {
			items = append(items, item())
		}
	}
	return items
}

func (g generator) bits() int64 {
	return []int64{0, -1, math.MinInt64, math.MaxInt64, int64(g.Uint64()), int64(g.Uint64())}[g.IntN(6)]
}

func (g generator) text() string {
	return strings.Join(some(g, func() string { return []string{"a", "é", "😀", "\x00", "\",\n"}[g.IntN(5)] }), "")
}

func (g generator) time(unit time.Duration) time.Time {
	return time.Date(1+g.IntN(9998), 1, 1, 0, 0, 0, g.IntN(3e16), time.UTC).Truncate(unit)
}

func (g generator) decimal() *string {
	units := new(big.Int).Mul(big.NewInt(g.bits()), big.NewInt(g.bits()>>g.IntN(64)))
	return maybe(g, new(big.Rat).SetFrac(units, big.NewInt(10000)).FloatString(4))
}

func (g generator) point() point {
	return point{g.NormFloat64(), some(g, g.text), maybe(g, struct{ Depth *int16 }{maybe(g, int16(g.bits()))})}
}

func portables(seed uint64, n int) (records []portable) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	for id := range n {
		p := portable{
			embedded: embedded{g.text()}, ID: id, Flag: g.IntN(2) == 0, Tiny: int8(g.bits()), Small: maybe(g, int16(g.bits())), Medium: int32(g.bits()),
			Byte: uint8(g.bits()), Word: uint16(g.bits()), Count: uint32(g.bits()), Huge: uint64(g.bits()),
			Single: g.Float32(), Double: maybe(g, math.Float64frombits(uint64(g.bits()))), Text: g.text(), Note: maybe(g, g.text()),
			Bytes: some(g, func() byte { return byte(g.bits()) }), Key: [3]byte{byte(id), 0, 255}, Address: netip.AddrFrom4([4]byte{127, 0, 0, byte(id)}),
			Wait: time.Duration(g.bits()), At: g.time(time.Microsecond), Coarse: maybe(g, g.time(time.Millisecond)), Wall: g.time(time.Second), Day: g.time(24 * time.Hour),
			Cents: int32(g.bits() % 1e9), Rate: float64(g.bits()%1e15) / 1000, Exact: some(g, g.decimal),
			Grid: some(g, func() []int64 { return some(g, g.bits) }), Pair: [2]float32{g.Float32(), -1},
			Point: g.point(), Maybe: maybe(g, g.point()), Points: some(g, func() *point { return maybe(g, g.point()) }),
		}
		if id%3 > 0 {
			p.Lookup, p.Counts = map[string]*point{}, map[int32][]bool{}
			for range g.IntN(4) {
				p.Lookup[g.text()], p.Counts[int32(g.bits())] = maybe(g, g.point()), some(g, func() bool { return g.IntN(2) == 0 })
			}
		}
		records = append(records, p)
	}
	return records
}
