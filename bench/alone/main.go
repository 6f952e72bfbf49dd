// Command alone measures what has no peer beside it: the cost of checkpoints and of
// metrics, latency, data far larger than memory, and the cost of a round. Each run
// is a process of its own, which is this program again with -job.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
)

var (
	only      = flag.String("only", "checkpoints,badger,latency,metrics,sort,join,round", "the measurements to take")
	gigabytes = flag.Float64("gigabytes", 4, "the input of sort and join, which are also run on a tenth of it")

	job    = flag.String("job", "", "run this job and nothing else")
	keys   = flag.Int64("keys", 100_000, "a job's number of keys")
	events = flag.Int64("events", 0, "a job's number of events, records or rounds")
)

var (
	jobs = map[string]func(*dataflow.Env) error{
		"count": countJob, "latency": latencyJob, "sort": sortJob, "fill": fillJob, "join": joinJob, "rounds": roundsJob,
		"unwatched": meteredJob(false), "watched": meteredJob(true),
	}
	measurements = map[string]func(){
		"checkpoints": checkpointCost, "badger": largeState, "latency": latency, "sort": largeSort, "join": largeJoin, "round": roundCost,
		"metrics": metricsCost,
	}
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *job != "" {
		dataflow.Main(jobs[*job])
		return
	}
	for name := range strings.SplitSeq(*only, ",") {
		measure := measurements[name]
		if measure == nil {
			log.Fatalf("%q is not one of %s", name, flag.Lookup("only").DefValue)
		}
		measure()
	}
}

type outcome struct {
	elapsed  time.Duration
	resident int64
	output   []byte
}

func run(variables []string, args ...string) outcome {
	self, err := os.Executable()
	must(err)
	command := exec.Command(self, args...)
	command.Env = append(os.Environ(), variables...)
	var summary bytes.Buffer
	command.Stderr = &summary
	began := time.Now()
	output, err := command.Output()
	if log.Print(strings.Join(strings.Fields(summary.String()), " ")); err != nil {
		must(fmt.Errorf("%s: %w", args, err))
	}
	resident := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		resident *= 1024
	}
	return outcome{time.Since(began), resident, output}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
