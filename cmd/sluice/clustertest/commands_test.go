package clustertest

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

const checkpointed = "--mode streaming --checkpoint-dir checkpoints --checkpoint-interval 1h "

// halfway starts the user's job as a stream, and waits until it has counted the first half of its numbers.
func (c *cluster) halfway(flags string) (id string) {
	c.Helper()
	id = c.detach(checkpointed + flags + " userjob --splits 2 --output out" + c.hold("read"))
	c.awaitJob(id, "half the rows", func(job api.Job) bool { return job.Read == ledgerRows/2 && job.Written == ledgerRows/2 })
	return id
}

func TestALocalClusterStartsStopsAndResumesItsJobs(t *testing.T) {
	s := newSite(t)
	t.Cleanup(func() { s.run("sluice cluster stop") })
	s.refuses(1, "sluice cluster status", "no cluster is running")
	start := "sluice cluster start --taskmanagers 2 --slots 3"
	address := strings.TrimSpace(s.run(start + " --listen " + ownHost() + ":0"))
	c := &cluster{site: s.with("SLUICE_JOBMANAGER=" + address)}
	s.contains(s.run("sluice cluster status"), "2 TaskManagers, 6 of 6 slots free", "taskmanager-2")
	if info, err := os.Stat(s.path(".config/sluice/token")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the token's file is %v: %v", info, err)
	}
	first := c.overview().PID
	if again := strings.TrimSpace(s.run(start)); again != address || c.overview().PID != first {
		t.Errorf("a second start gave %s, want the cluster at %s", again, address)
	}

	id := c.halfway("-p 2")
	c.run("sluice savepoint userjob saved")
	workers := c.visitors("read", 2)
	if s.run("sluice cluster stop", "3 daemons"); !isGone(workers[0].pid) || !isGone(workers[1].pid) {
		t.Error("a worker outlived the cluster")
	}
	s.await("the JobManager's exit, which follows the release of its folder", func() bool { return isGone(first) })
	c.refuses(1, "sluice list", "no JobManager answers")
	c.openGate()
	s.run(start)
	if job := c.awaitSuccess(id); job.Read != ledgerRows/2 {
		t.Errorf("the resumed job read %d records", job.Read)
	}
	c.expectLedger("out")
}

func TestSettingsComeFromFlagsThenVariablesThenTheFile(t *testing.T) {
	c := newCluster(newSite(t), 0, 0, "")
	c.write("sluice.yaml", "jobmanager: "+c.address+"\nslots: 2\nrack: file\nhost: file\ntaskmanager:\n  slots: 5\n  name: file\n  memory: 1GiB\n  advertise: localhost\n  dir: ~/at-home\ncluster:\n  # slots: 1\n")
	c.alone.with("SLUICE_HOST=variable", "SLUICE_RACK=variable").start("sluice taskmanager --config sluice.yaml --rack flag")
	c.awaitMembers(1)
	m := decode[struct{ Members []api.TaskManager }](c.site, "sluice status --json").Members[0]
	if got := fmt.Sprintln(m.ID, m.Host, m.Rack, m.Slots, m.Memory); got != "file variable flag 5 1073741824\n" || !strings.HasPrefix(m.Address, "localhost:") {
		t.Errorf("the TaskManager is %+v", m)
	}
	if c.glob("at-home/lock") == nil {
		t.Error("~/ was not taken for the home folder")
	}
	for text, want := range map[string]string{
		"taskmanager:\n\tslots: 2\n":     "line 2 is indented with a tab",
		"```yaml\nslots: 2\n```\n":       "line 1 is a Markdown fence",
		"rack:\u00a0a\nslots: 2\n":       "line 1 has a no-break space",
		"slots: 2\nslot: 3\n":            `bad.yaml:2: unknown key "slot"`,
		"jobmanager:\n  slots: 3\n":      `bad.yaml:2: unknown key "slots"`,
		"slots: 2\nslots: 3\n":           "bad.yaml:2: slots is set twice",
		"slots: [1, 2]\n":                "slots needs one value",
		"slots: many\n":                  "bad.yaml:1: ",
		"slots=2\n":                      "expected lines of key: value",
		"slots: 2\n---\nslots: 3\n":      "more than one YAML document",
		"#" + strings.Repeat(" ", 1<<20): "is larger than",
	} {
		c.write("bad.yaml", text)
		c.refuses(2, "sluice taskmanager --config bad.yaml", want)
	}
}

