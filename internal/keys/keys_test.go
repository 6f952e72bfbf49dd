package keys_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"slices"
	"testing"
	"time"
	"unique"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/keys"
)

func TestEqualValuesAreOneKey(t *testing.T) {
	now := time.Now()
	wantEqual(t, "zeros and instants", encode(sample{at: now, Value: math.Copysign(0, -1)}),
		encode(sample{at: now.In(time.FixedZone("X", 60))}))
	wantEqual(t, "NaNs", encode(sample{Value: math.NaN()}), encode(sample{Value: math.Float64frombits(0xfff0_0000_0000_0001)}))
	wantEqual(t, "widths", encode(int8(-128)), encode(int64(-128)))
	wantEqual(t, "addresses", encode(netip.MustParseAddr("fe80::1%a")), encode(netip.MustParseAddr("fe80:0::1").WithZone("a")))
	one := big.NewInt(1)
	wantEqual(t, "big zeros", encode(one.Sub(one, one)), encode(new(big.Int)))

	var back time.Time
	must(encodingOf[time.Time]().Decode(encode(now), &back))
	wantEqual(t, "decoded time", back, now.UTC())
}

func TestEmbeddedMarshalersLoseNoFields(t *testing.T) {
	type visit struct {
		time.Time
		Page int
	}
	type peer struct {
		netip.Addr
		Port uint16
	}
	golden(t, visit{time.Unix(1, 0).UTC(), 2}, "81 00 82")
	golden(t, peer{netip.MustParseAddr("9.9.9.9"), 80}, "0909090900 50")
}

func TestANarrowerIntegerTypeNeverWraps(t *testing.T) {
	_, err := encodingOf[int8]().Decode(encode(128), new(int8))
	wantError(t, err, "int8", "too large")
	_, err = encodingOf[uint32]().Decode(encode(uint64(1<<32)), new(uint32))
	wantError(t, err, "uint32", "too large")
}

func TestShapes(t *testing.T) {
	type name string
	wantEqual(t, "strings", []keys.Shape{encodingOf[string]().Shape(), encodingOf[name]().Shape()},
		slices.Repeat([]keys.Shape{keys.ShapeString}, 2))
	wantEqual(t, "integers", []keys.Shape{encodingOf[int]().Shape(), encodingOf[uint64]().Shape(),
		encodingOf[uintptr]().Shape(), encodingOf[time.Duration]().Shape()}, slices.Repeat([]keys.Shape{keys.ShapeInt64}, 4))
	wantEqual(t, "others", []keys.Shape{encodingOf[int32]().Shape(), encodingOf[float64]().Shape(),
		encodingOf[*int]().Shape(), encodingOf[[]byte]().Shape()}, slices.Repeat([]keys.Shape{keys.ShapeOther}, 4))
}

type labels struct{ byName map[string]string }

func (l labels) MarshalBinary() ([]byte, error) { return fmt.Append(nil, l.byName), nil }
func (*labels) UnmarshalBinary([]byte) error    { return nil }

var errBroken = errors.New("broken")

type broken struct{}

func (broken) MarshalBinary() ([]byte, error) { return nil, errBroken }
func (*broken) UnmarshalBinary([]byte) error  { return errBroken }

func TestFailingMarshalers(t *testing.T) {
	_, err := encodingOf[broken]().Decode([]byte{0}, new(broken))
	wantError(t, err, "unmarshal keys_test.broken: broken")
	defer func() {
		err, _ := recover().(error)
		wantError(t, err, "marshal keys_test.broken: broken")
	}()
	encode(broken{})
}

func refusal[K any]() error {
	_, err := keys.For[K]()
	return err
}

