package checkpoint

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func example(barrier int64) *Checkpoint {
	return &Checkpoint{Barrier: barrier, KeyGroups: keys.GroupCount, Lineage: make([]control.CheckpointID, 1), Operators: []Operator{{
		ID: "source", Name: "<a & b>", Inputs: []Input{{[]byte("/in/\xff"), []byte("\xfe")}},
		Subtasks: []control.State{{Watermark: 1000, Splits: []control.Split{{ID: "part 1", Position: []byte{1}}}}},
	}}}
}

func TestARecordIsReadAsWrittenOrNotAtAll(t *testing.T) {
	record := &Record{Job: "job", Time: time.Unix(1, 0).UTC(), Checkpoint: example(1)}
	file := must(record.encode())(t)
	if got := must(decode(file))(t); !reflect.DeepEqual(got, record) {
		t.Fatalf("got %+v", got)
	}
	for i := range file {
		if _, err := decode(file[:i]); err == nil {
			t.Fatalf("its first %d bytes were read", i)
		}
		for bit := range 8 {
			file[i] ^= 1 << bit
			if got, err := decode(file); err == nil && !reflect.DeepEqual(got, record) {
				t.Fatalf("%s was misread", file)
			}
			file[i] ^= 1 << bit
		}
	}
}

// open reads a folder and gives up its lock, as on a store that has none.
func open(ctx context.Context, t *testing.T) *Folder {
	f := must(Lock(ctx, "/c", "job", Owner{}, 1))(t)
	f.Unlock()
	must(f.Newest(ctx))(t)
	return f
}

func complete(ctx context.Context, f *Folder, barriers ...int64) error {
	for _, barrier := range barriers {
		if _, _, err := f.Append(ctx, example(barrier)); err != nil {
			return err
		}
		if err := f.Prune(ctx); err != nil {
			return err
		}
	}
	return nil
}

func TestAClaimFencesTheRunBeforeItForGood(t *testing.T) {
	ctx := storage.WithFileSystem(t.Context(), memfs.New())
	older := open(ctx, t)
	first := must(older.Claim(ctx, "a"))(t)
	must(0, complete(ctx, older, 1))(t)
	newer := open(ctx, t)
	if second := must(newer.Claim(ctx, "b"))(t); second.Job != "a" || second.Epoch <= first.Epoch {
		t.Errorf("%v follows %v", second, first)
	}
	must(0, complete(ctx, newer, 1, 2, 3))(t)
	if err := complete(ctx, older, 2); !errors.Is(err, control.ErrSuperseded) {
		t.Errorf("the older run's checkpoint gave %v", err)
	}
	if _, err := older.Newest(ctx); !errors.Is(err, control.ErrSuperseded) {
		t.Errorf("the older run's restart gave %v", err)
	}
}

func TestAClaimOnALogThatHasMovedOnFails(t *testing.T) {
	for _, barriers := range [][]int64{{2}, {2, 3, 4}} {
		ctx := storage.WithFileSystem(t.Context(), memfs.New())
		alive := open(ctx, t)
		must(alive.Claim(ctx, "a"))(t)
		must(0, complete(ctx, alive, 1))(t)
		slow := open(ctx, t)
		must(0, complete(ctx, alive, barriers...))(t)
		if _, err := slow.Claim(ctx, "b"); !errors.Is(err, control.ErrSuperseded) {
			t.Errorf("after %v the claim gave %v", barriers, err)
		}
		must(0, complete(ctx, alive, 5))(t)
	}
}

func TestACheckpointFollowsOneWhoseWriteFailedAtAnyStep(t *testing.T) {
	for operation := 1; ; operation++ {
		disk := memfs.New()
		ctx := storage.WithFileSystem(t.Context(), disk)
		f := open(ctx, t)
		must(f.Claim(ctx, "a"))(t)
		disk.FailAt(operation, errors.New("lost"))
		if _, _, err := f.Append(ctx, example(1)); err == nil {
			return
		}
		must(0, complete(ctx, f, 2))(t)
		ctx = storage.WithFileSystem(t.Context(), disk.Crash())
		if kept := open(ctx, t).kept; len(kept) != 1 || kept[0].Checkpoint.Barrier != 2 {
			t.Errorf("after a failure of operation %d, %d are kept", operation, len(kept))
		}
	}
}

func TestASavepointIsSummarized(t *testing.T) {
	ctx := storage.WithFileSystem(t.Context(), memfs.New())
	f := open(ctx, t)
	must(f.Claim(ctx, "a"))(t)
	must(0, complete(ctx, f, 1))(t)
	must(0, must(Read(ctx, "/c"))(t).Export(ctx, "/s"))(t)
	text := must(Read(ctx, "/s"))(t).Summary().Text()
	want := `
/s/log/0000000001.json, format version 1, whole

source: <a & b>, parallelism 1
  watermark 1970-01-01T00:00:01Z
  1 input taken, 1 split unfinished
    "part 1"
`
	if !strings.HasPrefix(text, `savepoint of "job", taken `) || !strings.HasSuffix(text, want) {
		t.Error(text)
	}
}

func TestALaterTermTakesTheFolderFromAnEarlierForGood(t *testing.T) {
	ctx := storage.WithFileSystem(t.Context(), memfs.New())
	under := func(owner Owner) *Folder {
		f := must(Lock(ctx, "/c", "job", owner, 1))(t)
		t.Cleanup(f.Unlock)
		return f
	}
	deposed := under(Owner{"id", 1})
	must(deposed.Claim(ctx, "a"))(t)
	if _, err := Lock(ctx, "/c", "job", Owner{"another", 2}, 1); err == nil {
		t.Error("another job has taken a folder that is held")
	}
	successor := under(Owner{"id", 2})
	must(successor.Newest(ctx))(t)
	must(0, complete(ctx, deposed, 1))(t)
	if _, err := successor.Claim(ctx, "b"); !errors.Is(err, ErrOvertaken) {
		t.Fatalf("a claim behind the deposed run's checkpoint gave %v", err)
	}
	must(successor.Newest(ctx))(t)
	must(successor.Claim(ctx, "b"))(t)
	if err := complete(ctx, deposed, 2); !errors.Is(err, control.ErrSuperseded) {
		t.Errorf("the deposed run's checkpoint gave %v", err)
	}
	if _, err := under(Owner{"id", 1}).Newest(ctx); !errors.Is(err, control.ErrSuperseded) {
		t.Errorf("a new coordinator of the deposed leader gave %v", err)
	}
	must(0, complete(ctx, successor, 2))(t)
}
