package jsonl_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/row"
)

type reading struct {
	Sensor string    `json:"sensor"`
	At     time.Time `json:"at,omitzero"`
	Value  float64   `json:"value"`
}

type place struct {
	Floors []uint8Box `json:"floors,omitempty"`
	Host   netip.Addr `json:"host,omitzero"`
}

type uint8Box struct{ N uint8 }

type everything struct {
	reading
	ID      int64           `json:"id,string"`
	Count   int64           `json:"count,omitempty"`
	On      bool            `json:"on"`
	Place   *place          `json:"place"`
	Tags    map[string]int  `json:"tags,omitempty"`
	Blob    []byte          `json:"blob"`
	Raw     json.RawMessage `json:"raw,omitempty"`
	Extra   row.Value       `json:"extra"`
	Skipped func()          `json:"-"`
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const a, b = `{"sensor":"é\n","value":1.5}`, `{ "VALUE" : -2, "other": [{}], "sensor": "b" }`
	want := scantest.Result[reading]{Records: []reading{{Sensor: "é\n", Value: 1.5}, {Sensor: "b", Value: -2}}}
	for _, text := range []string{
		a + "\n" + b + "\n",
		a + "\r\n" + b,
		a + "\r" + b + "\r",
		"\uFEFF" + a + "\r\n" + b + "\r\n",
		"\uFEFF\n \t\r\n  " + a + "\t\n\n" + b + "\n\n ",
	} {
		if got := scantest.EveryWay(t, jsonl.Of[reading](), text, nil); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
		const rows = `{[{"sensor":"é\n","value":1.5} {"VALUE":-2,"other":[{}],"sensor":"b"}] [] }`
		if got := fmt.Sprint(scantest.EveryWay(t, jsonl.Rows(), text, nil)); got != rows {
			t.Errorf("%q: got %s", text, got)
		}
	}
	for _, text := range []string{"", "\uFEFF", "\n\n"} {
		if got := scantest.EveryWay(t, jsonl.Rows(), text, nil); !reflect.DeepEqual(got, scantest.Result[row.Row]{}) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

// expectSkipped puts line between two good ones.
func expectSkipped[T any](t *testing.T, input format.Input[T], line, want string) {
	t.Helper()
	got := scantest.EveryWay(t, input, "{\"sensor\":\"a\"}\r\n\n"+line+"\r\n{\"Sensor\":\"b\"}", nil)
	if len(got.Records) != 2 || len(got.Skipped) != 1 || !strings.HasPrefix(got.Skipped[0], "in: line 3, "+want) {
		t.Errorf("%s:\n got %+v\nwant %s", line, got, want)
	}
}

func TestLinesThatAreNotJSON(t *testing.T) {
	for line, want := range map[string]string{
		`{"é":{"b":[1,tru]}}`: "column 14 (é.b.1): expected a value, not `tru]}}`",
		`{"sensor":"a`:        "column 13 (sensor): the JSON is cut short: expected a closing quote",
		`{"value":1,}`:        "column 12: expected a key in double quotes, not `}`",
		`{'value':1}`:         "column 2: expected a key in double quotes",
		`{"value":NaN}`:       "column 10 (value): JSON has no NaN or Infinity",
		`{"value":01}`:        "column 10 (value): expected a value",
		`{"path":"C:\data"}`:  "column 12 (path): expected an escape",
		"{\"a\":\"\t\"}":      `column 7 (a): the control character '\t' must be escaped`,
		`{}{}`:                "column 3: expected nothing after the value, not `{}`",
		"{}\x00":              "column 3: expected nothing after the value",
		"\uFEFF{}":            "column 1: expected a value, not a byte-order mark",
		"{\"a\":\"\xe9\"}":    "column 7: byte 0xE9 is not UTF-8: name the file's encoding with --encoding",
		`[{}]`:                "column 1: expected an object, not an array",
		`12`:                  "column 1: expected an object, not 12",
		`{`:                   "column 1: a record must be on one line",
	} {
		expectSkipped(t, jsonl.Of[reading](), line, want)
		expectSkipped(t, jsonl.Rows(), line, want)
	}
	expectSkipped(t, jsonl.Of[reading](), "null", "column 1: expected a record, not null")
	expectSkipped(t, jsonl.Rows(), "null", "column 1: expected an object, not null")
}

func TestValuesThatDoNotFit(t *testing.T) {
	for line, want := range map[string]string{
		`{"on":true,"value":"1.5"}`:            `column 20 (value): expected a number that fits float64, not "1.5"`,
		`{"count":20496382304121724020}`:       `column 10 (count): expected a whole number that fits int64, not 20496382304121724020`,
		`{"count":1.5}`:                        `column 10 (count): expected a whole number`,
		`{"at":"2024-03-01 10:00"}`:            `column 7 (at): expected a time such as "2024-03-01T10:00:00Z", not "2024-03-01 10:00"`,
		`{"at":1700000000000}`:                 `column 7 (at): expected a time such as`,
		`{"place":{"floors":[{},{"n":256}]}}`:  `column 29 (place.floors.1.n): expected a whole number that fits uint8, not 256`,
		`{"place":{"floors":{"n":1}}}`:         `column 20 (place.floors): expected an array, not {"n":1}`,
		`{"place":{"floors":[],"host":"1.2"}}`: `column 30 (place.host): ParseAddr("1.2")`,
		`{"blob":"!"}`:                         `column 9 (blob): expected a string in base64`,
	} {
		expectSkipped(t, jsonl.Of[everything](), line, want)
	}
}

func TestRequire(t *testing.T) {
	for _, line := range []string{`{}`, `{"sensor":null}`, `{"a":{"sensor":"a"}}`} {
		expectSkipped(t, jsonl.Of[reading](jsonl.Require("sensor")), line, "column 1 (sensor): the key is required")
		expectSkipped(t, jsonl.Rows(jsonl.Require("sensor")), line, "column 1 (sensor): the key is required")
	}
}

func TestAJSONDocumentCannotBeSkipped(t *testing.T) {
	for text, want := range map[string]bool{"[\n{},\n{}\n]": true, "\uFEFF[{},\n{}]": true, "{\n\"a\":1\n}": true, "{}\r\n{\n{}": false, "[1]\n{}": false} {
		reader, _ := jsonl.Rows().Open(&scantest.File{Text: text}, format.Part{End: -1})
		_, err := reader.Read(make([]row.Row, 9))
		if bad, ok := errors.AsType[*format.RecordError](err); !ok || bad.Unskippable != want || !strings.Contains(err.Error(), "jq -c") {
			t.Errorf("%q gave %#v", text, err)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}\n"
	}
	file := &scantest.File{Text: nested(10_001) + nested(10_000)}
	typed, untyped := scantest.Read(jsonl.Of[reading](), file, 0, false), scantest.Read(jsonl.Rows(), file, 0, false)
	for _, got := range []string{fmt.Sprint(len(typed.Records), typed.Skipped), fmt.Sprint(len(untyped.Records), untyped.Skipped)} {
		if !strings.HasPrefix(got, "1 [in: line 1") || !strings.HasSuffix(got, "deeper than the limit of 10000]") || len(got) > 200 {
			t.Errorf("got %.300s", got)
		}
	}
	long := strings.Repeat("é", 5<<20)
	got := scantest.Read(jsonl.Rows(), &scantest.File{Text: `{"a":[` + strings.Repeat("0,", 1<<20) + "0]}\n" + `{"a":"` + long + `"}`}, 4<<20, false)
	if len(got.Records) != 1 || got.Records[0].Get("a").Text() != long || !strings.Contains(fmt.Sprint(got.Skipped), "more values than the limit of 1048576") {
		t.Errorf("got %d records and %q", len(got.Records), got.Skipped)
	}
}

func TestPipeGivesWhatHasArrived(t *testing.T) {
	reader, _ := jsonl.Rows().Open(&scantest.Pipe{Arrived: "\n{}\n\n{\"a\""}, format.Part{End: -1})
	if n, err := reader.Read(make([]row.Row, 9)); n != 1 || err != nil {
		t.Errorf("got %d records and %v", n, err)
	}
}

func TestWritesAsEncodingJSONDoes(t *testing.T) {
	records := []everything{{}, {
		reading: reading{"<é>\n", time.Date(2024, 3, 1, 10, 0, 0, 5, time.UTC), 1e21}, ID: math.MinInt64, On: true,
		Place: &place{[]uint8Box{{1}}, netip.MustParseAddr("127.0.0.1")}, Tags: map[string]int{"b": 1, "a": 2},
		Blob: []byte{0, 255}, Raw: json.RawMessage("[1,\n2]"), Extra: row.List(row.Float(1)),
	}}
	var want strings.Builder
	standard := json.NewEncoder(&want)
	standard.SetEscapeHTML(false)
	if err := errors.Join(standard.Encode(records[0]), standard.Encode(records[1])); err != nil {
		t.Fatal(err)
	}
	f := jsonl.Of[everything]()
	text, err := scantest.Write(f, records...)
	if text != want.String() || err != nil {
		t.Fatalf("wrote %s, %v\nwant %s", text, err, &want)
	}
	if messages, err := scantest.Encode(f, records...); strings.Join(messages, "\n")+"\n" != text {
		t.Errorf("encoded %q, %v", messages, err)
	}
	records[1].Raw = json.RawMessage("[1,2]")
	if got := scantest.EveryWay(t, f, text, nil); !reflect.DeepEqual(got.Records, records) {
		t.Errorf("read back %+v", got)
	}
	if _, err := scantest.Write(jsonl.Of[reading](), reading{Value: math.NaN()}); !strings.Contains(fmt.Sprint(err), "NaN") {
		t.Errorf("NaN gave %v", err)
	}
}

func TestMessages(t *testing.T) {
	for message, want := range map[string]string{
		`{"a":1}`:                  `[{"a":1}] <nil>`,
		"\uFEFF{\"a\":1}\r\n":      `[{"a":1}] <nil>`,
		"\n{\n  \"a\": 1\n}\n":     `[{"a":1}] <nil>`,
		"{\"a\":1}\r\n\n{\"a\":2}": `[{"a":1} {"a":2}] <nil>`,
		"":                         `[] <nil>`,
		"{\"a\":1}\n{\"a\":}":      "[] line 2, column 6 (a): expected a value, not `}`",
		"{\"a\":\"\xff\"}":         `[] column 7: byte 0xFF is not UTF-8`,
	} {
		if rows, err := scantest.Decode(t, jsonl.Rows(), message); fmt.Sprint(rows, err) != want {
			t.Errorf("%q gave %v %v, want %s", message, rows, err, want)
		}
	}
	// Were the strings in a buffer of the library's, the second would overwrite the first.
	first, _ := scantest.Decode(t, jsonl.Of[reading](), `{"sensor":"a\tb","value":1}`)
	second, _ := scantest.Decode(t, jsonl.Of[reading](), `{"sensor":"c\td"}`)
	if got := slices.Concat(first, second); !reflect.DeepEqual(got, []reading{{Sensor: "a\tb", Value: 1}, {Sensor: "c\td"}}) {
		t.Errorf("got %+v", got)
	}
}

func TestCheckNamesTheField(t *testing.T) {
	type hidden struct{ name string } //nolint:unused // that is its fault
	type tree struct {
		Children []tree
		Counts   map[reading]int
	}
	for want, err := range map[string]error{
		"no exported fields":    jsonl.Of[hidden]().Check(),
		"tree.Counts has a map": jsonl.Of[tree]().Check(),
		".Z has a complex128":   jsonl.Of[struct{ Z []complex128 }]().Check(),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
