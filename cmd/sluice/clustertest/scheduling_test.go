package clustertest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

func TestAStreamingJobSaysAtOnceWhatItLacksAndThenFails(t *testing.T) {
	c := newCluster(newSite(t), 2, 2, "")
	id := c.detach("-p 8 --mode streaming --slot-timeout 1h userjob --output out")
	c.awaitJob(id, "a reason", func(job api.Job) bool { return job.Waiting == "needs 8 slots, has 4" })
	c.contains(c.run("sluice status "+id), "diagnosis: Slots are missing: the job needs 8 slots, has 4", "holds 0 slots")
	c.refuses(1, "sluice run -p 8 --mode streaming --slot-timeout 100ms userjob", "needs 8 slots, has 4")
	c.addTaskManager(c.alone, "large", "--slots 4")
	c.awaitSuccess(id)
	c.expectLedger("out")
}

func TestBatchJobsShareOneSlotInWaves(t *testing.T) {
	c := newCluster(newSite(t), 1, 1, "")
	ids := []string{c.detach("-p 8 userjob --output 0"), c.detach("-p 8 userjob --kind loop --output 1")}
	for i, id := range ids {
		c.awaitSuccess(id)
		c.expectLedger(fmt.Sprint(i))
	}
}

func TestTwoStreamingJobsNeverEachHoldHalf(t *testing.T) {
	c := newCluster(newSite(t), 2, 2, "")
	first := c.detach("-p 3 --mode streaming userjob --output 1" + c.hold("read"))
	c.visitors("read", 2)
	second := c.detach("-p 3 --mode streaming --slot-timeout 1ms userjob --output 2")
	c.awaitJob(second, "to wait", func(job api.Job) bool { return job.Waiting == "needs 3 slots, has 1" && job.Slots == 0 })
	c.openGate()
	for i, id := range []string{first, second} {
		c.awaitSuccess(id)
		c.expectLedger(fmt.Sprint(i + 1))
	}
}

func TestSlotGroupsSpreadEvenly(t *testing.T) {
	c := newCluster(newSite(t), 3, 4, "")
	id := c.detach("-p 3 --mode streaming userjob --group own --output out" + c.hold("read"))
	c.awaitJob(id, "six slots", func(job api.Job) bool { return job.Slots == 6 })
	for _, m := range decode[struct{ Members []api.TaskManager }](c.site, "sluice status --json").Members {
		if m.FreeSlots != 2 {
			t.Errorf("%s has %d of its 4 slots free", m.ID, m.FreeSlots)
		}
	}
	c.openGate()
	c.awaitSuccess(id)
	c.expectLedger("out")
	// With no parallelism given, the groups divide the free slots.
	client := c.start("sluice run --mode streaming userjob --group own --output fitted")
	if client.expect(0); c.job("userjob").Parallelism != 6 || strings.Contains(client.said(), "warning") {
		t.Errorf("two groups on twelve slots got a parallelism of %d", c.job("userjob").Parallelism)
	}
}

// readers are the nodes that a job's log says have opened a piece.
func (c *cluster) readers(job string) []string {
	nodes := map[string]bool{}
	for _, after := range strings.Split(c.run("sluice logs "+job), "node: ")[1:] {
		nodes[after[:1]] = true
	}
	return slices.Sorted(maps.Keys(nodes))
}

func TestTasksRunNearTheirData(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	for i, flags := range []string{"--locality-wait 1h", "--placement hard --locality-wait 0", "--placement hard --mode streaming"} {
		c.run(fmt.Sprintf("sluice run -p 2 %s userjob --hosts c --output %d", flags, i))
		c.expectLedger(fmt.Sprint(i))
		if nodes, job := c.readers("userjob"), c.job("userjob"); !slices.Equal(nodes, []string{"c"}) || job.Locality["NODE_LOCAL"] == 0 {
			t.Errorf("with %s the data on c was read on %q, at the levels %v", flags, nodes, job.Locality)
		}
	}
	// A level that no live node can satisfy is not waited for.
	c.run("sluice run --locality-wait 1h userjob --hosts elsewhere --output far")
	c.contains(c.run("sluice status userjob"), " ANY", " local, ", " remote")
	for _, hard := range []string{"--placement hard userjob", "userjob --hard"} {
		c.refuses(1, "sluice run "+hard+" --hosts elsewhere", "piece 0 is only on elsewhere, where no TaskManager runs")
	}
}

func TestFreeHostsGetWorkThatPrefersABusyOne(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	client := c.start("sluice run --speculation 0 userjob --splits 100 --hosts a --hold-on a --output out" + c.hold("read"))
	c.await("all pieces to be taken", func() bool { return strings.Count(client.said(), "opened") == 100 })
	c.openGate()
	client.expect(0)
	c.expectLedger("out")
}

