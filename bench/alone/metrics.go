package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func metricsCost() {
	const pairs = 15
	n := cmp.Or(*events, 60_000_000)
	plain := func() time.Duration { return runStreaming("unwatched", 100_000, n, false).elapsed }
	plain()
	var ratios, rates []float64
	fetches := 0
	for pair := range pairs {
		// Each goes first in turn, so that a drift in the machine's speed favours neither.
		var without time.Duration
		if pair%2 == 0 {
			without = plain()
		}
		with, fetched := runWatched(n)
		if pair%2 == 1 {
			without = plain()
		}
		ratios, rates, fetches = append(ratios, without.Seconds()/with.Seconds()), append(rates, float64(n)/1e6/without.Seconds()), fetches+fetched
	}
	slices.Sort(ratios)
	slices.Sort(rates)
	fmt.Printf("watched, with %d requests in %d runs: %.3f of the plain job's %.1f million events/s (quartiles %.3f-%.3f, all %.3f-%.3f); metrics cost %.1f%% (target: 2%%)\n",
		fetches, pairs, ratios[pairs/2], rates[pairs/2], ratios[pairs/4], ratios[pairs-1-pairs/4], ratios[0], ratios[pairs-1], 100*(1-ratios[pairs/2]))
}

// runWatched runs the job with a dashboard, and asks it what Prometheus and an open page would.
func runWatched(n int64) (elapsed time.Duration, fetched int) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(port.Close())
	address, token := port.Addr().String(), rand.Text()
	ctx, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		elapsed = runStreaming("watched", 100_000, n, false, "SLUICE_UI="+address, "SLUICE_TOKEN="+token).elapsed
	}()
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
			for _, path := range []string{"/metrics", "/v1/jobs/embedded"} {
				if fetch("http://"+address+path, token) {
					fetched++
				}
			}
		case <-ctx.Done():
			if fetched == 0 {
				must(fmt.Errorf("the job answered no request in %v: give it more -events", elapsed))
			}
			return elapsed, fetched
		}
	}
}

// fetch reports whether there was an answer, which there is not as the job starts and ends.
func fetch(url, token string) bool {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		must(fmt.Errorf("%s: %s", url, answer.Status))
	}
	_, err = io.Copy(io.Discard, answer.Body)
	return err == nil
}

// meteredJob is a map and a keyed count. If it is watched, the map has a metric of each kind.
func meteredJob(watched bool) func(*dataflow.Env) error {
	return func(env *dataflow.Env) error {
		numbers := values.Generate(env, *events, func(i int64) int64 { return i })
		values.Discard(count(op.MapBatchesWith(numbers, func(s *dataflow.Subtask) (func([]int64, func(event)) error, error) {
			note := func([]int64) {}
			if watched {
				seen, latest, sizes := s.Counter("seen"), s.Gauge("latest"), s.Histogram("batch size", 1, 10, 100, 1000)
				note = func(batch []int64) {
					seen.Add(int64(len(batch)))
					latest.Set(float64(batch[0]))
					sizes.Observe(float64(len(batch)))
				}
			}
			return func(batch []int64, emit func(event)) error {
				note(batch)
				for _, i := range batch {
					emit(eventAt(i))
				}
				return nil
			}, nil
		})))
		return nil
	}
}
