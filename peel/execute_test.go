package peel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOwnTimeIsTheLastPastLongLines(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	stderr := filepath.Join(t.TempDir(), "stderr")
	said := "first finished in 1s\n" + long + "\nsecond finished in 2.5s\nquoted " + long + " finished in 9s\n"
	if err := os.WriteFile(stderr, []byte(said), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := ownTime(stderr); got != 2500*time.Millisecond {
		t.Errorf("got %v, want 2.5s", got)
	}
}
