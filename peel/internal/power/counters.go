package power

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// A cumulative source gives the mean watts since it was last asked.
type cumulative interface {
	// restart makes the next reading a baseline.
	restart()
}

var errBaseline = errors.New("the counters have no earlier reading to be compared with")

// minSpacing gives counters the time to move: those of /proc/stat step every 10 ms.
const minSpacing = 20 * time.Millisecond

// counters is a source that compares successive readings, of type T, of each node's files.
type counters[T any] struct {
	nodes    map[string]Node
	patterns []string
	parse    func(files map[string]string) (T, error)
	between  func(host string, before, after T, seconds float64) (watts float64, err error)
	// last is dropped in a gap, where a counter may wrap twice or its node restart.
	last map[string]reading[T]
}

type reading[T any] struct {
	value T
	at    time.Time
}

func (c *counters[T]) restart() { c.last = nil }
func (c *counters[T]) close()   {}

func (c *counters[T]) watts(ctx context.Context) (total float64, err error) {
	before := c.last
	for _, reading := range before {
		time.Sleep(time.Until(reading.at.Add(minSpacing)))
	}
	if c.last, err = c.read(ctx); err != nil {
		return 0, err
	}
	if before == nil {
		return 0, errBaseline
	}
	for host, after := range c.last {
		watts, err := c.between(host, before[host].value, after.value, after.at.Sub(before[host].at).Seconds())
		if err != nil {
			return 0, fmt.Errorf("%s: %w", host, err)
		}
		total += watts
	}
	return total, nil
}

func (c *counters[T]) read(ctx context.Context) (map[string]reading[T], error) {
	hosts := slices.Collect(maps.Keys(c.nodes))
	readings := make([]reading[T], len(hosts))
	var group errgroup.Group
	for i, host := range hosts {
		group.Go(func() error {
			files, err := c.nodes[host].Read(ctx, c.patterns...)
			readings[i].at = time.Now()
			if err == nil {
				readings[i].value, err = c.parse(files)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", host, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	byHost := map[string]reading[T]{}
	for i, host := range hosts {
		byHost[host] = readings[i]
	}
	return byHost, nil
}
