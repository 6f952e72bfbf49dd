package codec_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unique"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec"
)

type tree struct {
	Label string
	Kids  []tree
	Index map[int8]*tree
}

type date time.Time

//nolint:unused // Its unexported fields are filled by reflection.
type everything struct {
	padded
	*list
	I      int
	u      uint32
	F      float32
	C      complex128
	S      string
	_      [0]func()
	Empty  struct{}
	Bytes  []byte
	Flags  [3]bool
	Names  [2]string
	Rows   [][]padded
	Twice  **string
	ByName map[string][]reading
	Set    map[[2]string]struct{}
	Tree   tree
	at     time.Time
	Day    date
	Addr   netip.Addr
	big    *big.Int
}

// random returns a value with every reachable field set from r.
func random[T any](r *rand.Rand) (v T) {
	fill(r, reflect.ValueOf(&v).Elem(), 4)
	return v
}

func fill(r *rand.Rand, v reflect.Value, depth int) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	switch p := v.Addr().Interface().(type) {
	case *time.Time, *date:
		v.Set(reflect.ValueOf(time.Unix(r.Int64N(1<<40)-1<<39, r.Int64N(1e9)).UTC()).Convert(v.Type()))
		return
	case *netip.Addr:
		*p = netip.AddrFrom4(random[[4]byte](r))
		return
	case *big.Int:
		p.Lsh(big.NewInt(int64(r.Uint64()|1)), r.UintN(100))
		return
	}
	n, absent := r.IntN(4), depth == 0 || r.IntN(5) == 0
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(n < 2)
	case v.CanInt():
		v.SetInt(int64(r.Uint64()))
	case v.CanUint():
		v.SetUint(r.Uint64())
	case v.CanFloat():
		v.SetFloat(r.NormFloat64())
	case v.CanComplex():
		v.SetComplex(complex(r.NormFloat64(), r.NormFloat64()))
	case kind == reflect.String:
		v.SetString(strings.Repeat(string(rune(r.IntN(300))), n*n*n*n))
	case kind == reflect.Struct:
		for f, field := range v.Fields() {
			if f.Name != "_" {
				fill(r, field, depth)
			}
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			fill(r, v.Index(i), depth)
		}
	case absent:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem(), depth-1)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(r, v.Index(i), depth-1)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range n {
			key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(r, key, depth-1)
			fill(r, elem, depth-1)
			v.SetMapIndex(key, elem)
		}
	}
}

func randomBatch[T any](seed uint64, n int) []T {
	r := rand.New(rand.NewPCG(seed, 0))
	batch := make([]T, n)
	for i := range batch {
		batch[i] = random[T](r)
	}
	return batch
}

// roundTrips sends random values through every path. Destinations start dirty,
// and the input is wiped and garbage collected before the results are compared.
func roundTrips[T any](t *testing.T) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		t.Parallel()
		c := codecOf[T]()
		decodeStored := must(c.DecoderFrom(stored(c.Schema())))
		for seed := range uint64(20) {
			want := randomBatch[T](seed, int(seed))
			dirty := func() []T { return randomBatch[T](seed+100, len(want)+1) }

			single, migrated := dirty()[1:], dirty()[1:]
			var values []byte
			for i := range want {
				values = must(c.Append(values, &want[i]))
			}
			rest := values
			for i := range want {
				migratedRest := must(decodeStored(rest, &migrated[i]))
				rest = must(c.Decode(rest, &single[i]))
				wantEqual(t, "bytes left by DecoderFrom", len(migratedRest), len(rest))
			}
			wantEqual(t, "bytes left by Decode", len(rest), 0)

			encoded := append(must(c.AppendBatch([]byte("head"), want)), "tail"...)
			batch, rest, err := c.DecodeBatch(dirty()[:1], encoded[4:])
			if err != nil || string(encoded[:4])+string(rest) != "headtail" {
				t.Fatalf("DecodeBatch left %q, error %v", rest, err)
			}
			cloned := dirty()[1:]
			if err := c.Clone(cloned, want); err != nil {
				t.Fatal(err)
			}

			clear(values)
			clear(encoded)
			if seed%10 == 9 {
				runtime.GC()
			}
			wantEqual(t, "Decode", single, want)
			wantEqual(t, "DecoderFrom", migrated, want)
			wantEqual(t, "DecodeBatch", batch, append(dirty()[:1], want...))
			wantEqual(t, "Clone", cloned, want)
		}
	})
}

