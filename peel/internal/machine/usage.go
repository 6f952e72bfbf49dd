package machine

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

// totals is a machine's counters since it booted.
type totals struct {
	at                            time.Time
	busy, idle                    float64
	memory                        int64
	read, written, received, sent float64
}

// wholeDisk leaves out partitions and mapped devices, whose bytes would count twice.
var wholeDisk = regexp.MustCompile(`^((s|v|xv|h)d[a-z]+|nvme\d+n\d+|mmcblk\d+)$`)

func numbers(fields []string) []float64 {
	all := make([]float64, 16)
	for i := range min(len(fields), len(all)) {
		all[i], _ = strconv.ParseFloat(fields[i], 64) // or it counts as 0
	}
	return all
}

func parseTotals(files map[string]string) (t totals) {
	first, _, _ := strings.Cut(strings.TrimPrefix(files["/proc/stat"], "cpu"), "\n")
	// user, nice, system, idle, waiting for a disk, two kinds of interrupt, and stolen
	cpu := numbers(strings.Fields(first))
	t.busy, t.idle = cpu[0]+cpu[1]+cpu[2]+cpu[5]+cpu[6], cpu[3]+cpu[4]+cpu[7]
	t.memory = kilobytes(files["/proc/meminfo"], "MemTotal") - kilobytes(files["/proc/meminfo"], "MemAvailable")
	for line := range strings.Lines(files["/proc/diskstats"]) {
		if fields := strings.Fields(line); len(fields) > 2 && wholeDisk.MatchString(fields[2]) {
			const sector = 512
			disk := numbers(fields[3:])
			t.read, t.written = t.read+sector*disk[2], t.written+sector*disk[6]
		}
	}
	for line := range strings.Lines(files["/proc/net/dev"]) {
		if name, rest, isDevice := strings.Cut(line, ":"); isDevice && strings.TrimSpace(name) != "lo" {
			device := numbers(strings.Fields(rest))
			t.received, t.sent = t.received+device[0], t.sent+device[8]
		}
	}
	return t
}

func (t totals) since(before totals, began time.Time) results.Usage {
	rate := func(now, then float64) float64 { return max(0, now-then) / max(1e-3, t.at.Sub(before.at).Seconds()) }
	busy := max(0, t.busy-before.busy)
	return results.Usage{
		At: t.at.Sub(began).Seconds(), CPU: busy / max(1, busy+max(0, t.idle-before.idle)), Memory: t.memory,
		DiskRead: rate(t.read, before.read), DiskWritten: rate(t.written, before.written), Received: rate(t.received, before.received), Sent: rate(t.sent, before.sent),
	}
}

// Watch samples the machine's usage, from when it returns until stop. A reading that fails is left out.
func (m *Machine) Watch(ctx context.Context, interval time.Duration) (stop func() []results.Usage) {
	var series []results.Usage
	var before totals
	var began time.Time
	sample := func() {
		if files, err := m.Read(ctx, "/proc/stat", "/proc/meminfo", "/proc/diskstats", "/proc/net/dev"); err == nil {
			now := parseTotals(files)
			if now.at = time.Now(); !before.at.IsZero() {
				series = append(series, now.since(before, began))
			}
			before = now
		}
	}
	sample()
	began = time.Now()
	var watcher sync.WaitGroup
	stopped := make(chan struct{})
	watcher.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				sample()
			case <-stopped:
				sample()
				return
			}
		}
	})
	return func() []results.Usage {
		close(stopped)
		watcher.Wait()
		return series
	}
}
