package main

import (
	"context"
	"strconv"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
)

const minScaledRows = 1000

// prepareInputs returns the inputs of the warm-up and of the timed runs.
func (w workload) prepareInputs(ctx context.Context, scale float64) (warmUp, timed string, err error) {
	if w.generates {
		return strconv.FormatInt(w.warmUpRows, 10), strconv.FormatInt(w.events(scale), 10), nil
	}
	rows := max(int64(float64(w.rows)*scale), min(w.rows, minScaledRows))
	timed, err = checkout.Input(ctx, w.kind, rows)
	if err != nil || w.warmUpRows == 0 || w.warmUpRows >= rows {
		return timed, timed, err
	}
	warmUp, err = checkout.Input(ctx, w.kind, w.warmUpRows)
	return warmUp, timed, err
}
