package keys_test

import (
	"encoding/hex"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/keys"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func encodingOf[K any]() *keys.Encoding[K] { return must(keys.For[K]()) }

func encode[K any](k K) []byte { return encodingOf[K]().Append(nil, &k) }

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

func golden[K any](t *testing.T, k K, want string) {
	t.Helper()
	if got := encode(k); string(got) != string(unhex(want)) {
		t.Errorf("%T %v encodes as %x, want %s", k, k, got, want)
	}
	var back K
	wantEqual(t, "bytes left", must(encodingOf[K]().Decode(unhex(want+"ee"), &back)), []byte{0xee})
	wantEqual(t, "decoded", back, k)
}

func goldenGroup[K any](t *testing.T, k K, want string, group uint16) {
	t.Helper()
	golden(t, k, want)
	got := []uint16{0, keys.GroupOf(unhex(want))}
	encodingOf[K]().Groups([]K{k}, got, new([]byte))
	wantEqual(t, "groups of "+want, got, []uint16{group, group})
}

type sample struct {
	Sensor string
	at     time.Time
	_      int
	Value  float64
}

// Stored state holds these bytes and groups. A change that fails here loses it.
// The groups were computed with the reference C implementation of XXH3.
func TestGoldenGroups(t *testing.T) {
	goldenGroup(t, "", "00", 25125)
	goldenGroup(t, "hello", "68656c6c6f 00", 25301)
	goldenGroup(t, "a\x00b\x01\x02", "61 0101 62 0102 02 00", 14930)
	goldenGroup(t, strings.Repeat("x", 300), strings.Repeat("78", 300)+"00", 6765)
	goldenGroup(t, 0, "80", 13706)
	goldenGroup(t, int8(1), "81", 13778)
	goldenGroup(t, -1, "7f", 5386)
	goldenGroup(t, 119, "f7", 19848)
	goldenGroup(t, 120, "f8 78", 19066)
	goldenGroup(t, -120, "08", 28198)
	goldenGroup(t, int16(-121), "07 87", 30453)
	goldenGroup(t, math.MaxInt64, "ff 7fffffffffffffff", 8350)
	goldenGroup(t, math.MinInt64, "00 8000000000000000", 3901)
	goldenGroup(t, uint(0), "00", 25125)
	goldenGroup(t, uint8(248), "f8 f8", 16544)
	goldenGroup(t, uint32(256), "f9 0100", 4886)
	goldenGroup(t, uint64(math.MaxUint64), "ff ffffffffffffffff", 20105)
	goldenGroup(t, time.Unix(1_700_000_000, 5).UTC(), "fb6553f100 05", 24084)
	goldenGroup(t, time.Time{}, "03f1886e0900 00", 20475)
	goldenGroup(t, sample{Sensor: "s1", at: time.Unix(1_700_000_000, 0).UTC(), Value: 1},
		"733100 fb6553f10000 bff0000000000000", 19053)
	goldenGroup(t, struct{}{}, "", 5763)
}

func TestGoldenEncodings(t *testing.T) {
	golden(t, true, "01")
	golden(t, -1.0, "400fffffffffffff")
	golden(t, float32(math.Inf(1)), "ff800000")
	golden(t, complex64(complex(0, -2)), "80000000 3fffffff")
	golden(t, []byte{0, 9}, "0101 09 00")
	golden(t, [2]byte{0, 255}, "00ff")
	golden(t, [2]int{0, 1}, "80 81")
	golden(t, []string{"a", ""}, "01 6100 01 00 00")
	golden(t, []struct{}{{}, {}}, "01 01 00")
	golden(t, [2]*int{nil, new(1)}, "00 01 81")
	golden(t, big.NewInt(256), "01 82 0100")
	golden(t, big.NewInt(-256), "01 7e feff")
	golden(t, netip.MustParseAddr("10.0.0.1"), "0a 0101 0101 0102 00")
	wantEqual(t, "NaN", encode(math.NaN()), unhex("0000000000000000"))
}

func TestGoldenDescriptions(t *testing.T) {
	wantEqual(t, "struct", encodingOf[sample]().Describe(), "struct{Sensor string; at time; Value float64}")
	wantEqual(t, "integer", encodingOf[time.Duration]().Describe(), "int")
	wantEqual(t, "containers", encodingOf[[][2]*uint16]().Describe(), "[][2]*uint")
	wantEqual(t, "the rest", encodingOf[struct {
		A []byte
		B [4]byte
		C bool
		D complex64
		E big.Int
		F netip.Addr
		G struct{}
	}]().Describe(), "struct{A []byte; B [4]byte; C bool; D complex64; E bigint; F binary(net/netip.Addr); G struct{}}")
}