func TestASlowTaskGetsACopyAndOneResultCounts(t *testing.T) {
	for _, place := range []string{"read", "count"} {
		t.Run(place, func(t *testing.T) {
			c := newCluster(newSite(t), 3, 1, "")
			c.run("sluice run --locality-wait 1h userjob --splits 3 --hosts a,b,c --hold-on b --output out"+c.hold(place), "slow tasks copied: ", "6,000 read, 6,000 written")
			if c.expectLedger("out"); c.glob("out/.*") != nil {
				t.Errorf("%q were left", c.glob("out/.*"))
			}
		})
	}
}

func TestANodeThatKeepsFailingIsSetAside(t *testing.T) {
	for _, mode := range []string{"--mode batch", "--mode streaming --checkpoint-dir checkpoints"} {
		t.Run(mode, func(t *testing.T) {
			c := newCluster(newSite(t), 3, 1, "")
			c.run("sluice run -p 2 --locality-wait 1h "+mode+" userjob --hosts a --fail-on a --output out", "the job keeps off a")
			c.expectLedger("out")
			c.contains(c.run("sluice status userjob"), "set aside: a")
		})
	}
}

func TestOneJobsCrashHarmsNoOther(t *testing.T) {
	c := newCluster(newSite(t), 1, 2, "")
	calm := c.detach("-p 1 --mode streaming userjob --output calm" + c.hold("read"))
	c.visitors("read", 1)
	doomed := c.start("sluice run -p 1 --restarts 0 userjob" + c.hold("count"))
	c.signal(syscall.SIGKILL, c.visitors("count", 1)[0].pid)
	doomed.expect(1, "the worker on a died (signal: killed)")
	if c.openGate(); c.awaitSuccess(calm).Restarts != 0 {
		t.Error("the other job was restarted")
	}
	c.expectLedger("calm")
}

func TestASortOfTenTimesAWorkersMemorySpills(t *testing.T) {
	if testing.Short() {
		t.Skip("it sorts 1.35 GB")
	}
	c := newCluster(newSite(t), 0, 0, "")
	c.addTaskManager(c.alone, "a", "--slots 1 --memory 128MiB") // the least that the manual promises to keep within
	c.awaitMembers(1)
	c.run("sluice gen sort --rows 13500000 --output records")
	client, peak := c.start("sluice run -p 2 sort --input records --output sorted"), 0
	c.await("the sort", func() bool {
		peak = max(peak, peakOfChildren(c.taskManagers["a"].Process.Pid))
		return client.hasEnded()
	})
	if client.expect(0, "spilled to disk"); peak == 0 || peak > 128<<20 {
		t.Errorf("the worker had %d MiB", peak>>20)
	}
	c.contains(c.run("sluice run sort --validate --input records --output sorted"), "13500000,")
}

func TestAQueuedStreamDoesNotTakeTheSlotsOfOneThatRestartsOrIsRescaled(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	first := c.halfway("-p 2")
	second := c.detach("-p 2 --name second --mode streaming userjob --output second" + c.hold("read"))
	c.awaitJob(second, "to wait", func(job api.Job) bool { return job.Waiting == "needs 2 slots, has 1" })
	holdsAgain := func(slots int) {
		t.Helper()
		c.awaitJob(first, "its slots again", func(job api.Job) bool { return job.Restarts == 1 && job.Slots == slots || c.job(second).Slots > 0 })
		if c.job(second).Slots > 0 {
			t.Fatal("the queued job has taken the slots")
		}
	}
	c.signal(syscall.SIGKILL, c.visitors("read", 2)[0].pid)
	holdsAgain(2)
	c.run("sluice rescale " + first + " -p 3")
	holdsAgain(3)
	c.run("sluice rescale " + first + " -p 1")
	c.awaitJob(second, "the slots that were given up", func(job api.Job) bool { return job.Slots == 2 })
	c.openGate()
	c.awaitSuccess(first)
	c.awaitSuccess(second)
	c.expectLedger("out")
	c.expectLedger("second")
}

func TestAJobThatHasLostItsSlotsCanBeRescaledToFit(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	id := c.halfway("-p 2 --slot-timeout 1h")
	c.run("sluice savepoint " + id + " saved")
	c.signal(syscall.SIGKILL, c.taskManagers["b"].Process.Pid)
	c.awaitJob(id, "to wait", func(job api.Job) bool { return job.Waiting == "needs 2 slots, has 1" })
	for _, command := range []string{"savepoint " + id + " saved", "stop --drain " + id} {
		c.refuses(1, "sluice "+command, "the job is not running (needs 2 slots, has 1)")
	}
	c.run("sluice rescale " + id + " -p 1")
	c.openGate()
	c.awaitSuccess(id)
	c.expectLedger("out")
}

func TestAJobWithNoTaskManagerCanOnlyBeCancelled(t *testing.T) {
	c := newCluster(newSite(t), 0, 0, "")
	id := c.detach("--slot-timeout 1h " + checkpointed + "userjob --output out")
	c.refuses(1, "sluice stop "+id, "has not started (needs 1 slot, has 0)")
	c.contains(c.run("sluice cancel "+id), "CANCELED")
}
