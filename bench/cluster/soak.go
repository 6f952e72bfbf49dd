package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/figures"
	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/stats"
)

const ledgerRate = 20_000

var (
	soakTime  = flag.Duration("soak", 20*time.Minute, "how long the soak's input lasts")
	killEvery = flag.Duration("kill-every", 20*time.Second, "the time between the soak's kills")
	shortJobs = flag.Int("short-jobs", 500, "how many jobs follow the soak")
)

// soak kills workers, the coordinator and the second TaskManager. The JobManager and the first live on, so that a leak shows.
func soak(ctx context.Context, r *report) error {
	return withSite(ctx, 0, func(s *site) error {
		for host := range pair {
			if err := s.addHost(ctx, host); err != nil {
				return err
			}
		}
		rows, output := int64(soakTime.Seconds())*ledgerRate, filepath.Join(s.dir, "ledger")
		_, err := s.submitSelf(ctx, nil, append([]string{
			"--detach", "--name", "ledger", "--mode", "streaming", "--max-rate", strconv.Itoa(ledgerRate),
			"--checkpoint-dir", filepath.Join(s.dir, "checkpoints"), "--checkpoint-interval", "1s",
		}, onBoth...), "-job", "ledger", fmt.Sprint("-rows=", rows), "-output", output)
		if err != nil {
			return err
		}
		during, kills, err := s.killUntilDone(ctx)
		if err == nil {
			err = checkLedger(output, rows)
		}
		if err != nil {
			return err
		}
		r.further += fmt.Sprintf("The %d rows are exact, after these kills: %v.\n\n", rows, kills) + quarters(during)
		between, err := s.runShortJobs(ctx)
		r.further += fmt.Sprintf("Between %d short jobs:\n\n", *shortJobs) + quarters(between)
		return err
	})
}

func (s *site) killUntilDone(ctx context.Context) (samples []footprint, kills map[string]int, err error) {
	random, kills := rand.New(rand.NewPCG(1, 0)), map[string]int{}
	for {
		time.Sleep(*killEvery)
		job, err := s.rest.Job(ctx, "ledger")
		if err != nil || job.Status == api.Finished {
			return samples, kills, err
		} else if job.Status.Ended() {
			return nil, nil, errors.New(job.Error)
		}
		sample, err := s.footprint(ctx)
		cluster, other := s.rest.Overview(ctx)
		if err := errors.Join(err, other); err != nil {
			return nil, nil, err
		}
		samples = append(samples, sample)
		victim := []string{"worker", "worker", "coordinator", "TaskManager"}[random.IntN(4)]
		parent := s.added[random.IntN(pair)].Process.Pid
		if kills[victim]++; victim == "coordinator" {
			parent = cluster.PID
		}
		if victim == "TaskManager" {
			err = s.replaceLastHost(ctx)
		} else if children := childrenOf(parent); len(children) > 0 {
			err = syscall.Kill(children[0], syscall.SIGKILL)
		} else {
			kills[victim]--
		}
		if err != nil {
			return nil, nil, err
		}
	}
}

func (s *site) replaceLastHost(ctx context.Context) error {
	last := len(s.added) - 1
	if err := s.added[last].Process.Kill(); err != nil {
		return err
	}
	_, s.added = s.added[last].Wait(), s.added[:last]
	return s.addHost(ctx, last)
}

func (s *site) runShortJobs(ctx context.Context) (samples []footprint, err error) {
	for job := 0; job < *shortJobs && err == nil; job++ {
		if _, err = s.submitSelf(ctx, nil, onBoth, "-job", "numbers"); err == nil && job%10 == 9 {
			time.Sleep(200 * time.Millisecond) // for its processes to end
			var sample footprint
			sample, err = s.footprint(ctx)
			samples = append(samples, sample)
		}
	}
	return samples, err
}

// quarters has the median of each figure in each quarter of the samples.
func quarters(samples []footprint) string {
	if len(samples) < 4 {
		return ""
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(samples[0])) {
		row := []string{name}
		for quarter := range 4 {
			var values []float64
			for _, sample := range samples[quarter*len(samples)/4 : (quarter+1)*len(samples)/4] {
				values = append(values, sample[name])
			}
			row = append(row, fmt.Sprintf("%.4g", stats.Median(values)))
		}
		rows = append(rows, row)
	}
	return figures.Table(rows, "Median", "First quarter", "Second", "Third", "Last")
}
