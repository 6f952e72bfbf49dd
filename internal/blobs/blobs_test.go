package blobs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"
)

const hashOfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func openStore(t *testing.T) *Store {
	store, err := Open(filepath.Join(t.TempDir(), "blobs"))
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func wantFiles(t *testing.T, store *Store, want int) {
	t.Helper()
	if entries, err := os.ReadDir(store.folder); err != nil || len(entries) != want {
		t.Errorf("it has %v, want %d files: %v", entries, want, err)
	}
}

func TestUploadsOfTheSameContentAtOnceLeaveOneExecutable(t *testing.T) {
	store := openStore(t)
	var uploads sync.WaitGroup
	for range 4 {
		uploads.Go(func() {
			if err := store.Put(hashOfABC, strings.NewReader("abc")); err != nil {
				t.Error(err)
			}
		})
	}
	uploads.Wait()
	path, found := store.Find(hashOfABC)
	if content, err := os.ReadFile(path); !found || string(content) != "abc" {
		t.Fatalf("found is %v, with %q: %v", found, content, err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o500 {
		t.Errorf("its mode is %v", info.Mode())
	}
	wantFiles(t, store, 1)
}

func TestAnUploadThatIsWrongOrBreaksOffLeavesNothing(t *testing.T) {
	store := openStore(t)
	for _, c := range []struct {
		hash    string
		content io.Reader
		want    error
	}{
		{hashOfABC, strings.NewReader("abd"), ErrMismatch},
		{"../outside", strings.NewReader("abc"), ErrMismatch},
		{hashOfABC, io.MultiReader(strings.NewReader("abc"), iotest.ErrReader(io.ErrUnexpectedEOF)), io.ErrUnexpectedEOF},
	} {
		if err := store.Put(c.hash, c.content); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
	wantFiles(t, store, 0)
}

func TestOnlyAHashFindsAFile(t *testing.T) {
	store := openStore(t)
	if err := store.Put(hashOfABC, strings.NewReader("abc")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"", "..", "../blobs/" + hashOfABC, hashOfABC + "/", strings.ToUpper(hashOfABC), strings.Repeat("0", 64)} {
		if _, found := store.Find(name); found {
			t.Errorf("%q is found", name)
		}
	}
}

func TestASweepKeepsWhatIsNeededOrWasUsedLately(t *testing.T) {
	store, hashes := openStore(t), map[string]string{}
	for _, content := range []string{"needed", "used", "forgotten"} {
		hash, _ := Hash(strings.NewReader(content))
		hashes[content] = hash
		if err := errors.Join(store.Put(hash, strings.NewReader(content)), os.Chtimes(filepath.Join(store.folder, hash), time.Time{}, time.Now().Add(-2*unusedFor))); err != nil {
			t.Fatal(err)
		}
	}
	store.Find(hashes["used"])
	store.Sweep(map[string]bool{hashes["needed"]: true})
	for content, hash := range hashes {
		if _, found := store.Find(hash); found != (content != "forgotten") {
			t.Errorf("the %s file is found: %v", content, found)
		}
	}
}

func TestASweepRemovesOnlyWhatTheStoreHasWritten(t *testing.T) {
	store := openStore(t)
	for name, stays := range map[string]bool{"notes.txt": true, "part-0": true, partialPrefix + "1": false} {
		path := filepath.Join(store.folder, name)
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-2*unusedFor))); err != nil {
			t.Fatal(err)
		}
		store.Sweep(nil)
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("after a sweep, %s gives %v", name, err)
		}
	}
}
