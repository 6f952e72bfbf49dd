//go:build services

package peel

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runProgram(t *testing.T, program string, arguments ...string) string {
	command := exec.Command(program, arguments...)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	said, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, said)
	}
	return string(said)
}

// newBundle returns the Config of its suite "all".
func newBundle(t *testing.T, bundle string) Config {
	c := Config{Folder: t.TempDir(), Suite: "all", Sluice: filepath.Join(t.TempDir(), "sluice"), Generators: []string{"wordcount"}, Progress: os.Stderr}
	runProgram(t, "go", "build", "-o", c.Sluice, "../cmd/sluice")
	must(t, os.WriteFile(filepath.Join(c.Folder, "bundle.yaml"), []byte(bundle), 0o600))
	return c
}

func runBundle(t *testing.T, bundle string) Config {
	c := newBundle(t, bundle)
	must(t, Run(t.Context(), c))
	return c
}

func expectNoProcessWith(t *testing.T, argument string) {
	processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, process := range processes {
		if line, _ := os.ReadFile(process); strings.Contains(string(line), argument) {
			t.Errorf("%q is still running", line)
		}
	}
}
