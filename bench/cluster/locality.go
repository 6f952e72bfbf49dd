package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/figures"
	"github.com/sluice-engine/sluice/internal/stats"
)

var (
	waits   = []time.Duration{0, 30 * time.Millisecond, 100 * time.Millisecond, 300 * time.Millisecond, time.Second, 3 * time.Second}
	layouts = []layout{
		{splits: 64, each: 10 * time.Millisecond}, {splits: 64, each: 10 * time.Millisecond, skewed: true},
		{splits: 16, each: 200 * time.Millisecond}, {splits: 16, each: 200 * time.Millisecond, skewed: true},
	}
)

func sweepLocalityWait(ctx context.Context, r *report) error {
	return withSite(ctx, 0, func(s *site) error {
		for host := range hosts {
			if err := s.addHost(ctx, host); err != nil {
				return err
			}
		}
		if _, _, err := s.readSplits(ctx, layouts[0], time.Second); err != nil { // which fills the caches
			return err
		}
		var rows [][]string
		for _, l := range layouts {
			swept, err := s.sweep(ctx, l)
			if err != nil {
				return err
			}
			rows = append(rows, swept...)
		}
		r.further += figures.Table(rows, "Splits", "`--locality-wait`", "Job time", "Spread", "Splits read NODE_LOCAL") +
			fmt.Sprintf("The splits lie on %d one-slot hosts in two racks. Reading is modelled by a sleep, which is %v times as long\n"+
				"on another host of the rack and %v times in the other rack.\n\n", hosts, inRackCost, offRackCost)
		return nil
	})
}

// sweep tries the waits in turn, round after round, and returns a row for each.
func (s *site) sweep(ctx context.Context, l layout) (rows [][]string, err error) {
	times, shares := make([][]time.Duration, len(waits)), make([][]float64, len(waits))
	for range *runs {
		for i, wait := range waits {
			took, local, err := s.readSplits(ctx, l, wait)
			if err != nil {
				return nil, err
			}
			times[i], shares[i] = append(times[i], took), append(shares[i], float64(local)/float64(l.splits))
		}
	}
	for i, wait := range waits {
		rows = append(rows, []string{
			l.String(), wait.String(), figures.Seconds(stats.Median(times[i])), spread(times[i], figures.Seconds), fmt.Sprintf("%.0f%%", 100*stats.Median(shares[i])),
		})
	}
	return rows, nil
}

// readSplits returns the job's time, and how many splits were read on their own host.
func (s *site) readSplits(ctx context.Context, l layout, wait time.Duration) (took time.Duration, local int, err error) {
	took, err = s.submitSelf(ctx, func(line string) (err error) {
		local, err = strconv.Atoi(line)
		return err
	}, []string{"-p", strconv.Itoa(hosts), "--locality-wait", wait.String(), "--speculation", "0"},
		"-job", "splits", fmt.Sprint("-splits=", l.splits), fmt.Sprint("-each=", l.each), fmt.Sprint("-skewed=", l.skewed))
	return took, local, err
}
