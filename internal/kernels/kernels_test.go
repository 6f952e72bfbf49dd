package kernels

import (
	"os"
	"os/exec"
	"testing"
)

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
