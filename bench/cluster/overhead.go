package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
	"github.com/sluice-engine/sluice/bench/internal/figures"
	"github.com/sluice-engine/sluice/internal/answers"
	"github.com/sluice-engine/sluice/internal/pagecache"
	"github.com/sluice-engine/sluice/internal/stats"
)

// workload is a built-in job, which runs both embedded and on a cluster.
type workload struct {
	job        string
	rows       int64
	keyColumns int
	streaming  bool
}

var (
	wordCount      = workload{job: "wordcount", rows: checkout.WordCountRows, keyColumns: 1}
	greenBuildings = workload{job: "greenbuildings", rows: checkout.GreenBuildingsRows, keyColumns: 2, streaming: true}
)

// compare runs both ways in turn, after a warm-up of each, and checks every answer against the first.
func (w workload) compare(ctx context.Context, r *report) error {
	input, err := checkout.Input(ctx, w.job, max(1000, int64(float64(w.rows)**scale)))
	if err != nil {
		return err
	}
	return withSite(ctx, pair, func(s *site) error {
		var first *answers.Table
		var times [2][]time.Duration
		for range 1 + *runs {
			for way, where := range [][]string{nil, {"--jobmanager", s.address}} {
				took, got, err := w.run(ctx, s, input, where)
				if err != nil {
					return err
				} else if first == nil {
					first = got
				} else if err := first.Compare(got); err != nil {
					return fmt.Errorf("the answers differ: %w", err)
				}
				times[way] = append(times[way], took)
			}
		}
		w.describe(r, times[0][1:], times[1][1:])
		return nil
	})
}

func (w workload) run(ctx context.Context, s *site, input string, where []string) (time.Duration, *answers.Table, error) {
	folder, err := os.MkdirTemp(s.dir, "run")
	if err != nil {
		return 0, nil, err
	}
	defer os.RemoveAll(folder)
	output, args := filepath.Join(folder, "output"), slices.Concat([]string{"run"}, onBoth, where)
	if w.streaming {
		args = append(args, "--mode", "streaming", "--checkpoint-dir", filepath.Join(folder, "checkpoints"), "--checkpoint-interval", "1s")
	}
	if err := pagecache.Fill(input); err != nil {
		return 0, nil, err
	}
	took, err := s.sluice(ctx, nil, append(args, w.job, "--input", input, "--output", output)...)
	if err != nil {
		return 0, nil, err
	}
	got, err := answers.ReadTable(output, w.keyColumns, answers.Tolerance)
	return took, got, err
}

func (w workload) describe(r *report, embedded, clustered []time.Duration) {
	const limit = 1.5
	name, target := "`"+w.job+"`", "none"
	if w.streaming {
		name = "Streaming " + name
	}
	ratios := make([]float64, len(embedded))
	for i := range ratios {
		ratios[i] = float64(clustered[i]) / float64(embedded[i])
	}
	if *scale == 1 {
		target = figures.Verdict(fmt.Sprint("at most ", limit), stats.Median(ratios) <= limit)
	}
	r.targets = append(r.targets,
		row(name+", embedded", embedded, figures.Seconds, "none"),
		row(name+" on the cluster", clustered, figures.Seconds, "none"),
		row(name+", times as long on the cluster", ratios, func(ratio float64) string { return fmt.Sprintf("%.2f", ratio) }, target))
}