func TestRoundTrips(t *testing.T) {
	roundTrips[everything](t)
	roundTrips[*everything](t)
	roundTrips[reading](t)
	roundTrips[tree](t)
	roundTrips[padded](t)
	roundTrips[[70]padded](t)
	roundTrips[[3]bool](t)
	roundTrips[[5]uint8](t)
	roundTrips[[2]float64](t)
	roundTrips[struct{}](t)
	roundTrips[[]struct{}](t)
	roundTrips[string](t)
	roundTrips[[]complex64](t)
	roundTrips[map[padded]*[40]string](t)
	roundTrips[[]netip.Addr](t)
	roundTrips[struct {
		A int8
		_ *int
		B struct{}
	}](t)
}

func roundTrip[T any](v T) (back T) {
	must(codecOf[T]().Decode(encode(v), &back))
	return back
}

func TestFloatsKeepTheirBits(t *testing.T) {
	for _, bits := range []uint64{1 << 63, 0x7ff0_0000_0000_0001, 0xfff8_0000_dead_beef} {
		wantEqual(t, "bits", math.Float64bits(roundTrip(math.Float64frombits(bits))), bits)
	}
	wantEqual(t, "entries with NaN keys", len(roundTrip(map[float64]int{math.NaN(): 1, -math.NaN(): 2})), 2)
}

func TestPaddingIsWrittenAsZeros(t *testing.T) {
	clean := randomBatch[padded](1, 11)
	dirty := slices.Clone(clean)
	for i := range dirty {
		memory := (*[12]byte)(unsafe.Pointer(&dirty[i]))
		memory[1], memory[8], memory[11] = 0xff, 0xff, 0xff
	}
	c := codecOf[padded]()
	wantEqual(t, "batch", must(c.AppendBatch(nil, dirty)), must(c.AppendBatch(nil, clean)))
	wantEqual(t, "value", encode(dirty[0]), encode(clean[0]))
}

func TestTimes(t *testing.T) {
	for _, same := range []time.Time{{}, time.Unix(-1, 999_999_999).UTC(), time.Unix(math.MaxInt64, 0).UTC(), time.UnixMilli(1e12)} {
		if got := roundTrip(same); got != same {
			t.Errorf("%#v came back as %#v", same, got)
		}
	}
	berlin := must(time.LoadLocation("Europe/Berlin"))
	eve := time.Date(2024, 3, 30, 12, 0, 0, 0, berlin)
	for _, want := range []time.Time{time.Now(), eve, eve.AddDate(0, 4, 0), eve.In(time.FixedZone("", 19807))} {
		wantEqual(t, "time", roundTrip(want).String(), want.Round(0).String())
	}
	back := roundTrip(eve)
	wantEqual(t, "the day the clocks change", back.AddDate(0, 0, 1).Sub(back), 23*time.Hour)

	for name, encoded := range map[string]string{
		"another machine's local zone": "0100000000000000 00000040 77 0158",
		"an unknown location":          "0100000000000000 000000c0 77 0158 03612f62",
		"a location with other rules":  "0100000000000000 000000c0 77 0158 0a417369612f546f6b796f",
	} {
		must(codecOf[time.Time]().Decode(unhex(encoded), &back))
		wantEqual(t, name, back.String(), "1969-12-31 23:59:01 -0001 X")
	}
}