func TestRefusalsNameTheField(t *testing.T) {
	type node struct{ Kids []*node }
	type user struct {
		Profile struct{ Tags map[string]bool }
	}
	wantError(t, refusal[user](), "keys_test.user.Profile.Tags", "map")
	wantError(t, refusal[node](), "node.Kids[]", "recursive")
	wantError(t, refusal[any](), "interface")
	wantError(t, refusal[struct{ F func() }](), ".F", "func")
	wantError(t, refusal[struct{ C [2]chan int }](), ".C[]", "channel")
	wantError(t, refusal[struct{ P unsafe.Pointer }](), ".P", "unsafe pointer")
	wantError(t, refusal[struct{ H unique.Handle[int] }](), ".H", "unique.Handle")
	wantError(t, refusal[struct{ Price *big.Float }](), ".Price", "GobEncode")
	wantError(t, refusal[struct{ L labels }](), ".L", "map")
}

func TestRangesPartitionTheGroups(t *testing.T) {
	for _, parallelism := range []int{1, 2, 3, 5, 7, 100, 1000, keys.GroupCount - 1, keys.GroupCount} {
		next := 0
		for subtask := range parallelism {
			first, end := keys.Range(subtask, parallelism)
			if extra := end - first - keys.GroupCount/parallelism; first != next || extra < 0 || extra > 1 {
				t.Fatalf("subtask %d of %d has [%d, %d) after %d", subtask, parallelism, first, end, next)
			}
			for ; next < end; next++ {
				if owner := keys.Owner(uint16(next), parallelism); owner != subtask {
					t.Fatalf("group %d is in the range of %d, and owned by %d", next, subtask, owner)
				}
			}
		}
		wantEqual(t, "the last end", next, keys.GroupCount)
	}
}

func TestConsecutiveIntegersSpreadEvenly(t *testing.T) {
	all, groups := make([]int, 80_000), make([]uint16, 80_000)
	for i := range all {
		all[i] = i
	}
	encodingOf[int]().Groups(all, groups, new([]byte))
	var counts [8]int
	for _, g := range groups {
		counts[keys.Owner(g, len(counts))]++
	}
	if slices.Min(counts[:]) < 9600 || slices.Max(counts[:]) > 10_400 {
		t.Errorf("keys for each subtask: %v", counts)
	}
}

func TestNoAllocation(t *testing.T) {
	type key struct {
		sample
		Path []int
	}
	e, words, numbers := encodingOf[key](), encodingOf[string](), encodingOf[int]()
	batch, groups, scratch := make([]key, 100), make([]uint16, 100), new([]byte)
	thousand := encode(1000)
	wantEqual(t, "allocations", testing.AllocsPerRun(20, func() {
		var buf [64]byte
		k, word, n := key{sample: sample{Sensor: "a\x00"}}, "word", 1000
		e.Append(buf[:0], &k)
		words.Append(buf[:0], &word)
		numbers.Append(buf[:0], &n)
		must(numbers.Decode(thousand, &n))
		e.Groups(batch, groups, scratch)
	}), 0)
}

func benchmark[K any](b *testing.B, name string, key func(i int) K) {
	e, batch := encodingOf[K](), make([]K, 1024)
	for i := range batch {
		batch[i] = key(i)
	}
	groups, buf := make([]uint16, len(batch)), new([]byte)
	run := func(verb string, f func()) {
		b.Run(name+"/"+verb, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(batch)), "ns/key")
		})
	}
	run("Groups", func() { e.Groups(batch, groups, buf) })
	run("Append", func() {
		for i := range batch {
			*buf = e.Append((*buf)[:0], &batch[i])
		}
	})
}

func BenchmarkKeys(b *testing.B) {
	benchmark(b, "string", func(i int) string { return "internationalise"[:1+i*i%13] })
	benchmark(b, "int", func(i int) int { return i * 7919 })
	benchmark(b, "struct", func(i int) sample {
		return sample{Sensor: fmt.Sprint("sensor-", i), at: time.Unix(1_700_000_000, 0), Value: float64(i)}
	})
	benchmark(b, "netip", func(i int) netip.Addr { return netip.AddrFrom4([4]byte{10, 9, 8, byte(i)}) })
}
