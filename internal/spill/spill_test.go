package spill

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/memory"
)

func newDisk(t *testing.T) *Disk {
	d := NewDisk(t.TempDir())
	t.Cleanup(func() {
		if err := d.Close(); err != nil || d.held.Load() != 0 {
			t.Errorf("%d bytes are still held: %v", d.held.Load(), err)
		}
	})
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBlocksAreCompressedWhereThatPaysAndAnyDamageIsFound(t *testing.T) {
	noise := make([]byte, 500)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, block := range [][]byte{bytes.Repeat([]byte("sluice"), 1000), noise, {1}} {
		d := newDisk(t)
		f := d.NewFile()
		defer f.Close()
		at, err := f.Append(block)
		must(t, err)
		if names, _ := os.ReadDir(d.folder.Path()); len(names) > 0 || at.length > min(len(block), 500)+headSize {
			t.Errorf("%d bytes take %d, and the folder lists %v", len(block), at.length, names)
		}
		var buffer Buffer
		if got, err := f.Read(at, &buffer); err != nil || !bytes.Equal(got, block) {
			t.Fatalf("it reads back as %d bytes: %v", len(got), err)
		}
		for offset, good := range slices.Clone(buffer.stored) {
			_, _ = f.file.WriteAt([]byte{good ^ 1}, int64(offset))
			if _, err := f.Read(at, &buffer); err == nil || !strings.Contains(err.Error(), d.parent+": a block does not match its checksum") {
				t.Fatalf("damage at %d gives %v", offset, err)
			}
			_, _ = f.file.WriteAt([]byte{good}, int64(offset))
		}
	}
}

func TestAFullDiskNamesTheFolderAndTheSizeNeededSoFar(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no device that is always full")
	}
	d, noise := newDisk(t), make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	first, second := d.NewFile(), &File{disk: d, file: full}
	defer first.Close()
	defer second.Close()
	_, err = first.Append(noise)
	must(t, err)
	_, err = second.Append(noise)
	if want := "cannot spill to " + d.parent + ", where the job needs 2.0MiB so far: no space left on device"; !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

type testEntry struct{ key, value string }

// drawEntries gives keys of which none starts another, that repeat and share long starts. Values
// differ, and some start with their keys.
func drawEntries(random *rand.Rand, n int) []testEntry {
	entries, shared, spread := make([]testEntry, n), []int{0, 7, maxLabel + 9}[random.IntN(3)], []uint64{1, 300, 1 << 40}[random.IntN(3)]
	for i := range entries {
		number := random.Uint64N(spread)
		key := strings.Repeat("k", shared+int(number%3)) + "\x00" + string(binary.BigEndian.AppendUint64(nil, number))
		entries[i] = testEntry{key, fmt.Sprint(i, strings.Repeat("v", []int{0, 40, 200}[i%3]))}
		if i%5 == 0 {
			entries[i].value = key + entries[i].value
		}
	}
	if n > 0 {
		entries[n/2].value += strings.Repeat("larger than memory", 30_000)
	}
	return entries
}

func stablySorted(entries []testEntry) []testEntry {
	return slices.SortedStableFunc(slices.Values(entries), func(a, b testEntry) int { return strings.Compare(a.key, b.key) })
}

func drain(t *testing.T, s *Sorter) (all []testEntry) {
	defer s.Close()
	m, err := s.Sorted()
	must(t, err)
	for key, value, ok := m.Next(); ok; key, value, ok = m.Next() {
		all = append(all, testEntry{string(key), string(value)})
	}
	must(t, m.Err())
	return all
}

func TestSorterIsStableOverAnyNumberOfPasses(t *testing.T) {
	for seed := range uint64(12) {
		random, d := rand.New(rand.NewPCG(seed, 0)), newDisk(t)
		// The least budget leaves only what always fits, so that few runs are merged at once.
		budget := memory.NewBudget([]int64{1 << 30, 1 << 20, 2}[seed%3])
		entries, s := drawEntries(random, []int{20_000, 0, 30, 20_000}[seed%4]), d.NewSorter(t.Context(), budget.Allow(1))
		for _, e := range entries {
			must(t, s.Add([]byte(e.key), []byte(e.value)))
		}
		runs, once := len(s.runs), d.Written()
		if got := drain(t, s); !slices.Equal(got, stablySorted(entries)) || budget.Used() != 0 {
			t.Fatalf("seed %d: %d entries of %d runs are out of order, or %d bytes are held", seed, len(entries), runs, budget.Used())
		}
		if again := d.Written(); len(entries) == 20_000 && seed%3 == 2 && again < once*3/2 {
			t.Errorf("seed %d: %d runs of %d bytes were merged with only %d written", seed, runs, once, again)
		}
	}
}

type testRun struct {
	blocks [][]byte
	labels []string
	bytes  int
}

func (r *testRun) Blocks() int                           { return len(r.blocks) }
func (r *testRun) Bytes() int64                          { return int64(r.bytes) }
func (r *testRun) Label(i int) string                    { return r.labels[i] }
func (r *testRun) Size(i int) int                        { return len(r.blocks[i]) }
func (r *testRun) Read(i int, _ *Buffer) ([]byte, error) { return r.blocks[i], nil }

func export(t *testing.T, s *Sorter, entries []testEntry) (runs []ExportedRun, blocks int) {
	var last *testRun
	s.ExportTo(Export{Samples: 16, MaxRun: 1 << 30, Block: func(block []byte, label string, startsRun bool) error {
		if blocks++; startsRun {
			last = &testRun{}
			runs = append(runs, last)
		}
		last.blocks, last.labels, last.bytes = append(last.blocks, slices.Clone(block)), append(last.labels, label), last.bytes+len(block)
		return nil
	}})
	for _, e := range entries {
		must(t, s.Add([]byte(e.key), []byte(e.value)))
	}
	must(t, errors.Join(s.ExportRest(), s.Close()))
	return runs, blocks
}

func TestExportedBlocksStayFewForTheirMemory(t *testing.T) {
	entries := drawEntries(rand.New(rand.NewPCG(1, 0)), 100_000)
	runs, blocks := export(t, newDisk(t).NewSorter(t.Context(), memory.NewBudget(1<<20).Allow(2)), entries)
	var bytes int64
	for _, run := range runs {
		bytes += run.Bytes()
	}
	if len(runs) > 12 || int64(blocks) > bytes/(4*minBlockSize) {
		t.Errorf("%d bytes are in %d runs and %d blocks", bytes, len(runs), blocks)
	}
}

func TestRangesTogetherAreTheSortedWholeAndKeepEqualKeysTogether(t *testing.T) {
	for seed := range uint64(20) {
		random, d, budget := rand.New(rand.NewPCG(seed, 1)), newDisk(t), memory.NewBudget(1<<20)
		entries, ranges := drawEntries(random, []int{0, 3, 5000, 5000}[seed%4]), 1+random.IntN(9)
		runs, _ := export(t, d.NewSorter(t.Context(), budget.Allow(1)), entries)
		var all []testEntry
		for index := range ranges {
			s := d.NewSorter(t.Context(), budget.Allow(1))
			for _, run := range Range(runs, index, ranges) {
				s.AddRun(run)
			}
			part := drain(t, s)
			if len(all) > 0 && len(part) > 0 && all[len(all)-1].key == part[0].key {
				t.Fatalf("seed %d: a key is in two ranges", seed)
			}
			all = append(all, part...)
		}
		if !slices.Equal(all, stablySorted(entries)) {
			t.Fatalf("seed %d: %d ranges give %d of %d entries, or another order", seed, ranges, len(all), len(entries))
		}
	}
}

func TestEachLevelDividesAPartitionOfTheLastEvenly(t *testing.T) {
	var keys []string
	for i := range uint64(400_000) {
		keys = append(keys, string(binary.LittleEndian.AppendUint64(nil, i)))
	}
	for level := range 4 {
		places := Divider{level, 4}.Divide(keys, nil)
		for _, partition := range places {
			if len(partition) < len(keys)/5 {
				t.Fatalf("a partition of level %d has %d of %d keys", level, len(partition), len(keys))
			}
		}
		var first []string
		for _, place := range places[0] {
			first = append(first, keys[place])
		}
		keys = first
	}
}
