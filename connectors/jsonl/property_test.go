package jsonl_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/jsonl"
)

// damaged is a good line with up to two small changes.
func damaged(random *rand.Rand) string {
	line := `{"sensor":"a\u00e9\ud83d\ude00\\","at":"2024-03-01T10:00:00Z","value":-1.5e2,"id":"7","count":922337203685477580,"on":true,` +
		`"place":{"floors":[{"N":25},{}]},"tags":{"a":1},"blob":"AP8=","raw":[null,{"b":0.10}],"unknown":[false,{"c":"\n"},10]}`
	pieces := strings.Fields(`" \ , : { } [ ] 0 8 9 - + . e E null \u \ud800 é "on":1,`)
	for range random.IntN(3) {
		at, piece := random.IntN(len(line)), ""
		if random.IntN(3) > 0 {
			piece = pieces[random.IntN(len(pieces))]
		}
		line = strings.ToValidUTF8(line[:at]+piece+line[at+random.IntN(2):], "")
	}
	return line
}

func TestAgreesWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		line := damaged(random)
		var want everything
		wantErr := json.Unmarshal([]byte(line), &want)
		got, err := scantest.Decode(t, jsonl.Of[everything](), line)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got[0], want) {
			t.Fatalf("%s:\n got %+v, %v\nwant %+v, %v", line, got, err, want, wantErr)
		}
		checkAsRow(t, line)
	}
}

func checkAsRow(t *testing.T, line string) {
	rows, err := scantest.Decode(t, jsonl.Rows(), line)
	if (err == nil) != json.Valid([]byte(line)) {
		t.Fatalf("%s: as a row it gave %v", line, err)
	}
	var before, after any
	if err == nil && json.Unmarshal([]byte(line), &before) == nil {
		if err := json.Unmarshal([]byte(rows[0].String()), &after); err != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("%s became %v, %v", line, rows[0], err)
		}
	}
}

func FuzzObject(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		f.Add(damaged(random)[1:])
	}
	f.Fuzz(func(t *testing.T, rest string) {
		line := "{" + strings.ToValidUTF8(rest, "")
		checkAsRow(t, line)
		if _, err := scantest.Decode(t, jsonl.Of[everything](), line); err == nil && !json.Valid([]byte(line)) {
			t.Fatalf("%q was accepted", line)
		}
	})
}
