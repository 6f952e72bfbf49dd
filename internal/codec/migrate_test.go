package codec_test

import (
	"encoding/json"
	"math/big"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/codec"
)

// stored passes a schema through JSON, as a checkpoint does.
func stored(s codec.Schema) (back codec.Schema) {
	if err := json.Unmarshal(must(json.Marshal(s)), &back); err != nil {
		panic(err)
	}
	return back
}

func migrate[New, Old any](old Old) (v New, err error) {
	decode, err := codecOf[New]().DecoderFrom(stored(codecOf[Old]().Schema()))
	if err != nil {
		return v, err
	}
	rest, err := decode(append(encode(old), 0xee), &v)
	if err == nil && string(rest) != "\xee" {
		panic("the decoder did not stop at the value's end")
	}
	return v, err
}

func TestFieldsMigrateByNameAtAnyDepth(t *testing.T) {
	type oldPoint struct{ X, Y, Z int32 }
	type newPoint struct{ Y, W, X int32 }
	type before struct {
		Name   string
		Gone   string
		Path   []oldPoint
		Corner [2]oldPoint
		ByKey  map[oldPoint]*oldPoint
		WasNil struct{}
		Count  int
	}
	type after struct {
		Added  []string
		Count  int64
		WasNil struct{ N int }
		ByKey  map[newPoint]*newPoint
		Corner [2]newPoint
		Path   []newPoint
		Name   string
	}
	a, b := oldPoint{1, 2, 3}, oldPoint{4, 5, 6}
	x, y := newPoint{X: 1, Y: 2}, newPoint{X: 4, Y: 5}
	got := must(migrate[after](before{"n", "g", []oldPoint{a, b}, [2]oldPoint{b, a}, map[oldPoint]*oldPoint{a: &b}, struct{}{}, 7}))
	wantEqual(t, "migrated", got,
		after{Name: "n", Path: []newPoint{x, y}, Corner: [2]newPoint{y, x}, ByKey: map[newPoint]*newPoint{x: &y}, Count: 7})

	type swapped struct{ Z, Y, X int32 }
	wantEqual(t, "reordered", must(migrate[[]swapped]([]oldPoint{a, b})), []swapped{{3, 2, 1}, {6, 5, 4}})
}

func TestAnyFieldCanBeDropped(t *testing.T) {
	type before struct {
		A    int
		Gone everything
		When time.Time
		B    int
	}
	type after struct{ A, B int }
	for _, old := range randomBatch[before](1, 50) {
		old.When = old.When.In(time.FixedZone("X", 60))
		wantEqual(t, "migrated", must(migrate[after](old)), after{old.A, old.B})
	}
}

func TestRecursiveTypesMigrate(t *testing.T) {
	type chain struct {
		Note  string
		Next  *chain
		Value int16
	}
	wantEqual(t, "list", must(migrate[chain](list{1, &list{2, nil}})), chain{Value: 1, Next: &chain{Value: 2}})
	type pair struct{ Next *struct{ Value int16 } }
	wantEqual(t, "unrolled", must(migrate[pair](list{1, &list{2, &list{3, nil}}})).Next.Value, 2)
}

func TestRenamedTypesKeepTheirData(t *testing.T) {
	type celsius float64
	type sample struct {
		Sensor string
		At     date
		Value  celsius
	}
	wantEqual(t, "schema", codecOf[sample]().Schema(), codecOf[reading]().Schema())

	type base struct{ ID int }
	type header struct{ ID int }
	wantEqual(t, "embedded", must(migrate[struct{ header }](struct{ base }{base{7}})).ID, 7)
	wantEqual(t, "embedded pointer", must(migrate[struct{ *header }](struct{ *base }{&base{7}})).ID, 7)

	type kelvin float64
	wantEqual(t, "another embedded number", must(migrate[struct{ kelvin }](struct{ celsius }{7})).kelvin, 0)
}

func retyped[Old, New any]() error {
	type before struct{ Items []struct{ F Old } }
	type after struct{ Items []struct{ F New } }
	_, err := migrate[after](before{})
	return err
}

func TestRetypedFieldsAreRefused(t *testing.T) {
	const path = ".Items[].F"
	wantError(t, retyped[int64, float64](), path+" was stored as int64 and is now float64")
	wantError(t, retyped[int32, int64](), path, "int32")
	wantError(t, retyped[int64, uint64](), path, "uint64")
	wantError(t, retyped[uint8, bool](), path, "bool")
	wantError(t, retyped[string, []byte](), path, "slice")
	wantError(t, retyped[int, *int](), path, "pointer")
	wantError(t, retyped[[2]int, [3]int](), path, "array of 2", "array of 3")
	wantError(t, retyped[[0]int, [0]string](), path+"[]")
	wantError(t, retyped[map[int]int, map[string]int](), path+"[key]")
	wantError(t, retyped[time.Time, struct{}](), path, "time")
	wantError(t, retyped[netip.Addr, url.URL](), path, "net/netip.Addr", "net/url.URL")
	wantError(t, retyped[big.Int, string](), path, "math/big.Int")
}

func TestDroppingAKeyFieldMergesNoEntries(t *testing.T) {
	_, err := migrate[map[struct{ A int }]int](map[struct{ A, B int }]int{{1, 1}: 1, {1, 2}: 2})
	wantError(t, err, "two keys of a map are equal")
}

func TestDamagedSchemasAreRefused(t *testing.T) {
	for dropped, want := range map[string]string{
		`null`:                                   "missing",
		`{"kind":"int128"}`:                      `"int128" is unknown`,
		`{"kind":"slice"}`:                       "missing",
		`{"kind":"map","elem":{"kind":"bool"}}`:  "missing",
		`{"kind":"ref","id":9}`:                  "no definition",
		`{"kind":"ref","id":1}`:                  "contains itself",
		`{"kind":"bool","id":1}`:                 "defined twice",
		`{"kind":"bool"}},{"name":"F","type":{}`: "appears twice",
		`{"kind":"array","len":-1}`:              "length -1",
	} {
		var s codec.Schema
		if err := json.Unmarshal([]byte(`{"kind":"struct","id":1,"fields":[{"name":"F","type":`+dropped+`}]}`), &s); err != nil {
			t.Fatal(err)
		}
		_, err := codecOf[reading]().DecoderFrom(s)
		wantError(t, err, "damaged", want)
	}
}
