package clustertest

import (
	"os"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

func TestCtrlCCancelsAJobThatIsStillStarting(t *testing.T) {
	c := newCluster(newSite(t), 1, 1, "")
	for _, flags := range []string{"", "--detach"} {
		client := c.start("sluice run " + flags + " userjob --output out" + c.hold("build"))
		coordinator := c.visitors("build", 1)[0]
		c.signal(syscall.SIGINT, client.Process.Pid)
		if printed := client.expect(1, "cancelled"); printed != "" || c.job("userjob").Status != api.Canceled || !isGone(coordinator.pid) {
			t.Errorf("with %q the client printed %q, and the job is %s", flags, printed, c.job("userjob").Status)
		}
		c.check(os.RemoveAll(c.path("gate")))
	}
}

func TestClientsKnowTheirJobsIfTheJobManagerDiesAsTheyStart(t *testing.T) {
	c := newCluster(newSite(t), 1, 1, "")
	attached := c.start("sluice run --name attached userjob --output attached" + c.hold("build"))
	detached := c.start("sluice run --name detached --detach userjob --output detached" + c.hold("build"))
	c.visitors("build", 2)
	id := c.job("detached").ID
	c.signal(syscall.SIGKILL, c.jobManager.Process.Pid)
	detached.expect(1, "the job "+id+" goes on when its JobManager is started again")
	c.startJobManager()
	c.openGate()
	attached.expect(0, "attached finished")
	c.awaitSuccess(id)
	c.expectLedger("attached")
	c.expectLedger("detached")
}
