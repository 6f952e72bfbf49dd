package keys_test

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/keys"
)

// An order draws keys, with many ties and edge cases, and compares them naively.
type order[K any] struct {
	draw    func(r *rand.Rand) K
	compare func(a, b K) int
}

func integers[K ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64]() order[K] {
	return order[K]{func(r *rand.Rand) K {
		edges := []uint64{0, 120, 248, 1 << (8 * r.UintN(8)), 1 << r.UintN(64), r.Uint64() >> r.UintN(64)}
		v := edges[r.IntN(len(edges))] + r.Uint64N(3) - 1
		return K([]uint64{v, -v}[r.IntN(2)])
	}, cmp.Compare[K]}
}

func floats[K float32 | float64]() order[K] {
	return order[K]{func(r *rand.Rand) K {
		edges := []float64{0, 1, math.Inf(1), math.NaN(), math.Float64frombits(0x7ff8<<48 | r.Uint64()), r.NormFloat64(),
			math.MaxFloat32, math.MaxFloat64, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64}
		return K(math.Copysign(edges[r.IntN(len(edges))], r.NormFloat64()))
	}, cmp.Compare[K]}
}

var (
	byteStrings = order[[]byte]{func(r *rand.Rand) []byte {
		b := bytes.Repeat([]byte{2}, r.IntN(1+r.IntN(30)))
		for range min(len(b), r.IntN(3)) {
			b[r.IntN(len(b))] = []byte{0, 1, 3, 0x80, 0x81, 0xff}[r.IntN(6)]
		}
		return b
	}, bytes.Compare}

	texts = order[string]{func(r *rand.Rand) string { return string(byteStrings.draw(r)) }, cmp.Compare[string]}

	times = order[time.Time]{func(r *rand.Rand) time.Time {
		t := time.Unix(integers[int64]().draw(r)%(1<<50), []int64{0, 247, 248, 999_999_999}[r.IntN(4)])
		return t.In(time.FixedZone("", 3600*r.IntN(3)))
	}, time.Time.Compare}

	bigInts = order[*big.Int]{func(r *rand.Rand) *big.Int {
		v := big.NewInt(integers[int64]().draw(r))
		return v.Lsh(v, 500*r.UintN(5))
	}, (*big.Int).Cmp}
)

func slicesOf[K any](o order[K]) order[[]K] {
	return order[[]K]{func(r *rand.Rand) []K {
		s := [][]K{nil, {}}[r.IntN(2)]
		for range r.IntN(4) {
			s = append(s, fewOf(o).draw(r))
		}
		return s
	}, func(a, b []K) int { return slices.CompareFunc(a, b, o.compare) }}
}

func pointersTo[K any](o order[K]) order[*K] {
	return order[*K]{func(r *rand.Rand) *K { return []*K{nil, new(o.draw(r))}[min(1, r.IntN(5))] },
		func(a, b *K) int {
			switch {
			case a == b:
				return 0
			case a == nil:
				return -1
			case b == nil:
				return 1
			}
			return o.compare(*a, *b)
		}}
}

// fewOf draws from six keys, so that later parts of a larger key break ties.
func fewOf[K any](o order[K]) order[K] {
	return order[K]{func(r *rand.Rand) K { return o.draw(rand.New(rand.NewPCG(r.Uint64N(6), 0))) }, o.compare}
}

type pair[A, B any] struct {
	First  A
	_      int32
	second B
}

func pairsOf[A, B any](a order[A], b order[B]) order[pair[A, B]] {
	return order[pair[A, B]]{
		func(r *rand.Rand) pair[A, B] { return pair[A, B]{First: fewOf(a).draw(r), second: b.draw(r)} },
		func(x, y pair[A, B]) int { return cmp.Or(a.compare(x.First, y.First), b.compare(x.second, y.second)) },
	}
}

func arraysOf[K any](o order[K]) order[[2]K] {
	return order[[2]K]{
		func(r *rand.Rand) [2]K { return [2]K{fewOf(o).draw(r), o.draw(r)} },
		func(a, b [2]K) int { return slices.CompareFunc(a[:], b[:], o.compare) },
	}
}

