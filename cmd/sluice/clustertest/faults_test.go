package clustertest

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

// scenes are a job and the place at which it meets a fault.
var scenes = []struct{ name, command, place string }{
	{"reading", "userjob", "read"},
	{"shuffling", "userjob", "count"},
	{"looping", "userjob --kind loop", "round"},
	{"streaming", "--mode streaming --checkpoint-dir checkpoints --checkpoint-interval 50ms userjob", "read"},
}

// victims pick processes, given a worker.
var victims = map[string]func(*cluster, visitor) []int{
	"worker":      func(_ *cluster, worker visitor) []int { return []int{worker.pid} },
	"taskmanager": func(c *cluster, worker visitor) []int { return []int{c.taskManagers[worker.node].Process.Pid} },
	"machine": func(c *cluster, worker visitor) []int {
		return []int{c.taskManagers[worker.node].Process.Pid, worker.pid}
	},
	"jobmanager":  func(c *cluster, _ visitor) []int { return []int{c.jobManager.Process.Pid} },
	"coordinator": func(c *cluster, _ visitor) []int { return []int{c.visitors("coordinator", 1)[0].pid} },
}

// stage runs a job on three of a cluster's slots up to a place, and returns its client and workers.
func (c *cluster) stage(command, place string) (*process, []visitor) {
	c.Helper()
	client := c.start("sluice run -p 3 --restarts 20 --speculation 0 " + command + c.hold(place) + "--output out")
	workers := c.visitors(place, 3)
	if strings.Contains(command, "streaming") {
		c.await("committed output", func() bool { return len(c.rows("out")) > 0 })
	}
	return client, workers
}

func forEachFault(t *testing.T, jobManagerFlags string, whom []string, inShort string, test func(c *cluster, client *process, victim string, workers []visitor)) {
	for _, scene := range scenes {
		for _, victim := range whom {
			if testing.Short() && (victim != inShort || scene.name == "reading" || scene.name == "looping") {
				continue
			}
			t.Run(scene.name+"/"+victim, func(t *testing.T) {
				c := newCluster(newSite(t), 4, 1, jobManagerFlags)
				client, workers := c.stage(scene.command, scene.place)
				test(c, client, victim, workers)
				c.expectLedger("out")
				c.await("all slots to be free", func() bool { o := c.overview(); return o.SlotsAvailable == o.SlotsTotal })
				for _, worker := range workers {
					c.await("the workers' end", func() bool { return isGone(worker.pid) })
				}
			})
		}
	}
}

func TestOutputIsExactAfterAKill(t *testing.T) {
	t.Parallel()
	forEachFault(t, "", []string{"worker", "taskmanager", "jobmanager", "coordinator"}, "taskmanager", func(c *cluster, client *process, victim string, workers []visitor) {
		c.signal(syscall.SIGKILL, victims[victim](c, workers[1])...)
		if victim != "coordinator" {
			c.await("the worker to go with its daemon", func() bool { return isGone(workers[1].pid) })
		}
		if victim == "jobmanager" {
			c.startJobManager()
		}
		c.openGate()
		client.expect(0, "userjob finished")
		if hidden := c.glob("out/.*"); hidden != nil {
			c.Errorf("%q were left", hidden)
		}
	})
}

func TestOutputIsExactAfterAPausePastTheTimeOut(t *testing.T) {
	t.Parallel()
	forEachFault(t, "--heartbeat-timeout 2s", []string{"worker", "taskmanager", "machine", "jobmanager", "coordinator"}, "machine", func(c *cluster, client *process, victim string, workers []visitor) {
		paused := victims[victim](c, workers[1])
		c.signal(syscall.SIGSTOP, paused...)
		switch victim {
		case "worker", "coordinator":
			c.await("its daemon to kill it", func() bool { return isGone(paused[0]) })
			paused = nil
		case "jobmanager":
			c.await("the TaskManagers to give up", func() bool { return isGone(workers[1].pid) })
			c.signal(syscall.SIGCONT, paused...)
			paused = nil
		default:
			c.awaitMembers(3)
			// A worker that reads from it has the same time-out, and may be the first to tell the job.
			c.await("the loss", func() bool {
				said := client.said()
				return strings.Contains(said, "the TaskManager "+workers[1].node+" was lost") || strings.Contains(said, "cannot be read from")
			})
		}
		c.openGate()
		client.expect(0, "userjob finished")
		// What was cut off now goes on where it was, with its gate open.
		committed := c.glob("out/[^.]*")
		for _, pid := range slices.Backward(paused) { // a TaskManager that goes on ends its worker
			c.signal(syscall.SIGCONT, pid)
		}
		c.await("the worker's end", func() bool { return isGone(workers[1].pid) })
		c.awaitMembers(4)
		if now := c.glob("out/[^.]*"); !slices.Equal(now, committed) {
			c.Errorf("the output was %q, and became %q", committed, now)
		}
	})
}

func TestOnlyLostPartitionsAreMadeAgain(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	client, workers := c.stage("--locality-wait 1h userjob --hosts a,b,c", "count")
	c.signal(syscall.SIGKILL, workers[1].pid)
	c.await("the loss", func() bool { return strings.Contains(client.said(), "a worker was lost") })
	c.openGate()
	client.expect(0, "the worker on b died (signal: killed)")
	c.expectLedger("out")
	log := c.run("sluice logs userjob --operator Numbers")
	for piece, want := range []int{1, 2, 1, 1, 2, 1} {
		if got := strings.Count(log, fmt.Sprint("piece: ", piece)); got != want {
			t.Errorf("piece %d was read %d times, want %d", piece, got, want)
		}
	}
}

func TestAJobLeftToTheClusterShrinksToTheSlotsThatRemain(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	id := c.detach("--mode streaming --checkpoint-dir checkpoints --checkpoint-interval 50ms userjob --output out" + c.hold("read"))
	c.visitors("read", 3)
	c.await("committed output", func() bool { return len(c.rows("out")) > 0 })
	c.signal(syscall.SIGKILL, c.taskManagers["b"].Process.Pid)
	c.awaitJob(id, "two subtasks", func(job api.Job) bool { return job.Parallelism == 2 && job.Slots == 2 })
	c.openGate()
	c.awaitSuccess(id)
	c.expectLedger("out")
}

func TestStandardOutputIsExactAfterAKill(t *testing.T) {
	for _, victim := range []string{"worker", "jobmanager"} {
		t.Run(victim, func(t *testing.T) {
			c := newCluster(newSite(t), 3, 1, "")
			client := c.start("sluice run -p 3 userjob" + c.hold("count"))
			c.signal(syscall.SIGKILL, victims[victim](c, c.visitors("count", 3)[0])...)
			if victim == "jobmanager" {
				c.startJobManager()
			}
			c.openGate()
			c.write("out/part-0", client.expect(0))
			c.write("out/_SUCCESS", "")
			c.expectLedger("out")
		})
	}
}

func TestAPanicThatRepeatsIsTheFirstErrorShown(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	for _, mode := range []string{"--mode batch", "--mode streaming --checkpoint-dir checkpoints"} {
		// A copy of a slow task would use up a try that is not counted as a retry.
		client := c.start("sluice run --restarts 2 --speculation 0 " + mode + " userjob --panic-at 4321 --output out")
		client.expect(1, "userjob failed: panic at ledger.go:", "cannot count 4321\n  in Count (", "each of the")
		if job := c.job("userjob"); !strings.HasPrefix(job.Error, "panic at ledger.go:") || job.Retries+job.Restarts != 2 {
			t.Errorf("after %d retries and %d restarts the error is %s", job.Retries, job.Restarts, job.Error)
		}
	}
}
