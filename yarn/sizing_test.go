package yarn

import (
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
)

var largest = yarnrpc.Resource{MemoryMB: 8192, Cores: 4}

func TestWhatAContainerMayUseFitsBothOfYARNsChecks(t *testing.T) {
	for _, site := range []hadoop.Site{{}, {virtualCheck: "false"}, {virtualRatio: "5"}} {
		l, _ := limitOf(site)
		for slots := 1; slots <= 4; slots++ {
			for asked := int64(256 << 20); asked <= 8<<30; asked *= 2 {
				config := Config{Slots: slots, Cores: 1, Memory: asked}
				master, container, err := config.size(l, largest)
				size := container.MemoryMB << 20
				used := l.workerMemory(size, slots) + resident
				if err != nil || size < asked || used >= size || used < asked*85/100 || float64(used+int64(1+slots)*reserved) > float64(l)*float64(size) {
					t.Errorf("%v: %d slots in %d MiB get %d and use %d: %v", site, slots, asked>>20, size>>20, used>>20, err)
				} else if site[virtualCheck] != "" && size != asked || l.jobs(master.MemoryMB<<20) < defaultJobs {
					t.Errorf("%v: %d MiB became %d, and the master has %d", site, asked>>20, size>>20, master.MemoryMB)
				}
			}
		}
	}
}

func TestWhatCannotBeGrantedIsRefusedWithBothSizes(t *testing.T) {
	for want, config := range map[string]Config{
		"--memory is 9.0GiB, and the cluster's largest container has 8.0GiB": {Slots: 1, Memory: 9 << 30},
		"--jobmanager-memory is 9.0GiB":                                      {Slots: 1, JobManagerMemory: 9 << 30},
		"5 virtual cores, and the cluster's largest container has 4":         {Slots: 5, Cores: 5},
		"leaves each of 4 slots less than 16MiB":                             {Slots: 4, Memory: 128 << 20},
		"16 slots do not fit":                                                {Slots: 16},
		"no room for a job":                                                  {Slots: 1, JobManagerMemory: 1 << 30},
	} {
		if _, _, err := config.size(2.1, largest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", config, err, want)
		}
	}
}
