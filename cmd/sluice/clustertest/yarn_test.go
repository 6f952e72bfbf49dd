//go:build services

package clustertest

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/storage"
)

// The later groups take away YARN's room and its servers, so each waits for the one before.
func TestOnYARN(t *testing.T) {
	t.Parallel()
	t.Run("side by side", func(t *testing.T) {
		t.Run("two sessions", twoSessions)
		t.Run("one job", oneJob)
		t.Run("a killed client", killedClient)
		t.Run("growing", growing)
		t.Run("refusals", refusalsOfYARN)
	})
	t.Run("alone", func(t *testing.T) { t.Run("the manual", manualOnYARN) })
	t.Run("next", func(t *testing.T) { t.Run("the README", readmeOnYARN) })
	t.Run("then", func(t *testing.T) { t.Run("pre-emption", preemption) })
	t.Run("last", func(t *testing.T) { t.Run("faults", faultsOnYARN) })
}

func twoSessions(t *testing.T) {
	r := onYARN(t)
	const secret = "a-secret-of-the-user"
	r.site = r.with("PASSWORD=" + secret)
	other := r.start("sluice yarn session start --slots 1 --queue urgent")
	first := r.startSession("--taskmanagers 2 --slots 1 --memory 2GiB --name $(first) --pass-env PASSWORD")
	second := r.sessionIn(other.expect(0, "1 TaskManager with 1 slot ready", "dashboard: http", "#ticket="))
	first.awaitContainers(3)
	app := first.application()
	if app.State != "RUNNING" || app.Name != "$(first)" || second.application().Queue != "root.urgent" || first.overview().SlotsTotal != 2 {
		t.Fatalf("the sessions are %+v and %+v", app, second.application())
	}
	r.contains(r.get(app.TrackingURL), "http://"+first.overview().Address+"/", "sluice dashboard --jobmanager yarn://"+first.id)
	r.contains(r.run("sluice yarn session list"), first.id, second.id, "RUNNING")

	r.run(r.at("sluice gen wordcount --rows 20000 --output @/words"))
	running := second.start(r.at("sluice run userjob --output @/out"))
	first.run(r.at("sluice run wordcount --input @/words --output @/counts"), "wordcount finished")
	sorted := func(line string) []string { return slices.Sorted(strings.Lines(r.run(r.at(line)))) }
	if got, want := sorted("sluice run convert --input @/counts"), sorted("sluice run wordcount --input @/words"); !slices.Equal(got, want) {
		t.Errorf("%d rows are not the %d of an embedded run", len(got), len(want))
	}
	running.expect(0, "userjob finished")
	r.expectLedger("out")
	r.contains(first.run("sluice run --secret password=env:PASSWORD "+r.userFolder()+" --rows 100"), "number,nth")

	// Credentials are in files of the user's alone.
	token, err := storage.ReadFile(t.Context(), r.store, first.staging()+"/token")
	r.check(err)
	for _, process := range first.processes() {
		if strings.Contains(process, strings.TrimSpace(string(token))) || strings.Contains(process, secret) {
			t.Errorf("a daemon was started with a credential: %q", process)
		}
	}
	first.with("HADOOP_USER_NAME=guest").refuses(1, "sluice list", "token", "permission denied")
	first.with("HADOOP_USER_NAME=guest", "SLUICE_TOKEN="+string(token)).run("sluice list")
	second.with("SLUICE_TOKEN="+string(token)).refuses(1, "sluice list", "the token is not the cluster's")

	// A stop takes a checkpoint, from which the job goes on elsewhere.
	const job = "sluice run -p 1 --mode streaming --checkpoint-dir checkpoints userjob --output rest"
	running = first.start(job + r.hold("read"))
	r.visitors("read", 1)
	r.contains(first.run("sluice yarn session stop"), first.id+" SUCCEEDED")
	running.expect(0, "stopped")
	first.expectGone("SUCCEEDED")
	first.refuses(1, "sluice list", "has ended: SUCCEEDED")
	second.run(job, "resumed")
	r.site.expectLedger("rest")

	r.run("sluice yarn session stop " + second.id)
	second.expectGone("SUCCEEDED")
}

