package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
	"github.com/sluice-engine/sluice/bench/internal/figures"
	"github.com/sluice-engine/sluice/internal/stats"
)

// pair is how many TaskManagers a cluster has, and a job's parallelism on it.
const pair = 2

var onBoth = []string{"-p", strconv.Itoa(pair)}

func timeToReady(ctx context.Context, r *report) error {
	times, err := repeat(func() (took time.Duration, err error) {
		err = withSite(ctx, pair, func(s *site) error {
			took = s.readyIn
			cluster, err := s.rest.Overview(ctx)
			if err == nil && cluster.SlotsAvailable != pair {
				err = fmt.Errorf("the cluster was called ready with %d slots", cluster.SlotsAvailable)
			}
			return err
		})
		return took, err
	})
	r.addTimes("`sluice cluster start` to ready", times, time.Second)
	return err
}

func timeToFirstRecord(ctx context.Context, r *report) error {
	return withSite(ctx, pair, func(s *site) error {
		once := func() (first time.Duration, err error) {
			began := time.Now()
			_, err = s.submitSelf(ctx, func(string) error {
				if first == 0 {
					first = time.Since(began)
				}
				return nil
			}, onBoth, "-job", "numbers")
			if err == nil && first == 0 {
				err = errors.New("no worker reported a record")
			}
			return first, err
		}
		if _, err := once(); err != nil { // which fills the caches
			return err
		}
		times, err := repeat(once)
		r.addTimes("A cached binary, from submission to its first record", times, 300*time.Millisecond)
		return err
	})
}

func timeToRecover(ctx context.Context, r *report) error {
	return withSite(ctx, pair, func(s *site) error {
		times, err := repeat(func() (time.Duration, error) {
			return s.disturb(ctx, filepath.Join(s.dir, rand.Text()), func(worker int) error { return syscall.Kill(worker, syscall.SIGKILL) })
		})
		r.addTimes("From SIGKILL of a worker until its successor has a record", times, 2*time.Second)
		return err
	})
}

// disturb causes a fault after a streaming job's first checkpoint, and returns the time until a new worker has a record.
func (s *site) disturb(ctx context.Context, checkpoints string, fault func(worker int) error) (gap time.Duration, err error) {
	var killed time.Time
	workers := 0
	_, err = s.submitSelf(ctx, func(line string) error {
		process, err := strconv.Atoi(line)
		if err != nil || process <= 1 {
			return fmt.Errorf("%q is no worker's process", line)
		}
		switch workers++; workers {
		case pair:
			if err := s.awaitCheckpoint(ctx, "victim"); err != nil {
				return err
			}
			killed = time.Now()
			return fault(process)
		case pair + 1:
			gap = time.Since(killed)
		}
		return nil
	}, append([]string{"--name", "victim", "--mode", "streaming", "--max-rate", strconv.Itoa(numbers / 2), "--checkpoint-dir", checkpoints, "--checkpoint-interval", "500ms"}, onBoth...), "-job", "numbers")
	if err == nil && gap == 0 {
		err = errors.New("the job ended with no new worker")
	}
	return gap, err
}

func (s *site) awaitCheckpoint(ctx context.Context, name string) error {
	for {
		switch job, err := s.rest.Await(ctx, name, 20*time.Millisecond); {
		case err != nil:
			return err
		case job.Status.Ended():
			return errors.New("the job ended before a worker could be killed")
		case job.Checkpoints > 0:
			return nil
		}
	}
}

func idleMemory(ctx context.Context, r *report) error {
	const target = 40e6
	sizes, err := repeat(func() (resident float64, err error) {
		err = withSite(ctx, pair, func(s *site) error {
			if _, err := s.submitSelf(ctx, nil, onBoth, "-job", "numbers"); err != nil {
				return err
			}
			time.Sleep(time.Second)
			resident, err = s.largestTaskManager(ctx)
			return err
		})
		return resident, err
	})
	megabytes := func(bytes float64) string { return fmt.Sprintf("%.1f MB", bytes/1e6) }
	r.targets = append(r.targets, row("An idle TaskManager's resident memory, after a job", sizes, megabytes, figures.Verdict("under "+megabytes(target), stats.Median(sizes) < target)))
	return err
}

// largestTaskManager returns its resident bytes.
func (s *site) largestTaskManager(ctx context.Context) (resident float64, err error) {
	taskManagers, err := s.rest.TaskManagers(ctx)
	for _, m := range taskManagers {
		text, err := checkout.Output(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(m.PID))
		if err != nil {
			return 0, err
		}
		kibibytes, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return 0, err
		}
		resident = max(resident, kibibytes*1024)
	}
	return resident, err
}
