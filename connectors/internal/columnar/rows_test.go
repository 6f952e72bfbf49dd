package columnar_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/row"
)

func rowOf(pairs ...any) row.Row {
	var names []string
	var values []row.Value
	for i := 0; i < len(pairs); i += 2 {
		names, values = append(names, pairs[i].(string)), append(values, pairs[i+1].(row.Value))
	}
	return row.New(row.NewColumns(names...), values...)
}

func decimal(text string) row.Value {
	value, _ := row.Decimal(text)
	return value
}

func TestTypedFilesReadAsRows(t *testing.T) {
	type record struct {
		Huge   uint64
		Price  price
		Day    day
		At     time.Time
		Bytes  []byte
		Lookup map[int][]*bool
	}
	at := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)
	eachFormat(t, func(t *testing.T, name string) {
		file := write(t, of[record](name), record{1 << 63, price{"-1.5"}, day{at}, at, []byte{255}, map[int][]*bool{7: {nil, new(true)}}})
		same(t, fmt.Sprint(read(t, of[row.Row](name), file)),
			`[{"huge":9223372036854775808,"price":{"value":-1.50},"day":{"value":"2024-02-29"},"at":"2024-02-29T01:02:03.000004Z","bytes":"/w==","lookup":{"7":[null,true]}}]`)
		same(t, fmt.Sprint(read(t, of[row.Row](name, "Bytes", "huge"), file)), `[{"bytes":"/w==","huge":9223372036854775808}]`)
	})
}

func TestRowsGetTheTypeThatHoldsThemAll(t *testing.T) {
	fine, remote := row.Time(time.Unix(0, 1)), row.Time(time.Time{})
	for _, c := range []struct {
		values     []row.Value
		kind, want string
	}{
		{[]row.Value{{}, row.Int(1)}, "int64", `null 1`},
		{[]row.Value{row.Bool(false), row.Bool(true)}, "bool", `false true`},
		{[]row.Value{row.Int(1), row.Float(2.5)}, "float64", `1.0 2.5`},
		{[]row.Value{row.Int(1), decimal("-1e20"), decimal("0.25")}, "decimal(38, 2)", `1.00 -100000000000000000000.00 0.25`},
		{[]row.Value{decimal("1e400")}, "utf8", `"1e400"`},
		{[]row.Value{row.Int(1), row.Text("a"), row.List(row.Int(2))}, "utf8", `"1" "a" "[2]"`},
		{[]row.Value{{}}, "utf8", `null`},
		{[]row.Value{row.Bytes([]byte{0}), {}}, "binary", `"AA==" null`},
		{[]row.Value{remote}, "timestamp[us, tz=UTC]", `"0001-01-01T00:00:00Z"`},
		{[]row.Value{fine}, "timestamp[ns, tz=UTC]", `"1970-01-01T00:00:00.000000001Z"`},
		{[]row.Value{remote, fine}, "utf8", `"0001-01-01T00:00:00Z" "1970-01-01T00:00:00.000000001Z"`},
		{[]row.Value{row.List(), {}, row.List(row.Value{}, row.Int(1))}, "list<element: int64, nullable>", `[] null [null,1]`},
		{[]row.Value{row.Nested(row.Row{})}, "utf8", `"{}"`},
		{
			[]row.Value{row.Nested(rowOf("a", row.Int(1))), {}, row.Nested(rowOf("b", row.List(), "a", row.Int(2)))},
			"struct<a: int64, b: list<element: utf8, nullable>>", `{"a":1,"b":null} null {"a":2,"b":[]}`,
		},
	} {
		var rows []row.Row
		var merged arrow.Shape
		for _, value := range c.values {
			var one arrow.Shape
			rows = append(rows, rowOf("v", value))
			one.Add(rowOf("v", value))
			merged.Merge(one)
		}
		batch, err := merged.Pack(rows[:1])
		if err != nil {
			t.Fatal(err)
		}
		same(t, fmt.Sprint(batch.Record().Column(0).DataType()), c.kind)
		for _, name := range formats {
			var got []string
			for _, r := range read(t, of[row.Row](name), write(t, of[row.Row](name), rows...)) {
				got = append(got, strings.TrimSuffix(strings.TrimPrefix(r.String(), `{"v":`), "}"))
			}
			same(t, strings.Join(got, " "), c.want)
		}
	}
}

func TestRowsMayDifferInTheirColumns(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		f := of[row.Row](name)
		file := write(t, f, rowOf("b", row.Int(1)), row.Row{}, rowOf("", row.Int(2), "b", row.Int(3), "b", row.Int(4)))
		same(t, fmt.Sprint(read(t, f, file)), `[{"b":1,"":null,"b":null} {"b":null,"":null,"b":null} {"b":3,"":2,"b":4}]`)
	})
}

func TestALateRowThatDoesNotFitIsAnError(t *testing.T) {
	early := rowOf("n", row.Int(1), "filler", row.Text(strings.Repeat("x", 700<<10)))
	rows := []row.Row{13: {}}
	for i := range rows {
		rows[i] = early
	}
	eachFormat(t, func(t *testing.T, name string) {
		_, err := tryWrite(of[row.Row](name), append(rows, rowOf("n", row.Float(1.5)))...)
		says(t, err, `column "n": the float 1.5 does not fit int64, which the earlier rows settled`)
		_, err = tryWrite(of[row.Row](name), append(rows, rowOf("late", row.Int(1)))...)
		says(t, err, `column "late" is in none of the earlier rows`)
	})
}

func TestAFileWithNoRowsIsHarmless(t *testing.T) {
	eachFormat(t, func(t *testing.T, name string) {
		bare := write(t, of[row.Row](name))
		same(t, len(read(t, of[row.Row](name), bare))+len(read(t, of[point](name), bare))+len(read(t, of[arrow.Batch](name, "x"), bare)), 0)

		batches := read(t, of[arrow.Batch](name), write(t, of[point](name)))
		if len(batches) != 1 || batches[0].Record().NumRows() != 0 {
			t.Fatalf("got %d batches", len(batches))
		}
		says(t, tryRead(of[price](name), write(t, of[arrow.Batch](name), batches...)).Failure, `only "x", "tags", "next"`)

		full := read(t, of[arrow.Batch](name), write(t, of[row.Row](name), rowOf("other", row.Int(1))))
		same(t, fmt.Sprint(read(t, of[row.Row](name), write(t, of[arrow.Batch](name), batches[0], full[0], batches[0]))), `[{"other":1}]`)
	})
}

func TestRowsBeyondTheLimits(t *testing.T) {
	deep := row.Int(1)
	for range 100 {
		deep = row.List(deep)
	}
	var wide []row.Row
	for i := range 40_000 {
		wide = append(wide, rowOf(fmt.Sprint(i), row.Int(1)))
	}
	eachFormat(t, func(t *testing.T, name string) {
		f := of[row.Row](name)
		says(t, read(t, f, write(t, f, rowOf("v", deep))), strings.Repeat("[", 31)+`"[[`)
		_, err := tryWrite(f, wide...)
		says(t, err, "more than 32768 columns")
		_, err = tryWrite(f, row.Row{})
		says(t, err, "rows with no columns")
	})
}