func oneJob(t *testing.T) {
	r := onYARN(t)
	hog := r.start("sluice yarn run --slots 1 --memory 512MiB --restarts 0 userjob --hog 2000")
	detached := r.start("sluice yarn run --detach -p 1 --mode streaming userjob" + r.hold("read"))
	good := r.start("sluice yarn run --taskmanagers 2 --slots 1 --name counting userjob --output out")
	good.expect(0, "dashboard: http", "counting finished")
	r.site.expectLedger("out")
	s := r.sessionIn(good.said())
	s.expectGone("SUCCEEDED")
	r.contains(s.application().Name, "counting")

	detached.expect(0)
	s = r.sessionIn(detached.said())
	r.visitors("read", 1)
	s.refuses(1, "sluice run wordcount --input out", "it is for one job")
	s.run("sluice cancel userjob")
	s.expectGone("KILLED")

	hog.expect(1, "userjob failed", "for using too much", "memory used", "more --memory")
	s = r.sessionIn(hog.said())
	s.expectGone("FAILED")
	r.contains(s.application().Diagnostics, "for using too much")
}

func killedClient(t *testing.T) {
	r := onYARN(t)
	client := r.start("sluice yarn run --slots 1 --memory 512MiB userjob --output out" + r.hold("read"))
	r.visitors("read", 1)
	r.signal(syscall.SIGKILL, client.Process.Pid)
	r.openGate()
	r.sessionIn(client.said()).expectGone("SUCCEEDED")
}

func growing(t *testing.T) {
	r := onYARN(t)
	s := r.startSession("--taskmanagers 0 --max-taskmanagers 2 --slots 1 --memory 512MiB --idle-timeout 500ms")
	s.awaitContainers(1)
	s.refuses(1, "sluice run -p 3 --mode streaming userjob", "needs 3 slots, and the cluster can grow to 2")

	// Hadoop's own client puts a file's only copy on one DataNode.
	r.write("numbers", "Number\n1\n2\n")
	r.check(r.store.Create(t.Context(), r.root+"/note", nil))
	r.check(services.Hadoop(t.Context(), "org.apache.hadoop.fs.FsShell", "-Ddfs.replication=1", "-put", r.path("numbers"), r.root+"/numbers"))
	blocks, err := r.store.Blocks(t.Context(), r.root+"/numbers")
	r.check(err)
	hosts, _ := storage.Holders(blocks, 0, 1)
	s.run(r.at("sluice run wordcount --input @/numbers"))
	if task := s.job("wordcount").Tasks[0]; task.Host != hosts[0] || task.Locality != "NODE_LOCAL" {
		t.Errorf("the block is on %v, and was read by %+v", hosts, task)
	}
	s.awaitContainers(1)
	s.run(r.at("sluice run --placement hard wordcount --input @/numbers"))
	s.awaitContainers(1)

	client := s.start("sluice run -p 4 --speculation 0 userjob --output out" + r.hold("read"))
	r.visitors("read", 2)
	s.awaitContainers(3)
	s.await("the limit to be named", func() bool { return strings.Contains(s.overview().Waiting, "--max-taskmanagers, 2") })
	r.openGate()
	client.expect(0)
	r.site.expectLedger("out")
	if s.awaitContainers(1); s.job("userjob").Retries > 0 {
		t.Errorf("a release cost the job something: %s", client.said())
	}
}

func refusalsOfYARN(t *testing.T) {
	r := onYARN(t)
	r.refuses(1, "sluice yarn session start --memory 9GiB", "9.0GiB", "largest container has 8.0GiB")
	r.refuses(1, "sluice yarn run --slots 5 wordcount --input words", "5 virtual cores", "has 4")
	r.refuses(1, "sluice yarn session start --queue nowhere", "unknown queue: nowhere", "root.default")
	r.refuses(1, "sluice list --jobmanager yarn://application_1_0001", "knows no application_1_0001")

	// The queue takes an application, and has no room for its master.
	stuck := r.start("sluice yarn session start --queue tiny")
	const reason = "Details : AM Partition"
	r.await("YARN's reason", func() bool { return strings.Contains(stuck.said(), reason) })
	r.contains(r.run("sluice yarn session list"), "ACCEPTED", reason)
	r.signal(syscall.SIGINT, stuck.Process.Pid)
	stuck.expect(1, "interrupt")
	r.sessionIn(stuck.said()).expectGone("KILLED")
}

