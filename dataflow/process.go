package dataflow

import (
	"os"
	"runtime"
	"runtime/pprof"

	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/scratch"
	"github.com/sluice-engine/sluice/internal/settings"
)

// spareProcessors is how many of Go's processors a worker has beyond its cores. An embedded
// job has none, since they can cost a keyed stream a quarter of its throughput.
const spareProcessors = 2

// tuneProcess fits the Go runtime to a process that runs tasks. Stop ends its profile.
func tuneProcess(s *settings.Settings, isWorker bool) (stop func(), err error) {
	memory.Govern(heapOf(s.Memory, s))
	if isWorker && os.Getenv("GOMAXPROCS") == "" {
		// A goroutine that waits for fsync can keep its processor from a task for 10 ms, and so can a task from a message that others wait for.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareProcessors)
	}
	scratch.Sweep(s.SpillDir)
	if s.CPUProfile == "" {
		return func() {}, nil
	}
	return startProfile(s.CPUProfile)
}

// heapOf leaves room for the files that Badger maps.
func heapOf(process int64, s *settings.Settings) int64 {
	if s.State == settings.Badger {
		return process - process/5
	}
	return process
}

func startProfile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		file.Close()
	}, pprof.StartCPUProfile(file)
}
