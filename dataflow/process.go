package dataflow

import (
	"os"
	"runtime/pprof"

	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/scratch"
	"github.com/sluice-engine/sluice/internal/settings"
)

// tuneProcess fits the Go runtime to a process that runs tasks. Stop ends its profile.
// It adds no processors beyond the cores, since two more cost a keyed stream a quarter of its throughput.
func tuneProcess(s *settings.Settings) (stop func(), err error) {
	memory.Govern(heapOf(s.Memory, s))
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
