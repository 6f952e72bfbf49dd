package state

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const folder = "/checkpoints"

type name struct {
	key   string
	space int64
}

var textKeys, _ = keys.For[string]()

func textSpec() Spec[string] {
	values, _ := codec.For[string]()
	return Spec[string]{Name: "text", Key: KeyOf(textKeys), Values: values, Ordered: true}
}

// subject is one subtask's table, and what it should hold.
type subject struct {
	*Table[string]
	t       *testing.T
	model   map[name]string
	barrier int64
}

func open(ctx context.Context, t *testing.T, badger bool, memoryLimit int64, owner Owner) *subject {
	t.Helper()
	backend := &Backend{Memory: memory.NewBudget(memoryLimit), Folder: folder, Badger: badger, Stores: 200}
	owner.Durable, owner.Streaming = true, true
	store := backend.NewStore(ctx, owner)
	t.Cleanup(func() {
		if err := errors.Join(store.Close(), backend.Close()); err != nil || backend.Memory.Used() != 0 {
			t.Errorf("closing gave %v, with %d bytes still reserved", err, backend.Memory.Used())
		}
	})
	s := &subject{Table: Open(store, textSpec()), t: t, model: map[name]string{}}
	s.must(store.Load())
	return s
}

func (s *subject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *subject) put(names ...name) {
	var batch []string
	var spaces []int64
	for _, n := range names {
		batch, spaces = append(batch, n.key), append(spaces, n.space)
	}
	ids, before := make([]int32, len(names)), len(s.model)
	fresh, err := s.PutAll(batch, spaces, ids)
	s.must(err)
	for i, n := range names {
		if s.Values[ids[i]] != s.model[n] {
			s.t.Fatalf("%v holds %q, want %q", n, s.Values[ids[i]], s.model[n])
		}
		s.Values[ids[i]] += "x"
		s.model[n] += "x"
	}
	if len(fresh) != len(s.model)-before {
		s.t.Fatalf("%d entries are new, want %d", len(fresh), len(s.model)-before)
	}
}

func (s *subject) remove(n name) {
	id, err := s.Get(n.key, n.space)
	s.must(err)
	if _, want := s.model[n]; want != (id != Absent) {
		s.t.Fatalf("%v is at %d, and should exist: %v", n, id, want)
	} else if want {
		s.Delete(id)
		delete(s.model, n)
	}
}

// take removes what is due, which must come in order of space.
func (s *subject) take(upTo int64) map[name]string {
	taken, last := map[name]string{}, int64(math.MinInt64)
	s.must(s.TakeDue(upTo, func() int { return 50 }, func(space int64, ids []int32) error {
		for _, id := range ids {
			n := name{strings.Clone(s.Index().Key(id)), space}
			if _, twice := taken[n]; twice || space < last {
				return fmt.Errorf("%v came twice, or after space %d", n, last)
			}
			taken[n], last = s.Values[id], space
		}
		return nil
	}))
	return taken
}

func (s *subject) save() (control.State, error) {
	s.barrier++
	saved := control.State{Subtask: s.table.store.owner.Subtask}
	err := s.table.store.Save(s.barrier)(&saved)
	return saved, err
}

func (s *subject) churn(random *rand.Rand, step int) {
	someName := func() name {
		return name{fmt.Sprint(strings.Repeat("k", 20*random.IntN(2)), random.IntN(300)), int64(step/4 + random.IntN(12) - 20)}
	}
	switch random.IntN(6) {
	case 0:
		for range 200 {
			s.remove(someName())
		}
	case 1:
		upTo := int64(step/4 - 20)
		want := maps.Clone(s.model)
		maps.DeleteFunc(want, func(n name, _ string) bool { return n.space > upTo })
		maps.DeleteFunc(s.model, func(n name, _ string) bool { return n.space <= upTo })
		if got := s.take(upTo); !maps.Equal(got, want) {
			s.t.Fatalf("%d entries were due, want %d", len(got), len(want))
		}
	default:
		names := make([]name, random.IntN(400))
		for i := range names {
			names[i] = someName()
		}
		s.put(names...)
	}
	if s.must(s.table.store.Settle()); s.Len() != int64(len(s.model)) {
		s.t.Fatalf("%d entries, want %d", s.Len(), len(s.model))
	}
}

// checkRestores loads a saved state at a parallelism, and compares it with want.
func checkRestores(ctx context.Context, t *testing.T, saved control.State, want map[name]string, parallelism int, badger bool) {
	t.Run("restore", func(t *testing.T) {
		restore := &control.Restore{Folder: folder, Tables: []control.Table{textSpec().Declaration().Describe()}, Subtasks: []control.State{saved}}
		got := map[name]string{}
		for subtask := range parallelism {
			for n, value := range open(ctx, t, badger, 64<<20, Owner{Subtask: subtask, Parallelism: parallelism, Epoch: 2, Restore: restore}).take(math.MaxInt64) {
				if got[n] = value; keys.Owner(keys.GroupOf(textKeys.Append(nil, &n.key)), parallelism) != subtask {
					t.Fatalf("subtask %d has %v", subtask, n)
				}
			}
		}
		if !maps.Equal(got, want) || saved.Entries["text"] != int64(len(want)) {
			t.Fatalf("restored %d entries of %d, want %d", len(got), saved.Entries["text"], len(want))
		}
	})
}

