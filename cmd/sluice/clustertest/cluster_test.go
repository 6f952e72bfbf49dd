package clustertest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/api"
)

const token = "the-token-of-these-tests"

// cluster is a JobManager and its TaskManagers, each named as its host is. Its commands go to it.
type cluster struct {
	site
	// alone runs commands embedded.
	alone site
	// folder is the JobManager's --dir.
	folder, address, flags string
	jobManager             *process
	taskManagers           map[string]*process
}

var clusters atomic.Int32

// ownHost is a loopback address for one cluster, so that nothing takes a dead JobManager's port.
func ownHost() string { return fmt.Sprintf("127.%d.%d.1", 20+os.Getpid()%200, clusters.Add(1)%256) }

// newCluster has so many TaskManagers, from a on, with so many slots each.
func newCluster(s site, taskManagers, slots int, jobManagerFlags string) *cluster {
	s.Helper()
	c := listenAt(s, "jm", ownHost()+":0", jobManagerFlags)
	for i := range taskManagers {
		c.addTaskManager(c.alone, string(rune('a'+i)), "--slots "+strconv.Itoa(slots))
		c.awaitMembers(i + 1) // the order of joining decides among equally free ones
	}
	return c
}

func listenAt(s site, folder, address, flags string) *cluster {
	s.Helper()
	c := &cluster{alone: s.with("SLUICE_TOKEN=" + token), folder: folder, address: address, flags: flags, taskManagers: map[string]*process{}}
	c.site = c.alone
	c.startJobManager()
	c.site = c.with("SLUICE_JOBMANAGER=" + c.address)
	return c
}

// startJobManager first waits for one that has been killed to let go of its folder and port.
func (c *cluster) startJobManager() {
	c.Helper()
	if c.jobManager != nil {
		c.await("the last JobManager's end", c.jobManager.hasEnded)
	}
	addressFile := c.folder + "/address"
	c.check(os.RemoveAll(c.path(addressFile)))
	c.jobManager = c.alone.start("sluice jobmanager --dir " + c.folder + " --listen " + c.address + " " + c.flags)
	c.await("the JobManager", func() bool { return c.glob(addressFile) != nil || c.jobManager.hasEnded() })
	c.address = strings.TrimSpace(c.read(c.path(addressFile)))
}

func (c *cluster) addTaskManager(on site, name, flags string) {
	c.Helper()
	line := fmt.Sprintf("sluice taskmanager --jobmanager %s --dir tm-%s --name %[2]s --host %[2]s --memory 1GiB %s", c.address, name, flags)
	c.taskManagers[name] = on.with("USERJOB_NODE=" + name).start(line)
}

func decode[T any](s site, line string) (value T) {
	s.Helper()
	s.check(json.Unmarshal([]byte(s.run(line)), &value))
	return value
}

func (c *cluster) overview() api.Overview {
	c.Helper()
	return decode[api.Overview](c.site, "sluice status --json")
}

func (c *cluster) awaitMembers(count int) {
	c.Helper()
	c.await(fmt.Sprint(count, " TaskManagers"), func() bool { return c.overview().TaskManagers == count })
}

func (c *cluster) job(name string) api.Job {
	c.Helper()
	return decode[api.Job](c.site, "sluice status --json "+name)
}

func (c *cluster) awaitJob(name, what string, holds func(api.Job) bool) (job api.Job) {
	c.Helper()
	c.await(what, func() bool {
		if job = c.job(name); job.Status.Ended() && !holds(job) {
			c.Fatalf("the job is %s, and was to have %s: %s", job.Status, what, job.Error)
		}
		return holds(job)
	})
	return job
}

func (c *cluster) awaitSuccess(name string) api.Job {
	c.Helper()
	return c.awaitJob(name, "success", func(job api.Job) bool { return job.Status == api.Finished })
}

// detach submits a job and returns its id.
func (c *cluster) detach(line string) string {
	c.Helper()
	return strings.TrimSpace(c.run("sluice run --detach " + line))
}

// visitor is a job's process that has reached a place.
type visitor struct {
	pid  int
	node string
}

// hold is the flags that have the user's job wait at a place.
func (s site) hold(place string) string {
	s.check(os.MkdirAll(s.path("gate"), 0o700))
	return " --gate gate --hold " + place + " "
}

func (s site) openGate() { s.write("gate/open", "") }

// visitors waits for so many live processes at a place, and returns them in order of node.
func (s site) visitors(place string, count int) (all []visitor) {
	s.Helper()
	s.await(fmt.Sprintf("%d processes at %s", count, place), func() bool {
		all = nil
		for _, path := range s.glob("gate/" + place + ".*") {
			parts := strings.Split(filepath.Base(path), ".")
			if pid, _ := strconv.Atoi(parts[1]); !isGone(pid) {
				all = append(all, visitor{pid, parts[2]})
			}
		}
		return len(all) >= count
	})
	slices.SortFunc(all, func(a, b visitor) int { return strings.Compare(a.node, b.node) })
	return all
}

// rows are those of a folder's part files, without their headers.
func (s site) rows(folder string) (all []string) {
	for _, part := range s.glob(folder + "/part-*") {
		all = append(all, strings.Fields(s.read(part))[1:]...)
	}
	return all
}

const ledgerRows, accounts = 6000, 100

// expectLedger checks that the folders have each number once, and that each was counted once.
func (s site) expectLedger(folders ...string) {
	s.Helper()
	numbers, places, rows := map[int]bool{}, map[[2]int]bool{}, 0
	for _, folder := range folders {
		for _, row := range s.rows(folder) {
			var number, nth int
			_, err := fmt.Sscanf(row, "%d,%d", &number, &nth)
			if s.check(err); number < 0 || number >= ledgerRows || nth < 1 || nth > ledgerRows/accounts {
				s.Fatalf("%s has the row %s", folder, row)
			}
			numbers[number], places[[2]int{number % accounts, nth}], rows = true, true, rows+1
		}
	}
	if rows != ledgerRows || len(numbers) != ledgerRows || len(places) != ledgerRows {
		s.Fatalf("%d rows have %d numbers and %d counts, want %d of each", rows, len(numbers), len(places), ledgerRows)
	}
	if last := folders[len(folders)-1]; s.glob(last+"/_SUCCESS") == nil {
		s.Fatalf("%s is not marked complete", last)
	}
}
