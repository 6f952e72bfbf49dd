package memfs_test

import (
	"errors"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

func read(disk *memfs.FS) string {
	file, err := disk.Open("/f", 0)
	if err != nil {
		return "absent"
	}
	data, _ := io.ReadAll(file)
	return string(data)
}

func TestOnlyWhatIsSyncedIsSure(t *testing.T) {
	for _, c := range []struct {
		syncFile, syncDir bool
		sure              string
		possible          []string
	}{
		{false, false, "absent", []string{"", "\x00", "a", "absent"}},
		{true, false, "absent", []string{"a", "absent"}},
		{false, true, "", []string{"", "\x00", "a"}},
		{true, true, "a", []string{"a"}},
	} {
		disk := memfs.New()
		file, err := disk.Create("/f")
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.WriteString(file, "a")
		if c.syncFile {
			err = errors.Join(err, file.Sync())
		}
		if c.syncDir {
			err = errors.Join(err, disk.SyncDir("/"))
		}
		if got := read(disk.Crash()); got != c.sure || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
		seen := map[string]bool{}
		for seed := range uint64(200) {
			seen[read(disk.CrashRandomly(seed))] = true
		}
		if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, c.possible) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestCrashEndsHandlesAndLocks(t *testing.T) {
	disk := memfs.New()
	_, lockErr := disk.Lock("/")
	disk.CrashAt(2)
	file, err := disk.Create("/f")
	if err != nil || lockErr != nil || disk.Crashed() {
		t.Fatal(err, lockErr)
	}
	syncErr := disk.SyncDir("/")
	_, writeErr := file.Write([]byte("a"))
	_, statErr := disk.Stat("/")
	for _, err := range []error{syncErr, writeErr, statErr} {
		if !errors.Is(err, memfs.ErrCrashed) {
			t.Errorf("got %v", err)
		}
	}
	after := disk.Crash()
	if _, err := after.Lock("/"); err != nil || read(after) != "absent" || disk.Operations() != 2 {
		t.Errorf("lock: %v; file: %s; %d operations", err, read(after), disk.Operations())
	}
}