func TestTablesAndTheirSnapshotsAgreeWithAMap(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ctx, random, badger := storage.WithFileSystem(t.Context(), memfs.New()), rand.New(rand.NewPCG(seed, 1)), seed%2 == 1
			s := open(ctx, t, badger, 64<<20, Owner{Parallelism: 1, Epoch: 1})
			bases := 0
			for step := range 200 {
				if s.churn(random, step); random.IntN(8) != 0 {
					continue
				}
				s.barrier++
				want, stored := maps.Clone(s.model), s.table.store.Save(s.barrier)
				s.churn(random, step) // while the snapshot is being written
				var saved control.State
				if s.must(stored(&saved)); len(saved.Files) <= 2 {
					bases++
				}
				if random.IntN(3) == 0 {
					checkRestores(ctx, t, saved, want, 1+random.IntN(3), random.IntN(4) == 0)
				}
			}
			if bases < 3 || badger != (s.table.disk != nil) {
				t.Fatalf("%d short chains of files; spilled: %v", bases, s.table.disk != nil)
			}
		})
	}
}

func manyNames(n int) []name {
	names := make([]name, n)
	for i := range names {
		names[i].key = fmt.Sprint("key ", i)
	}
	return names
}

func TestACheckpointWritesOnlyWhatChanged(t *testing.T) {
	for _, badger := range []bool{false, true} {
		ctx := storage.WithFileSystem(t.Context(), memfs.New())
		s := open(ctx, t, badger, 64<<20, Owner{Parallelism: 1, Epoch: 1})
		s.put(manyNames(20_000)...)
		s.must(s.table.store.Settle())
		base, err := s.save()
		s.must(err)
		s.put(manyNames(10)...)
		s.remove(name{key: "key 19999"})
		changed, err := s.save()
		s.must(err)
		same, err := s.save()
		s.must(err)
		if len(changed.Files) != len(base.Files)+1 || changed.Files[len(base.Files)].Size > 300 || len(same.Files) != len(changed.Files) {
			t.Fatalf("badger %v: the files were %v, then %v, then %v", badger, base.Files, changed.Files, same.Files)
		}
		checkRestores(ctx, t, same, s.model, 2, false)
	}
}

func TestACheckpointAfterAFailedOneIsWhole(t *testing.T) {
	disk := memfs.New()
	ctx := storage.WithFileSystem(t.Context(), disk)
	s := open(ctx, t, true, 64<<20, Owner{Parallelism: 1, Epoch: 1})
	s.put(manyNames(3000)...)
	_, err := s.save()
	s.must(err)
	disk.SetFull(true)
	s.put(manyNames(5000)...)
	s.must(s.table.store.Settle())
	if _, err := s.save(); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v, want a full disk", err)
	}
	disk.SetFull(false)
	s.remove(name{key: "key 1"})
	saved, err := s.save()
	s.must(err)
	checkRestores(ctx, t, saved, s.model, 1, false)
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	ctx := storage.WithFileSystem(t.Context(), memfs.New())
	s := open(ctx, t, false, 64<<20, Owner{Parallelism: 1, Epoch: 1})
	s.put(manyNames(3)...)
	saved, err := s.save()
	s.must(err)
	file := saved.Files[0]
	store, _, _ := storage.For(ctx, folder)
	whole, err := storage.ReadFile(ctx, store, folder+"/"+file.Name)
	s.must(errors.Join(err, Verify(ctx, folder, file)))
	for at := range whole {
		flipped := append([]byte{}, whole...)
		flipped[at] ^= 0x40
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			s.must(errors.Join(store.Remove(ctx, folder+"/"+file.Name), store.Create(ctx, folder+"/"+file.Name, damaged)))
			if err := Verify(ctx, folder, file); err == nil || !strings.Contains(err.Error(), file.Name) {
				t.Fatalf("damage at %d gave %v", at, err)
			}
		}
	}
}

func TestStateThatOutgrowsTheHeapNamesTheRemedy(t *testing.T) {
	s := open(t.Context(), t, false, 1<<20, Owner{Parallelism: 1})
	s.put(manyNames(20_000)...)
	if err := s.table.store.Settle(); err == nil || !strings.HasSuffix(err.Error(), "raise --memory, or keep state on disk with --state badger") {
		t.Fatalf("got %v", err)
	}
}

func TestBadgersFolderGoesWithTheRun(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	count := func() int {
		entries, _ := os.ReadDir(temporary)
		return len(entries)
	}
	t.Run("run", func(t *testing.T) {
		s := open(t.Context(), t, true, 64<<20, Owner{Parallelism: 1})
		s.put(manyNames(20_000)...)
		if s.must(s.table.store.Settle()); count() != 1 {
			t.Fatalf("%d folders while state is spilled", count())
		}
	})
	if count() != 0 {
		t.Fatalf("%d folders are left", count())
	}
}
