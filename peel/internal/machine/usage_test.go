package machine

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/results"
)

func TestUsageLeavesOutPartitionsAndLoopback(t *testing.T) {
	began := time.Now()
	at := func(n int) totals {
		counted := parseTotals(map[string]string{
			"/proc/stat":      fmt.Sprintf("cpu  %d 0 %d %d 0 0 0 0 0 0\ncpu0 1 1 1 1\n", 2*n, n, n),
			"/proc/meminfo":   "MemTotal:  1000 kB\nMemFree: 1 kB\nMemAvailable:  400 kB\n",
			"/proc/diskstats": fmt.Sprintf(" 8 0 sda 1 0 %[1]d 0 1 0 %[2]d 0\n 8 1 sda1 1 0 %[1]d 0 1 0 %[2]d 0\n", n, 2*n),
			"/proc/net/dev":   fmt.Sprintf("Inter-|\n  lo: %[1]d 0 0 0 0 0 0 0 %[1]d\neth0:%[1]d 0 0 0 0 0 0 0 %[2]d\n", 5*n, 7*n),
		})
		counted.at = began.Add(time.Duration(n) * time.Second)
		return counted
	}
	want := results.Usage{At: 3, CPU: 0.75, Memory: 600 << 10, DiskRead: 512, DiskWritten: 1024, Received: 5, Sent: 7}
	if got := at(3).since(at(1), began); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
