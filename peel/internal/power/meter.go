// Package power samples the watts that a run's nodes draw, and works out their energy.
package power

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// Node is a machine of a run. Nodes with one name are one machine.
type Node interface {
	Name() string
	// Read returns the contents, by path, of the readable files that match some glob patterns.
	Read(ctx context.Context, patterns ...string) (map[string]string, error)
}

// A source gives the watts of all the nodes together, or an error: never a part of the sum.
type source interface {
	watts(ctx context.Context) (float64, error)
	close()
}

// Meter measures the nodes of one run. It makes one recording at a time.
type Meter struct {
	name     string
	config   Config
	source   source
	redactor *strings.Replacer
	// statedIdle is a model's idle power.
	statedIdle float64
}

// Open prepares a meter for some nodes, and logs in if it can. One that is down gives gaps later.
// Commands and relative paths start from folder.
func Open(ctx context.Context, name string, config Config, nodes []Node, folder string) (*Meter, error) {
	byName := map[string]Node{}
	for _, node := range nodes {
		byName[node.Name()] = node
	}
	m := &Meter{name: name, config: config, redactor: config.redactor()}
	if err := m.open(ctx, byName, folder); err != nil {
		return nil, fmt.Errorf("the meter %s: %w", name, err)
	}
	return m, nil
}

func (m *Meter) open(ctx context.Context, nodes map[string]Node, folder string) error {
	c, hosts := m.config, slices.Sorted(maps.Keys(nodes))
	if len(hosts) == 0 {
		return errors.New("there are no nodes to measure")
	}
	if err := c.Check(hosts); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout())
	defer cancel()
	switch c.Kind {
	case "snmp":
		m.source = connectPDU(ctx, snmpDialer(c, c.outletsOf(hosts)))
	case "console":
		dial, err := consoleDialer(c, c.outletsOf(hosts), folder)
		if err != nil {
			return err
		}
		m.source = connectPDU(ctx, dial)
	case "rapl":
		m.source = newRAPL(c, nodes)
	case "command":
		m.source = command{args: c.Command, folder: folder, hosts: hosts}
	case "model":
		m.source = newModel(c, nodes)
		for _, host := range hosts {
			m.statedIdle += c.ratingOf(host).IdleWatts
		}
	}
	return nil
}

// Record samples in the background until stop is called or ctx ends. The interval must be positive.
// stop takes a last sample, and so may wait for as long as the meter's timeout.
func (m *Meter) Record(ctx context.Context, interval time.Duration) (stop func() []results.Watts) {
	start, stopping, done := time.Now(), make(chan struct{}), make(chan []results.Watts, 1)
	go func() { done <- m.record(ctx, start, interval, stopping) }()
	return sync.OnceValue(func() []results.Watts {
		close(stopping)
		return <-done
	})
}

func (m *Meter) record(ctx context.Context, start time.Time, interval time.Duration, stopping <-chan struct{}) []results.Watts {
	if counters, ok := m.source.(cumulative); ok {
		counters.restart()
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	samples := []results.Watts{}
	for {
		watts, err := m.sample(ctx)
		at := time.Since(start).Seconds()
		switch {
		case ctx.Err() != nil:
			return samples
		case err == nil:
			samples = append(samples, results.Watts{At: at, Watts: &watts})
		case len(samples) > 0 || !errors.Is(err, errBaseline):
			samples = append(samples, results.Watts{At: at, Error: m.redactor.Replace(err.Error())})
		}
		select {
		case <-stopping:
			return samples
		default:
		}
		select {
		case <-ctx.Done():
			return samples
		case <-stopping:
		case <-ticker.C:
		}
	}
}

func (m *Meter) sample(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, m.config.timeout())
	defer cancel()
	watts, err := m.source.watts(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return 0, fmt.Errorf("no reading within %v: %w", m.config.timeout(), err)
	case err == nil && (watts <= 0 || math.IsNaN(watts) || math.IsInf(watts, 0)):
		return 0, fmt.Errorf("the meter gives %v W, which no running machine draws", watts)
	}
	return watts, err
}

// Close logs out. Any recording must have been stopped.
func (m *Meter) Close() { m.source.close() }
