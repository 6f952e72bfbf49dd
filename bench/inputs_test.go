package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
)

func TestWarmUpInput(t *testing.T) {
	t.Chdir(t.TempDir())
	path := func(name string) string { return filepath.Join(checkout.WorkDir, "inputs", name) }
	for _, name := range []string{"k-1000", "k-5000", "k-100000"} {
		if err := os.MkdirAll(path(name), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		warmUpRows    int64
		scale         float64
		warmUp, timed string
	}{
		{0, 1, "k-100000", "k-100000"},
		{5000, 1, "k-5000", "k-100000"},
		{5000, 0.001, "k-1000", "k-1000"},
	} {
		w := workload{kind: "k", rows: 100_000, warmUpRows: test.warmUpRows}
		warmUp, timed, err := w.prepareInputs(t.Context(), test.scale)
		if err != nil || warmUp != path(test.warmUp) || timed != path(test.timed) {
			t.Errorf("%+v: got %s and %s, %v", test, warmUp, timed, err)
		}
	}
}