func TestTimeKeysThatDifferInLocationAloneStayApart(t *testing.T) {
	counts := map[time.Time]int{}
	for i := range 3 {
		counts[must(time.Parse(time.RFC3339, "2024-01-01T00:00:00+05:17"))] = 1 << i
	}
	sum := 0
	for _, n := range roundTrip(counts) {
		sum += n
	}
	wantEqual(t, "sum", sum, 7)
}

// keeper keeps the bytes that it is given, and has fields the codec refuses.
type keeper struct {
	data []byte
	fail func() error
}

func (k keeper) MarshalBinary() ([]byte, error) {
	if k.fail != nil {
		return nil, k.fail()
	}
	return k.data, nil
}

func (k *keeper) UnmarshalBinary(data []byte) error {
	k.data, _ = data, data[0] // Empty data makes it panic.
	return nil
}

func TestMarshalers(t *testing.T) {
	c := codecOf[keeper]()
	long := keeper{data: []byte(strings.Repeat("x", 300))}
	var back keeper
	encoded := encode(long)
	must(c.Decode(encoded, &back))
	clear(encoded)
	wantEqual(t, "decoded", back, long)

	_, err := c.Decode([]byte{0}, &back)
	wantError(t, err, "unmarshal codec_test.keeper", "panic")

	cause := errors.New("no")
	failing := []keeper{{fail: func() error { return cause }}}
	out, appendErr := c.Append([]byte("kept"), &failing[0])
	batchOut, batchErr := c.AppendBatch([]byte("kept"), failing)
	wantEqual(t, "output", string(out)+string(batchOut), "keptkept")
	for _, err := range []error{appendErr, batchErr, c.Clone(failing, failing)} {
		if !errors.Is(err, cause) {
			t.Errorf("got %v, want the marshaler's error", err)
		}
	}
	link := must(url.Parse("https://example.com/a?b=c"))
	wantEqual(t, "URL", roundTrip(link), link)
}

func TestEmbeddedMarshalersLoseNoFields(t *testing.T) {
	type stamped struct {
		time.Time
		N int
	}
	type nested struct {
		stamped
		M int
	}
	type amount struct {
		*big.Int
		Unit string
	}
	type peer struct {
		netip.Addr
		Port int
	}
	type record struct {
		Nested  nested
		Amounts []amount
		Peer    peer
	}
	want := record{
		nested{stamped{time.Unix(5, 0).UTC(), 1}, 2},
		[]amount{{big.NewInt(3), "kg"}, {nil, "m"}},
		peer{netip.MustParseAddr("fe80::1%eth0"), 80},
	}
	wantEqual(t, "record", roundTrip(want), want)
}

func refusal[T any]() error {
	_, err := codec.For[T]()
	return err
}

func TestRefusalsNameTheField(t *testing.T) {
	type item struct{ OnDone func() }
	type order struct{ Items []*item }
	type address netip.Addr
	wantError(t, refusal[order](), "codec_test.order.Items[].OnDone", "func")
	wantError(t, refusal[struct{ C [1]chan int }](), ".C[]", "channel")
	wantError(t, refusal[struct{ M map[any]int }](), ".M[key]", "interface")
	wantError(t, refusal[struct{ M map[int]error }](), ".M[]", "interface")
	wantError(t, refusal[struct{ P unsafe.Pointer }](), ".P", "unsafe pointer")
	wantError(t, refusal[struct{ Zone *time.Location }](), ".Zone", "zone's name")
	wantError(t, refusal[struct{ H unique.Handle[string] }](), ".H", "unique.Handle")
	wantError(t, refusal[address](), "address.z", "unique.Handle")
	wantError(t, refusal[any](), "interface")
}

func TestConcurrentUse(t *testing.T) {
	type fresh struct{ At []time.Time }
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			for i := range 100 {
				want := time.Unix(0, 0).In(time.FixedZone("Z", g*50+i))
				wantEqual(t, "time", roundTrip(fresh{[]time.Time{want}}).At[0].String(), want.String())
			}
		})
	}
	wg.Wait()
}
