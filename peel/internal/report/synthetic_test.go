package report

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// timed is a run for each time.
func timed(experiment string, workers, slots int, seconds ...float64) (runs []results.Run) {
	for i, s := range seconds {
		runs = append(runs, results.Run{
			Bundle: "bundle", Suite: "suite", Experiment: experiment, Workload: "work", System: experiment,
			Parameters: map[string]string{"workers": strconv.Itoa(workers), "slots": strconv.Itoa(slots)},
			Workers:    workers, Slots: slots, Repetition: i + 1, Status: results.OK, Executions: 1, Seconds: s, Window: s,
		})
	}
	return runs
}

func changed(runs []results.Run, change func(*results.Run)) []results.Run {
	for i := range runs {
		change(&runs[i])
	}
	return runs
}

// syntheticSuite is made up, with every section of a report and each kind of trouble in it.
func syntheticSuite() (runs []results.Run) {
	random := rand.New(rand.NewPCG(1, 2))
	add := func(workload, system string, workers, slots int, seconds float64, others map[string]string) {
		times := collect([]float64{1.4, 1, 1, 1}, func(factor float64) float64 { return seconds * factor * (1 + 0.04*random.NormFloat64()) })
		runs = append(runs, changed(timed(workload+"-"+system, workers, slots, times...), func(r *results.Run) {
			r.Bundle, r.Suite, r.Workload, r.System, r.Records = "analytics", "full", workload, system, 60_000_000
			r.Repetition, r.WarmUp = max(1, r.Repetition-1), r.Repetition == 1
			r.Started = time.Date(2026, 3, 1, 9, len(runs), 0, 0, time.UTC)
			r.Versions, r.Data = map[string]string{system: "1.2.0"}, map[string]string{"points": strings.Repeat("5e1f09c7", 8)}
			r.Check = "expected/" + workload + ".csv, within 1e-6"
			for name, value := range others {
				r.Parameters[name] = value
			}
			addSyntheticSamples(r, random)
		})...)
	}
	for _, workers := range []int{1, 2, 4} {
		for _, slots := range []int{1, 2, 8} {
			add("kmeans", "sluice", workers, slots, 6+110/float64(workers*min(slots, 4)), nil)
			add("kmeans", "flink", workers, slots, 25+260/float64(workers*min(slots, 4)), nil)
		}
	}
	for _, iterations := range []int{1, 10, 100} {
		add("logreg", "sluice", 2, 2, 12+0.7*float64(iterations), map[string]string{"iterations": strconv.Itoa(iterations)})
	}
	runs[6].Status, runs[6].ExitStatus, runs[6].Error = results.Failed, 1, "java.lang.OutOfMemoryError: Java heap space\n\tat KMeans.main(KMeans.java:88)"
	for i := 21; i < 24; i++ {
		runs[i].Status, runs[i].ExitStatus, runs[i].Error = results.TimedOut, -1, "no end after 10m0s"
	}
	pdu := &runs[9].Power[0]
	for i := 20; i < 31; i++ {
		pdu.Samples[i] = results.Watts{At: pdu.Samples[i].At, Error: "request timed out"}
	}
	pdu.Energy, pdu.Note = nil, "too much of the window is missing"
	return runs
}

func addSyntheticSamples(r *results.Run, random *rand.Rand) {
	const cores, idleEach = 4, 55
	busy := func(at float64) float64 {
		return min(1, float64(r.Slots)/cores) * min(1, at/5) * (0.88 + 0.07*math.Sin(at/2) + 0.04*random.Float64())
	}
	for n := range r.Workers {
		node := results.Node{
			Name: "node" + strconv.Itoa(n+1), Platform: "linux/amd64", CPU: "Example 4000 at 2.4 GHz", Cores: cores, Memory: 16 << 30,
			Governor: "performance", Kernels: "avx2", Linux: "6.8.0", Slots: r.Slots,
		}
		for at := 1.0; at < r.Window; at++ {
			node.Usage = append(node.Usage, results.Usage{
				At: at, CPU: busy(at), Memory: int64(min(at, 6) * float64(4+n) * 1e8),
				DiskRead: 2e8 * math.Exp(-at/3), Received: 3e6 * random.Float64(), Sent: 3e6 * random.Float64(),
			})
		}
		r.Nodes = append(r.Nodes, node)
	}
	for _, p := range []results.Power{{Meter: "rack", Kind: "snmp"}, {Meter: "datasheet", Kind: "model", Estimate: true}} {
		var all []float64
		for at := 1.0; at < r.Window; at++ {
			all = append(all, float64(r.Workers)*(idleEach+90*busy(at)))
			p.Samples = append(p.Samples, results.Watts{At: at, Watts: new(all[len(all)-1])})
		}
		watts, idle := mean(all), float64(r.Workers*idleEach)
		p.Energy = &results.Energy{
			MeanWatts: watts, Joules: watts * r.Seconds, IdleWatts: &idle,
			JoulesAboveIdle: new((watts - idle) * r.Seconds), JoulesPerRecord: new(watts * r.Seconds / float64(r.Records)),
		}
		r.Power = append(r.Power, p)
	}
}
