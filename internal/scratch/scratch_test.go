package scratch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNewRemovesOnlyWhatDeadProcessesLeft(t *testing.T) {
	root := t.TempDir()
	left, foreign := filepath.Join(root, prefix+"1", "data"), filepath.Join(root, "other")
	for _, folder := range []string{left, foreign} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	first, err := New(root)
	if err != nil {
		t.Fatal(err)
	}
	second, err := New(root)
	if err != nil {
		t.Fatal(err)
	}
	if err := second.Remove(); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{left: false, foreign: true, first.Path(): true, second.Path(): false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
	if err := first.Remove(); err != nil {
		t.Fatal(err)
	}
}
