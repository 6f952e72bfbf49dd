package hashtable

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sluice-engine/sluice/internal/keys"
)

type name struct {
	key   string
	space int64
}

// randomName gives keys of every length round the inline limits, many of them
// alike but for one byte or a trailing NUL.
func randomName(random *rand.Rand, spaces int64) name {
	key := []byte(strings.Repeat("\x00", random.IntN(40)))
	if len(key) > 0 {
		key[random.IntN(len(key))] = byte(random.IntN(4) * 85)
	}
	return name{string(key), random.Int64N(spaces) - spaces/2}
}

func TestIndexAgreesWithAMap(t *testing.T) {
	for seed := range uint64(8) {
		random, spaces := rand.New(rand.NewPCG(seed, 0)), []int64{1, 7}[seed%2]
		x, model := New(), map[name]int32{}
		for step := range 400 {
			switch random.IntN(5) {
			case 0:
				for range 400 {
					n := randomName(random, spaces)
					if id, ok := model[n]; ok {
						x.Delete(id)
						delete(model, n)
					}
				}
			case 1:
				n := randomName(random, spaces)
				id, added := x.Insert(n.key, n.space)
				if want, ok := model[n]; ok == added || ok && id != want {
					t.Fatalf("Insert(%v) = %d, %v; had %d, %v", n, id, added, want, ok)
				}
				model[n] = id
			default:
				findSome(t, x, model, random, spaces)
			}
			if step == 300 {
				x.Clear()
				clear(model)
			}
			if step%20 == 0 {
				checkAgainst(t, x, model)
			}
		}
	}
}

func findSome(t *testing.T, x *Index, model map[name]int32, random *rand.Rand, spaceCount int64) {
	t.Helper()
	var batch []string
	var spaces []int64
	for range random.IntN(300) {
		n := randomName(random, spaceCount)
		if batch = append(batch, n.key); spaceCount > 1 {
			spaces = append(spaces, n.space)
		}
	}
	ids := make([]int32, len(batch))
	fresh := x.Find(batch, spaces, ids)
	var wantFresh []int32
	for i, id := range ids {
		n := name{batch[i], spaceAt(spaces, i)}
		if want, ok := model[n]; !ok {
			model[n], wantFresh = id, append(wantFresh, id)
		} else if id != want {
			t.Fatalf("%v has the id %d, and had %d", n, id, want)
		}
	}
	if !slices.Equal(fresh, wantFresh) {
		t.Fatalf("new ids are %v, want %v", fresh, wantFresh)
	}
}

func checkAgainst(t *testing.T, x *Index, model map[name]int32) {
	t.Helper()
	if x.Len() != len(model) {
		t.Fatalf("%d keys, want %d", x.Len(), len(model))
	}
	for n, id := range model {
		if got := (name{x.Key(id), x.Space(id)}); got != n || x.Lookup(n.key, n.space) != id || !x.Has(id) {
			t.Fatalf("id %d is %v, and %v is at %d", id, got, n, x.Lookup(n.key, n.space))
		}
	}
	if id := x.Lookup("missing", 0); id != Absent {
		t.Fatalf("found a missing key at %d", id)
	}
}

func TestSmallIntegersAreFoundBeforeAndAfterAnotherKeyComes(t *testing.T) {
	word := func(n uint64) string { return string(binary.LittleEndian.AppendUint64(nil, n)) }
	for i, other := range slices.Repeat([]name{{word(1<<32 + 5), 0}, {"five", 0}, {word(5), 1}}, 3) {
		// Keys are scattered, or small and rising, or small until they are scattered.
		stepOf := func(step int) uint64 { return []uint64{477_001, 1, 1 + uint64(step/50)*477_000}[i/3] }
		random, x, model := rand.New(rand.NewPCG(1, 0)), New(), map[name]int32{}
		for step := range 200 {
			batch, ids := make([]string, 200), make([]int32, 200)
			for i := range batch {
				batch[i] = word(random.Uint64N(300+40*uint64(step)) * stepOf(step) % (1 << 32))
			}
			if step%3 == 0 {
				batch[0], batch[1] = word(5), other.key
			}
			x.Reader().LookupAll(batch, ids)
			for i, key := range batch {
				if want, ok := model[name{key, 0}]; ok != (ids[i] != Absent) || ok && ids[i] != want {
					t.Fatalf("%q is at %d, and had %d, %v", key, ids[i], want, ok)
				}
			}
			batch[1] = batch[2]
			model[name{batch[3], 0}], _ = x.Insert(batch[3], 0)
			x.Find(batch, nil, ids)
			for i, key := range batch {
				model[name{key, 0}] = ids[i]
			}
			x.Delete(ids[9])
			if delete(model, name{batch[9], 0}); step == 100 {
				model[other], _ = x.Insert(other.key, other.space)
			}
			if checkAgainst(t, x, model); x.narrow != (step < 100) || step > 0 && (x.dense != nil) != (x.narrow && stepOf(step) == 1) {
				t.Fatalf("case %d has narrow %v and %d dense places at step %d", i, x.narrow, len(x.dense), step)
			}
		}
	}
}