// check sorts keys naively. Order and freedom from prefixes hold for all pairs
// if they hold for neighbours.
func check[K any](t *testing.T, o order[K]) {
	t.Run(reflect.TypeFor[K]().String(), func(t *testing.T) {
		e, r := encodingOf[K](), rand.New(rand.NewPCG(1, 2))
		all := make([]K, 2000)
		for i := range all {
			all[i] = o.draw(r)
		}
		slices.SortFunc(all, o.compare)
		groups := make([]uint16, len(all))
		e.Groups(all, groups, new([]byte))

		var previous []byte
		for i, k := range all {
			encoded := e.Append(nil, &k)
			if i > 0 {
				want := o.compare(all[i-1], k)
				if bytes.Compare(previous, encoded) != want || want != 0 && bytes.HasPrefix(encoded, previous) {
					t.Fatalf("%v and %v compare as %d, and encode as %x and %x", all[i-1], k, want, previous, encoded)
				}
			}
			previous = encoded
			wantEqual(t, "group", groups[i], keys.GroupOf(encoded))

			back, src := o.draw(r), append(slices.Clone(encoded), 0xee)
			wantEqual(t, "bytes left", must(e.Decode(src, &back)), []byte{0xee})
			if clear(src); o.compare(back, k) != 0 {
				t.Fatalf("%v came back as %v", k, back)
			}
			cut := r.IntN(len(encoded))
			_, err := e.Decode(encoded[:cut:cut], &back)
			wantError(t, err, "truncated")
		}
	})
}

func TestOrderEqualityGroupsAndRoundTrip(t *testing.T) {
	check(t, integers[int8]())
	check(t, integers[int16]())
	check(t, integers[int32]())
	check(t, integers[int64]())
	check(t, integers[time.Duration]())
	check(t, integers[uint8]())
	check(t, integers[uint16]())
	check(t, integers[uint32]())
	check(t, integers[uint64]())
	check(t, floats[float32]())
	check(t, floats[float64]())
	check(t, texts)
	check(t, byteStrings)
	check(t, times)
	check(t, bigInts)
	check(t, slicesOf(texts))
	check(t, slicesOf(slicesOf(integers[int16]())))
	check(t, arraysOf(integers[uint8]()))
	check(t, arraysOf(pointersTo(floats[float32]())))
	check(t, arraysOf(arraysOf(arraysOf(arraysOf(pairsOf(integers[int8](), integers[int64]())))))) // too many steps to unroll
	check(t, pairsOf(texts, texts))
	check(t, pairsOf(integers[int8](), pairsOf(times, floats[float64]())))
	check(t, pairsOf(slicesOf(pointersTo(byteStrings)), bigInts))
}

// Whatever decodes is canonical: no two byte strings stand for one key.
func canonical[K any](t *testing.T, src []byte) {
	var k K
	if rest, err := encodingOf[K]().Decode(src, &k); err == nil {
		if again := append(encode(k), rest...); !bytes.Equal(again, src) {
			t.Errorf("%x decodes as %T %v, which encodes as %x", src, k, k, again)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "f805", "f900ff", "07ff", "06ff00", "ff8000000000000000", "007fffffffffffffff",
		"0100", "010300", "7fffffffffffffff", "ffffffffffffffff", "8100", "7fff", "80fb3b9aca00", "02", "0101610000"} {
		f.Add(unhex(seed))
	}
	f.Add(encode(sample{Sensor: "a\x00", Value: -1}))
	f.Fuzz(func(t *testing.T, src []byte) {
		canonical[int64](t, src)
		canonical[int8](t, src)
		canonical[uint64](t, src)
		canonical[uint16](t, src)
		canonical[float32](t, src)
		canonical[float64](t, src)
		canonical[string](t, src)
		canonical[time.Time](t, src)
		canonical[big.Int](t, src)
		canonical[sample](t, src)
		canonical[[]*string](t, src)
		canonical[[2]bool](t, src)
	})
}
