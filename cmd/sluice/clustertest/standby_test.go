//go:build services

package clustertest

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/services"
)

// electorate is a cluster whose JobManagers elect their leader. Its commands and TaskManagers know only the first.
type electorate struct{ *cluster }

func newElectorate(s site, sharedDir string, jobManagers int) electorate {
	s.check(services.Load("etcd"))
	flags := fmt.Sprintf("--etcd %s --cluster %s --lease 3s --heartbeat-timeout 1m --shared-dir %s", os.Getenv("ETCD_ENDPOINTS"), rand.Text(), sharedDir)
	e := electorate{newCluster(s, 0, 0, flags)}
	e.overview() // which waits for a leader: the first listens before it stands, and another could overtake it
	for i := 1; i < jobManagers; i++ {
		dir := fmt.Sprint("jm-", i)
		e.alone.start("sluice jobmanager --listen " + ownHost() + ":0 --dir " + dir + " " + flags)
		e.await("a standby", func() bool { return len(e.overview().JobManagers) > i })
	}
	for _, name := range []string{"a", "b"} {
		e.addTaskManager(e.alone, name, "--slots 1")
	}
	e.awaitMembers(2)
	return e
}

// knowingAll is for commands that start after the first JobManager has gone.
func (e electorate) knowingAll() {
	e.site = e.with("SLUICE_JOBMANAGER=" + strings.Join(e.overview().JobManagers, ","))
}

// awaitProgress waits until userjob has committed more, under the leader that the cluster has now.
func (c *cluster) awaitProgress(parts func() int) {
	c.Helper()
	before := parts()
	c.await("more output", func() bool { return parts() > before+4 })
	c.awaitJob("userjob", "a checkpoint", func(job api.Job) bool { return job.Status == api.Running && job.Checkpoints > 0 })
}

func TestOutputIsExactThroughAKilledAndAPausedLeader(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"disk", "hdfs"} {
		t.Run(where, func(t *testing.T) {
			r := newRemote(t, "HDFS_URI")
			parts, expectLedger := r.parts, r.expectLedger
			if where == "disk" {
				r.uri, parts, expectLedger = r.dir, func() int { return len(r.glob("out/part-*")) }, r.site.expectLedger
			}
			e := newElectorate(r.site, r.uri+"/shared", 3)
			client := e.start(r.at("sluice run -p 2 --mode streaming --checkpoint-dir @/c --checkpoint-interval 200ms userjob --output @/out") + e.hold("trickle"))
			e.awaitProgress(parts)
			e.knowingAll()

			e.signal(syscall.SIGKILL, e.overview().PID)
			e.awaitProgress(parts)

			// The coordinator is paused too, with its lock. It wakes to find its workers gone.
			paused, coordinator := e.overview(), e.visitors("coordinator", 1)[0]
			e.signal(syscall.SIGSTOP, paused.PID, coordinator.pid)
			e.awaitProgress(parts)
			e.signal(syscall.SIGCONT, coordinator.pid, paused.PID)
			e.await("the deposed leader to stand by", func() bool {
				return slices.Index(e.overview().JobManagers, paused.Address) == 1 && isGone(coordinator.pid)
			})
			e.awaitProgress(parts)
			e.run("sluice list --jobmanager " + paused.Address)

			// One that is stopped resigns, and the one that was deposed leads again.
			e.signal(syscall.SIGTERM, e.overview().PID)
			e.awaitProgress(parts)
			e.openGate()
			client.expect(0, "userjob finished")
			expectLedger("out")
			if now := e.overview(); now.Address != paused.Address || strings.Count(e.run("sluice logs userjob"), "resumes the job") < 3 {
				t.Errorf("%s leads, and the job's log is\n%s", now.Address, e.run("sluice logs userjob"))
			}
		})
	}
}

func TestABatchJobsClientGetsItsResultsFromTheNextLeader(t *testing.T) {
	r := newRemote(t, "S3_URI")
	e := newElectorate(r.site, r.uri, 2)
	e.write("words", "to be or not to be\n")
	e.run("sluice run wordcount --input words")
	client := e.start("sluice run -p 2 userjob" + e.hold("count"))
	e.visitors("count", 2)
	e.knowingAll()
	e.signal(syscall.SIGKILL, e.overview().PID)
	e.openGate()
	e.write("out/part-0", client.expect(0, "userjob finished"))
	e.write("out/_SUCCESS", "")
	e.expectLedger("out")
	e.contains(e.run("sluice logs --stdout wordcount"), "be,2")
	r.expectNoSecret()
	e.alone.refuses(2, "sluice jobmanager --dir other --listen 127.0.0.1:0 "+e.flags+"/elsewhere", "give the same, or another --cluster")
}

func TestAJobManagerThatDoesNotBelongIsRefused(t *testing.T) {
	s := newSite(t)
	e := newElectorate(s, "shared", 1)
	const other = "sluice jobmanager --dir other --listen 127.0.0.1:0 "
	e.alone.with("SLUICE_TOKEN=another").refuses(2, other+e.flags, e.address+" has another token")
	renamed, name := other+e.flags+" --cluster "+rand.Text(), strings.Fields(e.flags)[3]
	e.alone.refuses(2, renamed, "belongs to the --cluster", name, "--renamed-from")

	// A leader of another election is left alone, whatever the names allow.
	next := e.alone.start(renamed + " --renamed-from " + name)
	s.await("the cause", func() bool { return strings.Contains(next.said(), "is not in this election") })
	s.signal(syscall.SIGTERM, e.jobManager.Process.Pid)
	s.await("the renamed cluster's leader", func() bool { return strings.Contains(next.said(), `"leading"`) })
	e.alone.refuses(2, "sluice jobmanager --dir third --listen 127.0.0.1:0 "+e.flags, "belongs to the --cluster")
}