func TestChurnOfLongKeysKeepsMemoryFlat(t *testing.T) {
	x := New()
	kept, _ := x.Insert("a key that is long enough for the arena", 0)
	for i := range 100_000 {
		id, _ := x.Insert("another key that is long enough "+strconv.Itoa(i), 0)
		x.Delete(id)
	}
	if x.Size() > 1<<18 || x.Key(kept) != "a key that is long enough for the arena" {
		t.Fatalf("%d bytes hold %q", x.Size(), x.Key(kept))
	}
}

func TestKeysAtTheEndOfAPageAreNotOverread(t *testing.T) {
	page := unix.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	copy(memory[page-40:], strings.Repeat("abcd", 10))
	x, ids := New(), make([]int32, 2)
	for n := 1; n <= 40; n++ {
		key := View(memory[page-n : page])
		if x.Find([]string{key, strings.Clone(key)}, nil, ids); ids[0] != ids[1] || x.Key(ids[0]) != key {
			t.Fatalf("%q has the ids %v", key, ids)
		}
	}
}

func checkKeys[K comparable](t *testing.T, typed ...K) {
	t.Helper()
	encoding, err := keys.For[K]()
	if err != nil {
		t.Fatal(err)
	}
	x, packer, form, ids := New(), NewKeys(encoding), NewForm(encoding), make([]int32, len(typed))
	x.Find(packer.Pack(typed), nil, ids)
	got := make([]K, len(typed))
	if err := packer.Unpack(x, ids, got); err != nil || !slices.Equal(got, typed) {
		t.Fatalf("got %v, %v; want %v", got, err, typed)
	}
	for i, id := range ids {
		canonical := form.AppendCanonical(nil, x.Key(id))
		back, err := form.FromCanonical(canonical)
		if !slices.Equal(canonical, encoding.Append(nil, &typed[i])) || back != x.Key(id) || err != nil {
			t.Fatalf("%v is stored as %x and comes back as %q, %v", typed[i], canonical, back, err)
		}
	}
}

func TestKeysOfEveryShapeComeBack(t *testing.T) {
	checkKeys(t, "", "a\x00", "a string too long to be inline")
	checkKeys[int64](t, 0, -1, math.MinInt64, math.MaxInt64)
	checkKeys[uint64](t, 0, math.MaxUint64)
	checkKeys[int16](t, 0, -300)
	checkKeys(t, struct{}{})
	checkKeys(t, [2]string{"a", "b"}, [2]string{"ab", ""}, [2]string{"", "a string too long to be inline"})
}

// These keys' products with the golden ratio are 1, 2, 3 and so on, so all would start at one slot.
func TestKeysThatCrowdThePlainHashAreMixed(t *testing.T) {
	const inverse, count = 0x0e8b2f51, 5000
	x := New()
	keyOf := func(i uint32) string { return string(binary.LittleEndian.AppendUint64(nil, uint64(i*inverse))) }
	for i := range uint32(count) {
		x.Insert(keyOf(i), 0)
	}
	for i := range uint32(count) {
		slot, id := x.searchNarrow(x.narrowHash(i * inverse))
		if distance := (slot - int(x.narrowHash(i*inverse)>>x.shift)) & (len(x.slots) - 1); id != int32(i) || x.Lookup(keyOf(i), 0) != id || distance > 100 {
			t.Fatalf("key %d has the id %d, %d slots from its first", i, id, distance)
		}
	}
}
