package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/figures"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/stats"
	"github.com/sluice-engine/sluice/internal/timings"
)

const (
	// pace is the unit of the times of tracking's steps.
	pace                        = 5 * time.Millisecond
	simulatedFrames, realFrames = 400, 60
)

var (
	cameraCounts = []int{1, 3}
	unequalNodes = []struct {
		name     string
		slots    int
		slowdown float64
	}{{"cloud", 4, 1}, {"fog", 2, 1.5}, {"edge-1", 2, 3}, {"edge-2", 1, 4}}
)

func tracking(cameras, frames int) []string {
	return []string{"tracking", "--cameras", strconv.Itoa(cameras), "--frames", strconv.Itoa(frames), "--pace", pace.String()}
}

// modelledProfile has the times that tracking waits for, a tenth more for each other task on a node, and links of 100 Mbit/s.
func modelledProfile(cameras int) *timings.Profile {
	costs := map[string]float64{"deduplicate": 2, "snapshot": 1, "publish": 2}
	for camera := range cameras {
		costs[fmt.Sprint("detect ", camera+1)], costs[fmt.Sprint("track ", camera+1)] = 6, 3
	}
	p := &timings.Profile{Version: timings.Version, Job: "tracking", Operators: map[string]timings.Operator{}}
	for i, n := range unequalNodes {
		seconds := map[string]float64{}
		for step, cost := range costs {
			seconds[step], p.Operators[step] = cost*n.slowdown*pace.Seconds(), timings.Operator{Bytes: 10_000}
		}
		p.Nodes = append(p.Nodes, timings.Node{Name: n.name, Slots: n.slots, Interference: 0.1, Seconds: seconds})
		for _, other := range unequalNodes[:i] {
			p.Links = append(p.Links, timings.Link{From: n.name, To: other.name, BytesPerSecond: 100e6 / 8})
		}
	}
	return p
}

func (s *site) predict(ctx context.Context, profile string, policy control.Policy, job []string) (*timings.Prediction, error) {
	printed, err := s.command(ctx, append([]string{"plan", "--json", "--profile", profile, "--scheduler", string(policy)}, job...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("sluice plan: %w", err)
	}
	var plan struct{ Prediction timings.Prediction }
	return &plan.Prediction, json.Unmarshal(printed, &plan)
}

func seconds(s float64) string { return figures.Seconds(time.Duration(s * float64(time.Second))) }

func besideFIFO(own, fifo float64) string { return fmt.Sprintf("%+.1f%%", 100*(own/fifo-1)) }

func simulatePolicies(ctx context.Context, r *report) error {
	return withSite(ctx, 0, func(s *site) error {
		var rows [][]string
		for _, cameras := range cameraCounts {
			profile, fifo := filepath.Join(s.dir, "profile.json"), 0.0
			if err := modelledProfile(cameras).Save(ctx, profile); err != nil {
				return err
			}
			for _, policy := range control.Policies {
				p, err := s.predict(ctx, profile, policy, tracking(cameras, simulatedFrames))
				if err != nil {
					return err
				} else if policy == control.FIFO {
					fifo = p.Seconds
				}
				rows = append(rows, []string{strconv.Itoa(cameras), string(policy), seconds(p.Seconds), besideFIFO(p.Seconds, fifo), seconds(p.Bound)})
			}
		}
		r.further += figures.Table(rows, "Cameras", "Policy", fmt.Sprint("Simulated, ", simulatedFrames, " frames"), "Beside fifo", "Bound")
		return nil
	})
}

func runPolicies(ctx context.Context, r *report) error {
	return withSite(ctx, 0, func(s *site) error {
		for _, n := range unequalNodes {
			if err := s.addTaskManager(ctx, n.name, nil, "--slots", strconv.Itoa(n.slots), "--label", fmt.Sprint("slowdown=", n.slowdown)); err != nil {
				return err
			}
		}
		var rows [][]string
		for _, cameras := range cameraCounts {
			compared, err := s.comparePolicies(ctx, cameras)
			if err != nil {
				return err
			}
			rows = append(rows, compared...)
		}
		r.further += figures.Table(rows, "Cameras", "Policy", fmt.Sprint("Measured, ", realFrames, " frames"), "Spread", "Beside fifo", "Predicted", "With margins", "Bound")
		return nil
	})
}

// comparePolicies starts every run, and every prediction, from the profile of one run under fifo.
func (s *site) comparePolicies(ctx context.Context, cameras int) (rows [][]string, err error) {
	job, first, own := tracking(cameras, realFrames), filepath.Join(s.dir, fmt.Sprint("first-", cameras)), filepath.Join(s.dir, "own")
	_, want, err := s.track(ctx, first, control.FIFO, job)
	if err != nil {
		return nil, err
	}
	profile, err := os.ReadFile(first)
	if err != nil {
		return nil, err
	}
	times := map[control.Policy][]float64{}
	for _, policy := range slices.Repeat(control.Policies, *runs) {
		if err := os.WriteFile(own, profile, 0o600); err != nil {
			return nil, err
		}
		took, got, err := s.track(ctx, own, policy, job)
		if err != nil {
			return nil, err
		} else if got != want {
			return nil, fmt.Errorf("%s gives other rows than fifo", policy)
		}
		times[policy] = append(times[policy], took.Seconds())
	}
	for _, policy := range control.Policies {
		p, err := s.predict(ctx, first, policy, job)
		if err != nil {
			return nil, err
		}
		median := stats.Median(times[policy])
		rows = append(rows, []string{
			strconv.Itoa(cameras), string(policy), seconds(median), spread(times[policy], seconds), besideFIFO(median, stats.Median(times[control.FIFO])),
			seconds(p.Seconds), seconds(p.WithMargins), figures.Verdict(seconds(p.Bound), slices.Max(times[policy]) < p.Bound),
		})
	}
	return rows, nil
}

func (s *site) track(ctx context.Context, profile string, policy control.Policy, job []string) (time.Duration, string, error) {
	var rows strings.Builder
	took, err := s.sluice(ctx, func(line string) error {
		rows.WriteString(line)
		return nil
	}, append([]string{"run", "--jobmanager", s.address, "--profile", profile, "--scheduler", string(policy)}, job...)...)
	return took, rows.String(), err
}