func TestListStatusLogsAndCancel(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	id := c.halfway("--name tally")
	c.contains(c.run("sluice list"), id+"  tally  RUNNING  2 ")
	c.contains(c.run("sluice status "+id[:5]), "holds 2 slots", "records: 3,000 read, 3,000 written", "data read: ", "TASKMANAGER", "LOCALITY")
	if lines := c.run("sluice logs tally --operator Count --subtask 1"); strings.Count(lines, "\n") != 1 || !strings.Contains(lines, "counting (operator: Count, subtask: 1)") {
		t.Errorf("one subtask's log is\n%s", lines)
	}
	c.refuses(2, "sluice logs tally --operator Cuont", `"Count"`)
	c.refuses(1, "sluice run --detach wordcount --input absent", "absent")
	c.refuses(2, "sluice run --detach wordcount --input -", "a detached job has no standard input")
	c.refuses(1, "sluice status other", `no job "other"`)

	following := c.start("sluice logs -f --json tally")
	c.await("the log so far", func() bool { return strings.Contains(c.read(following.outPath), `"message":"counting"`) })
	workers := c.visitors("read", 2)
	c.contains(c.run("sluice cancel tally"), id+" CANCELED")
	c.contains(following.expect(0), `"message":"the job has ended"`)
	c.refuses(1, "sluice cancel tally", "has ended already")
	c.await("the workers' end", func() bool { return isGone(workers[0].pid) && isGone(workers[1].pid) })
	if o := c.overview(); o.SlotsAvailable != 2 || o.JobsCancelled != 1 || c.rows("out") != nil {
		t.Errorf("after a cancel the cluster is %+v, and the output has %d rows", o, len(c.rows("out")))
	}
}

func TestAJobIsFoundByAnyName(t *testing.T) {
	c := newCluster(newSite(t), 1, 1, "")
	c.refuses(1, "sluice status overview", `no job "overview"`)
	for _, name := range []string{"overview", "a/plan?#"} {
		if c.run("sluice run --name " + name + " wordcount --input -"); c.job(name).Name != name {
			t.Errorf("the job %s is described as %+v", name, c.job(name))
		}
	}
}

func TestCtrlCReachesTheJob(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	for name, flags := range map[string]string{"batch": "", "stream": checkpointed} {
		client := c.start("sluice run --name " + name + " " + flags + "userjob --splits 2 --output " + name + c.hold("read"))
		c.visitors("read", 2)
		c.await("the client to attach", func() bool { return strings.Contains(client.said(), "opened") })
		c.signal(syscall.SIGINT, client.Process.Pid)
		<-client.ended
		if job := c.job(name); job.Stopped != (name == "stream") || job.Stopped != client.ProcessState.Success() || !job.Status.Ended() {
			t.Errorf("the %s job is %s, and its client ended with %v", name, job.Status, client.ProcessState)
		}
		c.check(os.RemoveAll(c.path("gate")))
	}
}

func TestAStoppedJobGoesOnFromItsSavepointEitherWay(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	id := c.halfway("")
	c.refuses(1, "sluice savepoint "+id, "name a folder")
	taken, last := c.run("sluice savepoint "+id+" saved"), c.run("sluice stop "+id+" --savepoint saved")
	if job := c.job(id); !job.Stopped || job.Status != api.Finished || taken == last || len(c.rows("out")) != ledgerRows/2 {
		t.Fatalf("with the savepoints %q and %q the job is %+v", taken, last, job)
	}
	c.contains(c.run("sluice status "+id), "FINISHED (stopped)", "savepoint: "+last)
	for i, s := range []site{c.site, c.alone} {
		s.run(fmt.Sprintf("sluice run -p %d --mode streaming --restore %s --checkpoint-dir c%[1]d userjob --splits 2 --output rest%[1]d", i+1, taken))
		s.expectLedger("out", fmt.Sprint("rest", i+1))
	}
}

func TestDrainingClosesWindows(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	c.write("in/1.csv", "sensor,timestamp,value\ns1,1700000000000,1\ns2,1700000001000,2\n")
	id := c.detach("--checkpoint-dir checkpoints greenbuildings --watch --input in --output out")
	c.awaitJob(id, "both readings", func(job api.Job) bool { return job.Read == 2 })
	if c.run("sluice stop --drain " + id); len(c.rows("out")) != 2 || !c.job(id).Drained {
		t.Errorf("the drained job has written %q", c.rows("out"))
	}
}

func TestRescalingKeepsStateAndOutput(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	id := c.halfway("-p 2")
	c.refuses(1, "sluice rescale "+id+" -p 4", "needs 4 slots, has 3")
	for _, parallelism := range []int{3, 1, 2} {
		c.run(fmt.Sprintf("sluice rescale %s -p %d", id, parallelism))
		c.awaitJob(id, "its slots", func(job api.Job) bool { return job.Slots == parallelism && job.Parallelism == parallelism })
	}
	c.openGate()
	c.awaitSuccess(id)
	c.expectLedger("out")
}

// The record is from the first release, and must open in every later one.
func TestAVersion1JobRecordOpens(t *testing.T) {
	s := newSite(t)
	s.check(os.CopyFS(s.path("jm/jobs"), os.DirFS("testdata/records-v1")))
	s.write("words", "to be or not to be\n")
	for _, path := range s.glob("jm/jobs/*/job.json") {
		s.check(os.WriteFile(path, []byte(strings.ReplaceAll(s.read(path), "/data", s.dir)), 0o600))
	}
	c := newCluster(s, 1, 1, "")
	if job := c.job("done"); job.Status != api.Finished || job.Written != 4 || len(job.Tasks) != 2 {
		t.Errorf("the finished job is %+v", job)
	}
	c.contains(c.run("sluice logs done"), "the job has ended")
	c.contains(c.run("sluice logs done --stdout"), "be,2")
	if c.awaitSuccess("queued"); len(c.rows("out")) != 4 {
		t.Errorf("the resumed job has written %q", c.rows("out"))
	}
}
