package scheduler

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/graph/graphtest"
)

const largeHosts, largeRacks = 1250, 50

// BenchmarkTenThousandSlots runs 100,000 tasks, from submission to the end, on
// 1,250 hosts of 8 slots in 50 racks. Half the tasks read splits that lie on three
// hosts each, and half read a shuffle of those. ns/op includes playing the cluster,
// and scheduler-s/op does not.
func BenchmarkTenThousandSlots(b *testing.B) {
	const hosts, tasks = largeHosts, 100_000
	for _, shape := range []struct {
		name string
		// dataHosts is how many of the hosts have splits, late how many join in the
		// job's first seconds, and lost how many leave at once later.
		jobs, dataHosts, late, lost int
	}{
		{"spread data", 1, hosts, 0, 0},
		{"data on ten hosts", 1, 10, 0, 0},
		{"ten jobs", 10, hosts, 0, 0},
		{"most hosts join late", 1, hosts, 1000, 0},
		{"25 hosts are lost", 1, hosts, 0, 25},
	} {
		b.Run(shape.name, func(b *testing.B) {
			chance, width := rand.New(rand.NewPCG(1, 2)), tasks/2/shape.jobs
			names, splits := hostsInRacks(), make([]control.Split, width)
			for i := range splits {
				for range 3 {
					splits[i].Hosts = append(splits[i].Hosts, fmt.Sprint("host", chance.IntN(shape.dataHosts)))
				}
			}
			settings := Settings{Retries: 3, Speculation: 1.5, Waits: everyLevel(time.Second)}
			var stepping time.Duration
			for b.Loop() {
				c := newTimeline(b, 8, names[shape.late:]...)
				for i, name := range names[:shape.late] {
					c.in(time.Duration(i+1)*2*time.Millisecond, func() { c.join(8, name) })
				}
				for range shape.jobs {
					c.submit(settings, splits, func(b *graphtest.Builder) { b.Sink(b.Keyed("sum", width, b.Source(width, 0))) }).behave = func(l *launch) {
						l.takes, l.stores = 5*time.Second+time.Duration(chance.Int64N(int64(5*time.Second))), heavyBytes
					}
				}
				for _, name := range names[:shape.lost] {
					c.in(20*time.Second, func() { c.cutOff(name) })
				}
				c.runToEnd()
				stepping += c.stepping
				for _, j := range c.timed {
					if len(j.committed) != width {
						b.Fatalf("%d of %d subtasks are committed", len(j.committed), width)
					}
				}
			}
			b.ReportMetric(stepping.Seconds()/float64(b.N), "scheduler-s/op")
		})
	}
}

// BenchmarkTenThousandSlotsCancelled starts a job that fills 10,000 slots, and cancels it.
func BenchmarkTenThousandSlotsCancelled(b *testing.B) {
	for name, traits := range map[string]graph.Traits{"batch": 0, "streaming": graph.Unbounded} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c := newTimeline(b, 8, hostsInRacks()...)
				j := c.submit(Settings{CancelTimeout: time.Minute}, nil, func(b *graphtest.Builder) {
					last := b.Source(8*largeHosts, traits)
					for range 9 {
						last = b.Keyed("sum", 8*largeHosts, last)
					}
					b.Sink(last)
				})
				c.runTo(0)
				if c.cancel(j); j.outcome == nil {
					b.Fatal("it has not ended")
				}
			}
		})
	}
}

func hostsInRacks() (names []string) {
	for i := range largeHosts {
		names = append(names, fmt.Sprintf("rack%d/host%d", i%largeRacks, i))
	}
	return names
}

func everyLevel(wait time.Duration) control.Waits {
	return control.Waits{control.ProcessLocal: wait, control.NodeLocal: wait, control.RackLocal: wait}
}
