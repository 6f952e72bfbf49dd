package csv_test

import (
	"errors"
	"io"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
)

func write[T any](t *testing.T, f csv.Format[T], records ...T) string {
	t.Helper()
	var out strings.Builder
	writer, err := f.Create(&out)
	if err != nil {
		t.Fatal(err)
	}
	half := len(records) / 2
	if err := errors.Join(writer.Write(records[:half]), writer.Write(records[half:]), writer.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestColumnNames(t *testing.T) {
	type summary struct{ Count, Min int }
	type place struct{ SensorID, HTTPStatus, X1, IDs int }
	type row struct {
		place
		time.Time
		Key      string `csv:"@key|k"`
		Min      int
		Day      summary
		Night    struct{ Count int } `csv:"dark"`
		internal int
	}
	expectText(t, write(t, csv.Of[row]()), "sensor_id,http_status,x1,ids,time,@key,min,day_count,day_min,dark_count\n")
	record := row{place: place{X1: 1}, Time: day(1, 2), Day: summary{Min: 3}}
	hidden := record
	hidden.internal = 4
	expectRecords(t, csv.Of[row](), write(t, csv.Of[row](), hidden), record)
	expectText(t, write(t, csv.Of[int](), -1, 2), "value\n-1\n2\n")
}

func TestWrittenValues(t *testing.T) {
	type row struct {
		At    time.Time
		F     float64
		G     float32
		N     int16
		U     *uint8
		OK    bool
		Wait  time.Duration
		Where netip.Addr
	}
	u := uint8(255)
	records := []row{
		{day(3, 4).Add(time.Millisecond), 0.1, 0.1, -3, &u, true, -time.Second, netip.IPv6Loopback()},
		{At: day(1, 1), F: math.Inf(-1), G: 1.234},
	}
	expectText(t, write(t, csv.Of[row](), records...), "at,f,g,n,u,ok,wait,where\n"+
		"2024-03-04T00:00:00.001Z,0.1,0.1,-3,255,true,'-1s,::1\n2024-01-01T00:00:00Z,-Inf,1.234,0,,false,0s,\n")
	for _, options := range [][]csv.Option{
		nil, {csv.DecimalComma()}, {csv.DecimalComma(), csv.Separator(',')}, {csv.Separator(':')}, {csv.Separator(' ')}, {csv.Header(false)},
	} {
		expectRecords(t, csv.Of[row](options...), write(t, csv.Of[row](options...), records...), records...)
	}
}

func TestFormulasStayText(t *testing.T) {
	cells := []string{"=A1", "+a", "-1+2", "@x", "\ta", "'=A1", "''-x", "'a", "-1.5", "+1e3", "a=b"}
	text := write(t, csv.Of[string](), cells...)
	expectText(t, text, "value\n'=A1\n'+a\n'-1+2\n'@x\n\"'\ta\"\n''=A1\n'''-x\n'a\n-1.5\n+1e3\na=b\n")
	expectRecords(t, csv.Of[string](), text, cells...)
	expectText(t, write(t, csv.Of[string](csv.Verbatim()), "=A1"), "value\n=A1\n")
	expectRecords(t, csv.Of[string](csv.Verbatim()), "value\n'=A1\n", "'=A1")
}

type centroid struct {
	ID    int
	Point []float64 `csv:"x"`
}

func TestSliceSpreads(t *testing.T) {
	f := csv.Of[centroid]()
	expectText(t, write(t, f, centroid{0, []float64{1.5, 2}}, centroid{1, []float64{3, 4}}), "id,x1,x2\n0,1.5,2\n1,3,4\n")
	expectText(t, write(t, f), "id\n")
	expectFailure(t, f, "id,x1\n", "cannot be read: field Point is a slice")

	writer, err := f.Create(io.Discard)
	if err == nil {
		err = writer.Write([]centroid{{0, []float64{1}}, {1, []float64{1, 2}}})
	}
	if err == nil || !strings.Contains(err.Error(), "field Point has 2 values, but 1") {
		t.Errorf("got %v", err)
	}
}

func TestTextThatCouldNotBeReadIsNotWritten(t *testing.T) {
	writer, err := csv.Of[pair]().Create(io.Discard)
	if err == nil {
		err = writer.Write([]pair{{"a", "caf\xe9"}})
	}
	if err == nil || !containsAll(err.Error(), []string{"field City", "not UTF-8"}) {
		t.Errorf("got %v", err)
	}
}

func TestCheckNamesTheField(t *testing.T) {
	type inner struct{ Tags map[string]int }
	for message, err := range map[string]error{
		"field In.Tags has type map":    csv.Of[struct{ In inner }]().Check(),
		"field Next has type *csv_test": csv.Of[struct{ Next *pair }]().Check(),
		"field Raw has type []uint8":    csv.Of[struct{ Raw []byte }]().Check(),
		"field Xs is a slice":           csv.Of[struct{ Xs []int }]().Check(),
		"fields AB and Ab are both":     csv.Of[struct{ AB, Ab int }]().Check(),
		"no exported fields":            csv.Of[struct{}]().Check(),
		"field N is tagged nfc": csv.Of[struct {
			N int `csv:",nfc"`
		}]().Check(),
		`tag option "omitempty"`: csv.Of[struct {
			N int `csv:",omitempty"`
		}]().Check(),
		"cannot separate cells": csv.Of[pair](csv.Separator('"')).Check(),
		"options of Numbers":    csv.Of[pair](csv.Width(2)).Check(),
		"a width must be":       csv.Numbers(csv.Width(0)).Check(),
		"made by Of":            csv.Format[pair]{}.Check(),
	} {
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %s", err, message)
		}
	}
}
