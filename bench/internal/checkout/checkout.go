// Package checkout builds Sluice and generates inputs, for benchmarks that run
// from the root of the checkout.
package checkout

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Paths are relative to the root of the checkout.
const (
	workDir = ".bench"
	Sluice  = workDir + "/sluice"
)

// The sizes of the inputs that several benchmarks read.
const (
	WordCountRows      = 5_450_000
	GreenBuildingsRows = 7_200_000
)

// Build compiles Sluice and describes its version.
func Build(ctx context.Context) (string, error) {
	if _, err := Output(ctx, "go", "build", "-o", Sluice, "./cmd/sluice"); err != nil {
		return "", err
	}
	return Output(ctx, Sluice, "version")
}

// Input returns the path of an input, a file or a folder, which it
// generates unless an earlier run has.
func Input(ctx context.Context, kind string, rows int64) (string, error) {
	path := filepath.Join(workDir, "inputs", fmt.Sprintf("%s-%d", kind, rows))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := Build(ctx); err != nil {
		return "", err
	}
	log.Print("generating ", path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	partial := path + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	_, err := Output(ctx, Sluice, "gen", kind, "--rows", strconv.FormatInt(rows, 10), "--seed", "1", "--output", partial)
	if err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// Output runs a command and returns what it printed.
func Output(ctx context.Context, name string, args ...string) (string, error) {
	text, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, text)
	}
	return strings.TrimSpace(string(text)), nil
}
