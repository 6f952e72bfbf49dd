package kernels

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func checkClassify(t *testing.T, s string) {
	t.Helper()
	var want [3]uint64
	for i := range min(len(s), Window) {
		c := s[i]
		capital, wide := 'A' <= c && c <= 'Z', c >= 0x80
		for mask, set := range [...]bool{capital || wide || 'a' <= c && c <= 'z' || '0' <= c && c <= '9', capital, wide} {
			if set {
				want[mask] |= 1 << i
			}
		}
	}
	for form, classify := range [...]func(string) (uint64, uint64, uint64){Classify, classifyPortable} {
		if word, capital, wide := classify(s); [...]uint64{word, capital, wide} != want {
			t.Fatalf("form %d of %q: got %x %x %x, want %x", form, s, word, capital, wide, want)
		}
	}
}

func TestClassify(t *testing.T) {
	noise := make([]byte, 2048)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(noise)
	s := string(noise)
	for start := range 1024 {
		for _, n := range []int{start % 64, 64, 65, 256, 300} {
			checkClassify(t, s[start:start+n])
		}
	}
	for c := range 256 {
		checkClassify(t, strings.Repeat(string([]byte{byte(c)}), Window))
	}
	checkClassify(t, "")
}

func TestVariableForcesPortable(t *testing.T) {
	if os.Getenv("SLUICE_KERNELS") == "portable" {
		if got := Implementation(); got != "portable" {
			t.Fatalf("got %s", got)
		}
		return
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "SLUICE_KERNELS=portable", "GORACE=atexit_sleep_ms=0")
	if out, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}
