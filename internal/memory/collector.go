package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	// minGarbage is the least that is allocated between two collections, and
	// minGoal the smallest heap that is worth collecting.
	minGarbage = 12 << 20
	minGoal    = 48 << 20
	// roomySize is the smallest process that is roomy, and roomyGarbage its minGarbage.
	roomySize    = 1 << 30
	roomyGarbage = 32 << 20
	// smallestHeap is the heap that Go scales its first goal from.
	smallestHeap = 4 << 20
	// startPercent is GOGC until the first collection. It is odd so as to be told from a program's own.
	startPercent = 187
	// runtimeSize is what a process needs beside its budget, or the collector would never rest.
	runtimeSize = 16 << 20
	// codeSize is how much of a binary may be resident, which Go's limit does not count. A
	// worker has 34 MiB where the kernel maps files in large pieces.
	codeSize = 36 << 20
	// objectCost is how many scanned bytes it costs to mark one object.
	objectCost = 128
)

// roomy is set in a process that can spare some tens of MiB for speed.
var roomy atomic.Bool

var afterStart runtime.Cleanup

// The connectors' libraries allocate 4 MiB as a program starts, and collecting that would be a quarter of a short
// job's time. So the first collection comes later, and after it Go's setting is back unless another has been made.
func init() {
	if os.Getenv("GOGC") == "" {
		afterStart = runtime.AddCleanup(new(*byte), endStart, debug.SetGCPercent(startPercent))
	}
}

func endStart(usual int) {
	if chosen := debug.SetGCPercent(usual); chosen != startPercent {
		debug.SetGCPercent(chosen)
	}
}

// Govern sets up the garbage collector of a process that runs one job within so
// many bytes. GOMEMLIMIT and GOGC, if set, are left to rule.
//
// A collection costs what it has to scan, and a job's tables and cached numbers
// hold few pointers. So garbage may grow in proportion to the scanned part of the
// heap, where Go's default would let it grow as large as all of it.
func Govern(process int64) {
	SetLimit(process)
	if os.Getenv("GOGC") == "" {
		afterStart.Stop()
		pace([]metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/objects:objects"}})
	}
}

// shedOnce is for a process that has no room for the libraries that its start has touched.
var shedOnce = sync.OnceValue(ShedCode)

// SetLimit changes the size that Govern was given.
func SetLimit(process int64) {
	if roomy.Store(process >= roomySize); process/8 < 2*codeSize {
		shedOnce()
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(process-max(process/8, codeSize), process/2+runtimeSize))
	}
}

// pace sets the next collection's goal, and runs again after that collection.
func pace(samples []metrics.Sample) {
	metrics.Read(samples)
	live, scanned := max(samples[0].Value.Uint64(), smallestHeap), samples[1].Value.Uint64()+objectCost*samples[2].Value.Uint64()
	goal := max(minGoal, live+max(minGarbage, live/16, min(2*scanned, live)))
	if roomy.Load() {
		goal = max(goal, live+roomyGarbage)
	}
	debug.SetGCPercent(int(100 * (goal - live) / live))
	runtime.AddCleanup(new(*byte), pace, samples)
}
