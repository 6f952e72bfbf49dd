package peel

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/pagecache"
	"github.com/sluice-engine/sluice/peel/internal/machine"
	"github.com/sluice-engine/sluice/peel/internal/power"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

// measure executes the command, as often as fills the metered window, while it samples the nodes and the meters.
func (e *execution) measure(ctx context.Context) error {
	machines, err := e.describeNodes(ctx)
	if err != nil {
		return err
	}
	meters, err := e.openMeters(ctx, machines)
	for _, m := range meters {
		defer m.Close()
	}
	if err != nil {
		return err
	}
	for name, d := range e.Data {
		if d.On == "" {
			err = cmp.Or(err, pagecache.Fill(e.values["data."+name]))
		}
	}
	if err != nil {
		return err
	}
	machine.Shrink()
	var usages []func() []results.Usage
	var recordings []func() []results.Watts
	for _, m := range machines {
		usages = append(usages, m.Watch(ctx, e.suite.Interval))
	}
	for _, m := range meters {
		recordings = append(recordings, m.Record(ctx, e.suite.Interval))
	}
	var all effort
	began := time.Now()
	for more := true; more; more = err == nil && len(meters) > 0 && time.Since(began) < e.suite.Window {
		err = e.execute(ctx, &all)
		e.run.Executions++
	}
	n := float64(e.run.Executions)
	e.run.Window, e.run.Seconds, e.run.OwnSeconds = time.Since(began).Seconds(), all.whole.Seconds()/n, all.own.Seconds()/float64(max(1, all.reported))
	if e.Runner == nil || !e.Runner.HasProcesses() {
		e.run.CPUSeconds, e.run.PeakMemory = all.cpu.Seconds()/n, float64(all.memory)
	}
	for i, stop := range recordings {
		e.run.Power = append(e.run.Power, meters[i].Summarize(stop(), meters[i].idle, e.run.Window, e.run.Executions, e.Records))
	}
	for i, stop := range usages {
		e.run.Nodes[i].Usage = stop()
	}
	return err
}

func (e *execution) describeNodes(ctx context.Context) (machines []*machine.Machine, err error) {
	for _, host := range e.Hosts() {
		m, err := e.fleet.Get(host)
		if err != nil {
			return nil, err
		}
		facts, err := m.Facts(ctx)
		if err != nil {
			return nil, err
		}
		node := facts.Node
		if e.Runner == nil {
			node.Slots = max(1, e.run.Workers) * e.run.Slots
		}
		for i := 0; e.Runner != nil && i < len(e.Runner.Hosts); i++ {
			if e.Runner.Hosts[i].Name() == host.Name() {
				node.Slots += e.run.Slots
			}
		}
		machines, e.run.Nodes = append(machines, m), append(e.run.Nodes, node)
	}
	return machines, nil
}

type meter struct {
	*power.Meter
	idle []results.Watts
}

// openMeters records the nodes at rest, the first time that it meets them. A warm-up has no meters.
func (e *execution) openMeters(ctx context.Context, machines []*machine.Machine) (meters []meter, err error) {
	if e.warmUp {
		return nil, nil
	}
	var nodes []power.Node
	var where []string
	for _, m := range machines {
		nodes, where = append(nodes, m), append(where, m.Name())
	}
	resting, names := map[string]func() []results.Watts{}, slices.Sorted(maps.Keys(e.bundle.Meters))
	for _, name := range names {
		opened, err := power.Open(ctx, name, e.bundle.Meters[name], nodes, e.bundle.Folder)
		if err != nil {
			return meters, err
		}
		meters = append(meters, meter{Meter: opened})
	}
	keyOf := func(name string) string { return fmt.Sprint(name, where) }
	for i, name := range names {
		// A model's idle power is stated.
		if _, known := e.idle[keyOf(name)]; !known && e.suite.Idle > 0 && e.bundle.Meters[name].Kind != "model" {
			resting[name] = meters[i].Record(ctx, e.suite.Interval)
		}
	}
	if len(resting) > 0 {
		select {
		case <-time.After(e.suite.Idle):
		case <-ctx.Done():
		}
	}
	for i, name := range names {
		if stop := resting[name]; stop != nil {
			e.idle[keyOf(name)] = stop()
		}
		meters[i].idle = e.idle[keyOf(name)]
	}
	return meters, nil
}
