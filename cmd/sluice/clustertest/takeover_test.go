package clustertest

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

// With no election, the first goes on believing that it leads. Only its term stops it.
func TestALeaderWhoseFolderIsTakenCompletesNoCheckpoint(t *testing.T) {
	s := newSite(t)
	first := newCluster(s, 1, 2, "--shared-dir shared")
	id := first.detach("-p 2 --mode streaming --checkpoint-dir c --checkpoint-interval 50ms userjob --output out" + s.hold("trickle"))
	first.await("output", func() bool { return len(s.rows("out")) > 0 })
	second := listenAt(s, "jm-second", ownHost()+":0", "--shared-dir shared")
	first.jobManager.expect(1, "another JobManager has taken over")
	s.signal(syscall.SIGKILL, first.taskManagers["a"].Process.Pid)
	second.addTaskManager(second.alone, "b", "--slots 2")
	s.openGate()
	second.awaitSuccess(id)
	s.expectLedger("out")
}

// The folder is from the first release, and must open in every later one.
func TestAVersion1SharedFolderOpens(t *testing.T) {
	s := newSite(t)
	s.check(os.CopyFS(s.path("shared"), os.DirFS("testdata/shared-v1")))
	s.write("words", "to be or not to be\n")
	for _, path := range s.glob("shared/records/*") {
		s.check(os.WriteFile(path, []byte(strings.ReplaceAll(s.read(path), "/data", s.dir)), 0o600))
	}
	c := newCluster(s, 1, 1, "--shared-dir shared")
	if job := c.job("done"); job.Status != api.Finished || job.Written != 4 {
		t.Errorf("the finished job is %+v", job)
	}
	c.contains(c.run("sluice logs done"), "the job has ended")
	c.contains(c.run("sluice logs done --stdout"), "be,2")
	if c.awaitSuccess("queued"); len(c.rows("out")) != 4 {
		t.Errorf("the resumed job has written %q", c.rows("out"))
	}
}

func TestWhatYARNOrAnElectionLacksIsNamed(t *testing.T) {
	s := newSite(t)
	s.refuses(2, "sluice jobmanager --etcd 127.0.0.1:1", "--etcd needs --shared-dir")
	s.refuses(2, "sluice jobmanager --etcd 127.0.0.1:1 --shared-dir shared --lease 500ms", "--lease must be whole seconds")
	s.refuses(2, "sluice list --jobmanager yarn://session", "not a YARN application's id")
	s.refuses(2, "sluice yarn session start --taskmanagers 3 --max-taskmanagers 2", "--taskmanagers must be")
	s.refuses(2, "sluice yarn session start --slots 0", "--slots must be above 0")
	s.refuses(2, "sluice yarn run wordcount --inptu words", "unknown flag")
	s.refuses(2, "sluice yarn session start --binary "+userJob, "--binary must be sluice", "example.com/userjob")
	s.refuses(2, "sluice yarn run wordcont", "sluice yarn run: ", "'sluice yarn run --help'")
	s.with("SET=1").refuses(2, "sluice yarn session start --pass-env SET,NOPE,SET", "number 2 of 3")
	s.contains(s.run("sluice yarn run --help"), "than the cluster has (default 5m0s)", "times --slots)\n")
	s.refuses(2, "sluice yarn container jobmanager", "only YARN runs this")
	site := func(properties ...string) string {
		return "<configuration><property>" + strings.Join(properties, "</property><property>") + "</property></configuration>"
	}
	s.write("kerberos/yarn-site.xml", site("<name>yarn.resourcemanager.address</name><value>127.0.0.1:1</value>"))
	s.write("kerberos/core-site.xml", site("<name>hadoop.security.authentication</name><value>kerberos</value>"))
	s.write("half/yarn-site.xml", s.read(s.path("kerberos/yarn-site.xml")))
	s.with("HADOOP_CONF_DIR=half").refuses(1, "sluice yarn session start", "core-site.xml beside yarn-site.xml must set fs.defaultFS")
	s.write("empty/core-site.xml", "<configuration/>")
	s.check(os.Symlink(sluice, s.path("copy")))
	s.with("HADOOP_CONF_DIR=missing").refuses(1, "sluice yarn session start --binary copy", "HADOOP_CONF_DIR")
	for _, line := range []string{"yarn session start", "yarn session list", "yarn run wordcount --input words", "list --jobmanager yarn://application_1_0001"} {
		s.with("HADOOP_CONF_DIR=empty").refuses(1, "sluice "+line, "ResourceManager", "empty")
		s.with("HADOOP_CONF_DIR=missing").refuses(1, "sluice "+line, "HADOOP_CONF_DIR")
		s.with("HADOOP_CONF_DIR=kerberos").refuses(1, "sluice "+line, "kerberos")
	}
}
