package codec_test

import (
	"encoding/hex"
	"encoding/json"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sluice-engine/sluice/internal/codec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func codecOf[T any]() *codec.Codec[T] { return must(codec.For[T]()) }

func encode[T any](v T) []byte { return must(codecOf[T]().Append(nil, &v)) }

func unhex(s string) []byte { return must(hex.DecodeString(strings.ReplaceAll(s, " ", ""))) }

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func golden[T any](t *testing.T, v T, want string) {
	t.Helper()
	if got := encode(v); string(got) != string(unhex(want)) {
		t.Errorf("%T %v encodes as %x, want %s", v, v, got, want)
	}
	var back T
	rest, err := codecOf[T]().Decode(unhex(want+"ee"), &back)
	if err != nil || string(rest) != "\xee" {
		t.Fatalf("decoding %T left %x, error %v", v, rest, err)
	}
	wantEqual(t, "decoded", back, v)
}

type padded struct {
	A int8
	B int32
	_ uint16
	c bool
}

type reading struct {
	Sensor string
	At     time.Time
	Value  float64
}

type list struct {
	Value int16
	Next  *list
}

// Checkpoints hold these bytes. A change that fails here loses users' state.
func TestGoldenValues(t *testing.T) {
	golden(t, true, "01")
	golden(t, int8(-2), "fe")
	golden(t, uint16(0x102), "0201")
	golden(t, -2, "feffffffffffffff")
	golden(t, uintptr(1), "0100000000000000")
	golden(t, float32(1), "0000803f")
	golden(t, complex(1, -2), "000000000000f03f 00000000000000c0")
	golden(t, "hé", "03 68c3a9")
	golden(t, strings.Repeat("a", 128), "8001"+strings.Repeat("61", 128))
	golden(t, [2]uint8{1, 2}, "0102")
	golden(t, [0]int{}, "00")
	golden(t, struct{}{}, "00")
	golden(t, []byte(nil), "00")
	golden(t, []byte{}, "01")
	golden(t, []string{"a", ""}, "03 0161 00")
	golden(t, []struct{}{{}, {}}, "03 00 00")
	golden(t, map[string]bool(nil), "00")
	golden(t, map[string]bool{}, "01")
	golden(t, map[string]bool{"k": true}, "02 016b 01")
	golden(t, padded{A: 1, B: 2, c: true}, "01 02000000 01")
	golden(t, list{1, &list{2, nil}}, "0100 01 0200 00")
	golden(t, netip.MustParseAddr("10.0.0.1"), "04 0a000001")
	golden(t, big.NewInt(-256), "01 03 030100")
	golden(t, time.Time{}, "00096e88f1ffffff 00000000")
	golden(t, reading{"s", time.Unix(1, 2).UTC(), 1}, "0173 0100000000000000 02000000 000000000000f03f")
	golden(t, time.Unix(1, 2).In(time.FixedZone("X", -60)), "0100000000000000 02000080 77 0158")
	golden(t, time.Unix(1, 2).In(must(time.LoadLocation("Asia/Tokyo"))),
		"0100000000000000 020000c0 a0fa03 034a5354 0a417369612f546f6b796f")
}

func TestGoldenBatches(t *testing.T) {
	wantEqual(t, "flat", must(codecOf[padded]().AppendBatch(nil, []padded{{A: 1, B: 2, c: true}})),
		unhex("01 01000000 02000000 0000 01 00"))
	wantEqual(t, "strings", must(codecOf[string]().AppendBatch(nil, []string{"ab", "c"})),
		unhex("02 0300000000000000 026162 0163"))
}

func TestGoldenSchema(t *testing.T) {
	type record struct {
		time.Time
		head  *list
		Peers map[netip.Addr][2]uint
		Sums  []big.Int
	}
	const want = `{"kind":"struct","fields":[` +
		`{"name":"Time","embedded":true,"type":{"kind":"time"}},` +
		`{"name":"head","type":{"kind":"pointer","elem":{"kind":"struct","id":1,"fields":[` +
		`{"name":"Value","type":{"kind":"int16"}},` +
		`{"name":"Next","type":{"kind":"pointer","elem":{"kind":"ref","id":1}}}]}}},` +
		`{"name":"Peers","type":{"kind":"map","key":{"kind":"binary","name":"net/netip.Addr"},` +
		`"elem":{"kind":"array","len":2,"elem":{"kind":"uint64"}}}},` +
		`{"name":"Sums","type":{"kind":"slice","elem":{"kind":"gob","name":"math/big.Int"}}}]}`
	wantEqual(t, "schema", string(must(json.Marshal(codecOf[record]().Schema()))), want)
	if r := (record{head: &list{}}); len(encode(r)) != 18 {
		t.Errorf("%+v encodes as %x", r, encode(r))
	}
}
