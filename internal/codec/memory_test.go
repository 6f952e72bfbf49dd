package codec_test

import (
	"math/big"
	"net/netip"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"
	"weak"
)

func traits[T any]() [2]bool { return [2]bool{codecOf[T]().HasStrings(), codecOf[T]().Mutable()} }

func TestHasStringsAndMutable(t *testing.T) {
	wantEqual(t, "padded", traits[padded](), [2]bool{false, false})
	wantEqual(t, "time", traits[time.Time](), [2]bool{false, false})
	wantEqual(t, "netip.Addr", traits[netip.Addr](), [2]bool{false, false})
	wantEqual(t, "reading", traits[reading](), [2]bool{true, false})
	wantEqual(t, "list", traits[list](), [2]bool{false, true})
	wantEqual(t, "big.Int", traits[big.Int](), [2]bool{false, true})
	wantEqual(t, "url.URL", traits[url.URL](), [2]bool{true, true})
	wantEqual(t, "map key", traits[[1]map[string]int](), [2]bool{true, true})
}

func TestCloneSharesNothing(t *testing.T) {
	type record struct {
		Numbers []int
		Words   [][]string
		Head    *list
		Index   map[string][]int
		Big     *big.Int
		Spare   []int
	}
	build := func() []record {
		return []record{{[]int{1}, [][]string{{"a"}}, &list{1, &list{2, nil}}, map[string][]int{"k": {1}}, big.NewInt(1), make([]int, 0, 1)}}
	}
	src, dst := build(), make([]record, 1)
	if err := codecOf[record]().Clone(dst, src); err != nil {
		t.Fatal(err)
	}
	r := dst[0]
	r.Numbers[0], r.Words[0][0], r.Head.Next.Value, r.Index["k"][0], r.Index["new"] = 9, "z", 9, 9, nil
	r.Big.SetInt64(9)
	_ = append(r.Spare, 9)
	wantEqual(t, "the original", src, build())
	wantEqual(t, "its spare capacity", src[0].Spare[:1], []int{0})
	wantError(t, codecOf[record]().Clone(nil, src), "room for 0 records")
}

func TestCloneInPlaceReleasesTheBlock(t *testing.T) {
	type record struct {
		Short, Empty, Long string
		Tags               map[string]*[]string
		Link               url.URL
	}
	build := func(block string) []record {
		return []record{{block[:3], block[:0], block[:5000], map[string]*[]string{block[:1]: {block[:2]}}, url.URL{Path: block[:4]}}}
	}
	block := strings.Repeat("x", 1<<20)
	alive := weak.Make(unsafe.StringData(block))
	records := build(block)
	if err := codecOf[record]().Clone(records, records); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if alive.Value() != nil {
		t.Error("the clone still holds the block")
	}
	wantEqual(t, "records", records, build(strings.Repeat("x", 5000)))
}

func TestSize(t *testing.T) {
	wantEqual(t, "flat", codecOf[padded]().Size(make([]padded, 10)), 120)
	wantEqual(t, "strings", codecOf[reading]().Size([]reading{{Sensor: "abc"}, {Sensor: "de"}}), 2*48+5)
	wantEqual(t, "capacity", codecOf[[]int32]().Size([][]int32{make([]int32, 1, 10), nil}), 2*24+40)
	wantEqual(t, "pointers", codecOf[list]().Size([]list{{Next: &list{Next: &list{}}}}), 3*16)
	wantEqual(t, "marshaler", codecOf[big.Int]().Size([]big.Int{*new(big.Int).Lsh(big.NewInt(1), 7999)}), 32+1001)
}

func TestSizeIsNearTheHeapsOwnCount(t *testing.T) {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	c := codecOf[everything]()
	before := live()
	batch := randomBatch[everything](1, 300)
	actual := live() - before
	if got := c.Size(batch); got < actual*2/3 || got > actual*3/2 {
		t.Errorf("Size is %d, and the heap grew by %d", got, actual)
	}
}

func TestAllocations(t *testing.T) {
	c, flat := codecOf[reading](), codecOf[padded]()
	batch, flatBatch := randomBatch[reading](1, 200), randomBatch[padded](1, 200)
	for i := range 50 {
		batch[i].At = time.UnixMilli(int64(i))
		batch[50+i].At = batch[i].At.In(time.FixedZone("X", 60))
	}
	encoded, flatEncoded := must(c.AppendBatch(nil, batch)), must(flat.AppendBatch(nil, flatBatch))
	unnamed := encode(reading{Value: 1})
	buf, out := make([]byte, 0, 1<<16), make([]reading, len(batch))
	for _, test := range []struct {
		name string
		want float64
		run  func() error
	}{
		{"Append of a local", 0, func() error { _, err := c.Append(buf, &reading{Sensor: "s"}); return err }},
		{"Decode into a local", 0, func() error { _, err := c.Decode(unnamed, &reading{}); return err }},
		{"AppendBatch", 0, func() error { _, err := c.AppendBatch(buf, batch); return err }},
		{"DecodeBatch", 1, func() error { _, _, err := c.DecodeBatch(out[:0], encoded); return err }},
		{"flat DecodeBatch", 0, func() error { _, _, err := flat.DecodeBatch(flatBatch[:0], flatEncoded); return err }},
		{"Clone", 1, func() error { return c.Clone(out, batch) }},
		{"Size", 0, func() error { c.Size(batch); return nil }},
	} {
		wantEqual(t, test.name, testing.AllocsPerRun(20, func() {
			if err := test.run(); err != nil {
				t.Error(err)
			}
		}), test.want)
	}
}
