package row_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/internal/codec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var everyKind = []struct {
	value      row.Value
	text, json string
}{
	{row.Value{}, "", `null`},
	{row.Bool(true), "true", `true`},
	{row.Int(math.MinInt64), "-9223372036854775808", `-9223372036854775808`},
	{row.Float(3), "3", `3.0`},
	{row.Float(1e-7), "1e-7", `1e-7`},
	{row.Float(1e21), "1e+21", `1e+21`},
	{row.Float(math.NaN()), "NaN", `"NaN"`},
	{row.Float(math.Inf(-1)), "-Inf", `"-Inf"`},
	{must(row.Decimal("-12.50")), "-12.50", `-12.50`},
	{row.Text("é\"\n\x01"), "é\"\n\x01", `"é\"\n\u0001"`},
	{row.Bytes([]byte{0, 255}), "AP8=", `"AP8="`},
	{row.Time(time.Date(1, 2, 3, 4, 5, 6, 7, time.FixedZone("", 3600))), "0001-02-03T03:05:06.000000007Z", `"0001-02-03T03:05:06.000000007Z"`},
	{row.List(), `[]`, `[]`},
	{row.List(row.Int(1), row.Value{}), `[1,null]`, `[1,null]`},
	{row.Nested(row.Row{}), `{}`, `{}`},
	{row.Nested(row.New(row.NewColumns("b", ""), row.Int(1), row.List())), `{"b":1,"":[]}`, `{"b":1,"":[]}`},
}

func TestValuesAreSpelled(t *testing.T) {
	for i, c := range everyKind {
		if text, json := c.value.String(), string(must(c.value.AppendJSON(nil))); text != c.text || json != c.json {
			t.Errorf("a %v is %q and %s, want %q and %s", c.value.Kind(), text, json, c.text, c.json)
		}
		for j, other := range everyKind {
			if c.value.Equal(other.value) != (i == j) {
				t.Errorf("Equal is wrong for %s and %s", c.json, other.json)
			}
		}
	}
	if _, err := row.List(row.Text("\xff")).AppendJSON(nil); err == nil {
		t.Error("text that is not UTF-8 became JSON")
	}
}

func TestDecimalsAreSpelledAsInJSON(t *testing.T) {
	for _, bad := range []string{"", "-", "+1", "01", "1.", ".5", "1e", "1e+", "1 ", "NaN", "1,5"} {
		if _, err := row.Decimal(bad); err == nil {
			t.Errorf("%q is a decimal", bad)
		}
	}
	if f := must(row.Decimal("-0.25E+1")).Float(); f != -2.5 {
		t.Errorf("got %v", f)
	}
}

func TestRowsTravel(t *testing.T) {
	rows := []row.Row{{}}
	for _, c := range everyKind {
		rows = append(rows, row.New(row.NewColumns("id", c.json), row.Int(7), c.value))
	}
	c := must(codec.For[row.Row]())
	decoded, _, err := c.DecodeBatch(nil, must(c.AppendBatch(nil, rows)))
	if err != nil || !slices.EqualFunc(decoded, rows, row.Row.Equal) {
		t.Errorf("decoded %v, %v", decoded, err)
	}
	for _, want := range rows { // Spill files and state hold them one by one.
		var got row.Row
		if _, err := c.Decode(must(c.Append(nil, &want)), &got); err != nil || !got.Equal(want) {
			t.Errorf("%v became %v, %v", want, got, err)
		}
	}
	cloned := make([]row.Row, len(rows))
	if err := c.Clone(cloned, rows); err != nil || !slices.EqualFunc(cloned, rows, row.Row.Equal) {
		t.Errorf("cloned %v, %v", cloned, err)
	}
}

func TestColumns(t *testing.T) {
	for _, names := range [][]string{{}, {""}, {"a", "", "größe", "a"}} {
		c := row.NewColumns(names...)
		if !slices.Equal(c.Names(), names) || c != row.NewColumns(names...) || c.Index("a") != slices.Index(names, "a") {
			t.Errorf("%q became %q", names, c.Names())
		}
	}
	if row.NewColumns("ab", "c") == row.NewColumns("a", "bc") {
		t.Error("different names are equal")
	}
}

func TestMisusePanics(t *testing.T) {
	for want, misuse := range map[string]func(){
		"row.Value: its kind is text, not integer": func() { row.Text("1").Int() },
		"row.New: 0 values for 1 columns":          func() { row.New(row.NewColumns("a")) },
		"row.Columns.Name: no such column":         func() { row.NewColumns("sensor-name").Name(1) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			misuse()
		}()
	}
}

func Example() {
	columns := row.NewColumns("sensor", "value")
	r := row.New(columns, row.Text("roof"), row.Float(21.5))
	fmt.Println(r, r.Get("value").Float()*2, r.Get("unit").Kind())
	// Output: {"sensor":"roof","value":21.5} 43 null
}
