package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
)

const minScaledRows = 1000

// prepareInputs returns the inputs of the warm-up and of the timed runs.
func (w workload) prepareInputs(ctx context.Context, scale float64) (warmUp, timed string, err error) {
	rows := max(int64(float64(w.rows)*scale), min(w.rows, minScaledRows))
	timed, err = prepareInput(ctx, w.kind, rows)
	if err != nil || w.warmUpRows == 0 || w.warmUpRows >= rows {
		return timed, timed, err
	}
	warmUp, err = prepareInput(ctx, w.kind, w.warmUpRows)
	return warmUp, timed, err
}

// prepareInput returns the path of an input, a file or a folder, which it
// generates unless an earlier run has.
func prepareInput(ctx context.Context, kind string, rows int64) (string, error) {
	path := filepath.Join(workDir, "inputs", fmt.Sprintf("%s-%d", kind, rows))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := (sluice{}).build(ctx); err != nil {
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
	_, err := output(ctx, sluiceBinary, "gen", kind, "--rows", strconv.FormatInt(rows, 10), "--seed", "1", "--output", partial)
	if err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}
