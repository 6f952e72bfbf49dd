package yarn

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/settings"
)

const (
	mebibyte = 1 << 20
	// reserved is the addresses that any Go process maps and never uses, which YARN's check of virtual memory counts.
	reserved = 1400 * mebibyte
	// resident is what a daemon or a coordinator holds.
	resident = 96 * mebibyte
	// defaultMasterMemory is raised until it has room for defaultJobs.
	defaultMasterMemory = 1 << 30
	defaultJobs         = 4

	virtualCheck = "yarn.nodemanager.vmem-check-enabled"
	virtualRatio = "yarn.nodemanager.vmem-pmem-ratio"
)

// limit is how many times its size a container's processes may map between them. It is infinite if YARN does not check.
type limit float64

func limitOf(site hadoop.Site) (limit, error) {
	if strings.EqualFold(site[virtualCheck], "false") {
		return limit(math.Inf(1)), nil
	}
	ratio, err := strconv.ParseFloat(cmp.Or(site[virtualRatio], "2.1"), 64)
	if err != nil || !(ratio >= 1) {
		return 0, fmt.Errorf("%s is %q in Hadoop's configuration, and must be a number from 1 up", virtualRatio, site[virtualRatio])
	}
	return limit(ratio), nil
}

// room is what some processes can use in a container, if that keeps a tenth spare.
func (l limit) room(size int64, processes int) int64 {
	return int64(min(float64(size-size/10), float64(l)*float64(size)-float64(processes)*reserved))
}

// sizeFor is the least size in which they can use all that one of a given size would hold without the check.
func (l limit) sizeFor(size int64, processes int) int64 {
	return max(size, int64(math.Ceil((float64(size-size/10)+float64(processes)*reserved)/float64(l))))
}

// workerMemory is what the slots of a TaskManager share. Each slot may have a worker of its own.
func (l limit) workerMemory(size int64, slots int) int64 { return l.room(size, 1+slots) - resident }

// jobs is how many coordinators fit beside the JobManager.
func (l limit) jobs(size int64) (count int) {
	for l.room(size, count+2) >= int64(count+2)*resident {
		count++
	}
	return count
}

// size works out the containers, and refuses what the cluster cannot grant.
func (c *Config) size(l limit, most yarnrpc.Resource) (master, taskManager yarnrpc.Resource, err error) {
	asked, largest := cmp.Or(c.Memory, min(DefaultMemory, most.MemoryMB*mebibyte)), most.MemoryMB*mebibyte
	for flag, size := range map[string]int64{"--memory": asked, "--jobmanager-memory": c.JobManagerMemory} {
		if size > largest {
			return master, taskManager, fmt.Errorf("%s is %s, and the cluster's largest container has %s (yarn.scheduler.maximum-allocation-mb)", flag, memory.Size(size), memory.Size(largest))
		}
	}
	if c.Cores > int(most.Cores) {
		return master, taskManager, fmt.Errorf("a TaskManager would ask for %d virtual cores, and the cluster's largest container has %d (yarn.scheduler.maximum-allocation-vcores): lower --slots, or give --vcores", c.Cores, most.Cores)
	}
	size := min(wholeMebibytes(l.sizeFor(asked, 1+c.Slots)), largest)
	least := int64(c.Slots) * settings.MinMemory
	switch {
	case asked-asked/10-resident < least:
		return master, taskManager, fmt.Errorf("--memory %s leaves each of %d slots less than %s", memory.Size(asked), c.Slots, memory.Size(settings.MinMemory))
	case l.workerMemory(size, c.Slots) < least:
		return master, taskManager, fmt.Errorf("%d slots do not fit the cluster's largest container, of %s, since YARN counts the %s of addresses that each process reserves: lower --slots, or turn off %s",
			c.Slots, memory.Size(largest), memory.Size(reserved), virtualCheck)
	case size > wholeMebibytes(asked) && c.Memory != 0:
		c.say("containers get %s rather than %s, since YARN counts the addresses that each process reserves (%s)", memory.Size(size), memory.Size(asked), virtualCheck)
	}
	masterSize, jobs := c.JobManagerMemory, defaultJobs
	if c.OneJob {
		jobs = 1
	}
	if masterSize == 0 {
		masterSize = min(max(defaultMasterMemory, wholeMebibytes(l.sizeFor(int64(2+jobs)*resident, 1+jobs))), largest)
	}
	if l.jobs(masterSize) < 1 {
		return master, taskManager, fmt.Errorf("a JobManager's container of %s has no room for a job: --jobmanager-memory must be at least %s", memory.Size(masterSize), memory.Size(wholeMebibytes(l.sizeFor(3*resident, 2))))
	}
	return yarnrpc.Resource{MemoryMB: wholeMebibytes(masterSize) / mebibyte, Cores: 1}, yarnrpc.Resource{MemoryMB: size / mebibyte, Cores: int32(c.Cores)}, nil
}

func wholeMebibytes(size int64) int64 { return (size + mebibyte - 1) / mebibyte * mebibyte }