func preemption(t *testing.T) {
	r := onYARN(t)
	// Five of these and a master leave no room for a sixth.
	const large = " --slots 1 --memory 8GiB"
	s := r.startSession("--taskmanagers 5" + large)
	client := s.start("sluice run -p 5 --speculation 0 userjob --output out" + r.hold("read"))
	r.visitors("read", 5)
	urgent := r.startSession("--queue urgent --taskmanagers 1" + large)
	s.await("the cause", func() bool { return strings.Contains(client.said(), "YARN pre-empted the container") })
	if s.application().NumNonAMContainerPreempted == 0 {
		t.Errorf("YARN knows of no pre-emption: %+v", s.application())
	}
	urgent.run("sluice yarn session stop")
	s.awaitMembers(5)
	r.openGate()
	client.expect(0)
	r.site.expectLedger("out")
}

func faultsOnYARN(t *testing.T) {
	r := onYARN(t)
	t.Cleanup(func() { r.check(services.Up(context.WithoutCancel(t.Context()), "yarn")) })
	s := r.startSession("--taskmanagers 2 --slots 1 --memory 512MiB")
	client := s.start(r.at("sluice run -p 2 --restarts 20 --mode streaming --checkpoint-dir @/c --checkpoint-interval 200ms userjob --output @/out") + r.hold("trickle"))
	names := func() (all []string) {
		for _, m := range s.members() {
			all = append(all, m.ID)
		}
		return all
	}
	recovers := func(from string) {
		t.Helper()
		s.await(from, func() bool { return strings.Contains(client.said(), from) })
		s.awaitMembers(2)
		s.awaitProgress(r.parts)
		s.awaitContainers(3)
	}
	s.awaitProgress(r.parts)

	victim := s.members()[0]
	r.signal(syscall.SIGKILL, victim.PID)
	recovers(victim.ID + " on " + victim.Host + " was killed")

	before := names()
	r.signal(syscall.SIGKILL, s.overview().PID)
	recovers("the JobManager's container was killed")
	attempts := askYARN[struct {
		AppAttempts struct{ AppAttempt []struct{} }
	}](s.site, "apps/"+s.id+"/appattempts").AppAttempts.AppAttempt
	if after := names(); !slices.Equal(after, before) || len(attempts) != 2 {
		t.Fatalf("attempt %d has the containers %q, and the first had %q", len(attempts), after, before)
	}

	// The job does not notice a failover, and the next ResourceManager replaces what is lost.
	restarts := s.job("userjob").Restarts
	r.check(services.Kill(services.ResourceManagers[0]))
	committed := r.parts()
	r.await("output without a ResourceManager", func() bool { return r.parts() > committed+4 })
	r.check(services.ActivateResourceManager(t.Context(), services.ResourceManagers[1]))
	if s.awaitProgress(r.parts); s.job("userjob").Restarts != restarts {
		t.Fatalf("the failover restarted the job: %s", client.said())
	}

	// Its containers outlive a NodeManager, and must be kept from the job once YARN has given them up.
	victim = s.members()[0]
	node := services.NodeManagers[slices.IndexFunc(services.NodeManagers, func(n services.NodeManager) bool { return n.Host == victim.Host })]
	nodeIs := func(state string) bool {
		return slices.ContainsFunc(askYARN[struct {
			Nodes struct {
				Node []struct{ NodeHostName string }
			}
		}](s.site, "nodes?states="+state).Nodes.Node, func(n struct{ NodeHostName string }) bool { return n.NodeHostName == node.Host })
	}
	s.await("the node to report to the new ResourceManager", func() bool { return nodeIs("RUNNING") })
	r.check(services.Kill(node.Name))
	s.await("YARN to give the node up", func() bool { return nodeIs("LOST") })
	s.await("containers elsewhere", func() bool {
		status := s.start("sluice status")
		<-status.ended
		return status.ProcessState.Success() && !strings.Contains(s.read(status.outPath), node.Host)
	})
	recovers("")

	r.openGate()
	client.expect(0, "userjob finished")
	r.expectLedger("out")

	// YARN's own kill leaves the master no time to be sure of its files, so the next command removes them.
	kill, err := http.NewRequest(http.MethodPut, strings.Split(os.Getenv("YARN_URLS"), ",")[1]+"/ws/v1/cluster/apps/"+s.id+"/state?user.name="+s.application().User, strings.NewReader(`{"state":"KILLED"}`))
	r.check(err)
	kill.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(kill)
	r.check(err)
	r.check(response.Body.Close())
	s.await("the kill", func() bool { return s.application().State == "KILLED" })
	s.run("sluice yarn session stop")
	s.expectGone("KILLED")
}
