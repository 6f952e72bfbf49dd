//go:build services

package clustertest

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
)

// serversScript is a page's script for servers that are up already.
func (s site) serversScript(page string) string {
	script := regexp.MustCompile(`(?m)^make services-up.*$`).ReplaceAllString(scriptOf(s.T, "../../../docs/"+page, "sh servers"), "")
	if !strings.Contains(script, "sluice run") {
		s.Fatalf("%s runs no job", page)
	}
	return script
}

// onServersOf moves such a script to a remote's own folder.
func (r remote) onServersOf(page string) string {
	return strings.NewReplacer("hdfs:///demo", r.uri, "$HDFS_URI", r.uri, "$S3_URI", "$S3_URI/"+r.uri[strings.LastIndex(r.uri, "/")+1:]).Replace(r.serversScript(page))
}

func TestTheManualsCommandsRunOnHDFSAndS3(t *testing.T) {
	r := newRemote(t, "HDFS_URI")
	r.check(services.Load("s3"))
	r.with("S3_URI=" + os.Getenv("S3_URI")).runScript(r.onServersOf("storage.md"))
}

func manualOnYARN(t *testing.T) {
	r := onYARN(t)
	r.runScript(r.onServersOf("yarn.md"))
}

func readmeOnYARN(t *testing.T) {
	r := onYARN(t)
	r.run(r.at("sluice gen wordcount --rows 100 --output @/books/one.txt"))
	r.runScript(strings.NewReplacer("hdfs://", r.uri, "bin/", "").Replace(strings.Join(r.example("../README.md", "yarn session"), "\n")))
	r.contains(r.run(r.at("sluice run convert --input @/counts")), "word,count")
}

func TestTheManualsJobManagersElectALeader(t *testing.T) {
	r := newRemote(t, "HDFS_URI")
	r.check(services.Load("etcd"))
	lines, hosts := r.example("cluster.md", "--etcd"), machines{}
	daemon := strings.NewReplacer("etcd1.example:2379,etcd2.example:2379", os.Getenv("ETCD_ENDPOINTS")+" --cluster "+rand.Text(), "hdfs://", r.uri).Replace(lines[0])
	s := r.with("SLUICE_TOKEN="+token, hosts.place(strings.TrimPrefix(lines[1], "export ")))
	c := cluster{site: s}
	first := hosts.start(s, daemon)
	s.await("a leader", c.answers)
	hosts.start(s, strings.ReplaceAll(daemon, "head1", "head2"))
	s.await("a standby", func() bool { return len(c.overview().JobManagers) == 2 })
	hosts.start(s, "sluice taskmanager")
	s.signal(syscall.SIGTERM, first.Process.Pid)
	first.expect(0)
	c.awaitMembers(1)
	s.contains(c.overview().Address, hosts["head2.example"])
}

func manualOnKafka(k *topics) {
	line := strings.NewReplacer(`"`, "", "$KAFKA_BROKERS", os.Getenv("KAFKA_BROKERS"), "/readings", "/"+k.in, "/summaries", "/"+k.out).Replace(k.example("kafka.md", "greenbuildings")[0])
	k.feed(1)
	k.second += 600 // which closes the first window
	k.feed(1)
	job := k.with("SLUICE_CHECKPOINT_INTERVAL=200ms").start(line)
	k.await("a summary of each sensor", func() bool { return len(k.results("read_committed")) == 25 })
	k.signal(syscall.SIGINT, job.Process.Pid)
	job.expect(0, "stopped")
}

func TestTheTutorialsCommandsRun(t *testing.T) {
	s := newSite(t)
	s.check(services.Load("postgres"))
	psql, libraries, err := services.Debian(s.Context(), "/usr/lib/postgresql/*/bin/psql", "postgresql-client")
	s.check(err)
	checkout, err := filepath.Abs("../../..")
	s.check(err)
	k, name := newTopics(s), "t"+strings.ToLower(rand.Text())
	k.do("create", name, 1, 2)
	defer k.do("delete", name)
	s.buildClicks("v2/clicks", secondVersion...)

	script := strings.NewReplacer(
		"SLUICE=$PWD", "SLUICE=$CHECKOUT",
		"/demo", "/"+name,
		// A committed file shows that there is a checkpoint to plan from.
		"sleep 2", "timeout 120 sh -c 'until ls sessions/day=2025-03-02/part-*; do sleep 0.2; done'",
		"sluice plan --restore", "cp ~/module/main.go . && sluice plan --restore",
	).Replace(s.serversScript("tutorial.md"))
	printed := s.with(libraries...).with("CHECKOUT="+checkout, "GOSUMDB=off", "KAFKA_BROKERS="+os.Getenv("KAFKA_BROKERS"),
		"POSTGRES_URL="+os.Getenv("POSTGRES_URL")+"&options=-csearch_path%3D"+name).
		runScript("PATH=$PATH:" + filepath.Dir(psql) + "\npsql \"$POSTGRES_URL\" -c 'CREATE SCHEMA " + name + "'\n" + script)
	s.contains(printed, "1,2025-03-01T09:00:00Z,2025-03-01T09:10:00Z,NO,2", "migrated: adds ", "Purchases")
	s.contains(s.run("sluice run convert --input clicks/sessions"), "2,2025-03-02T23:50:00Z,2025-03-03T00:05:00Z,PT,2")
}

// This needs no server, but all the modules that go mod tidy reads, which make test has fetched.
func TestAModuleDependsOnACheckoutAsTheManualSays(t *testing.T) {
	s := newSite(t)
	checkout, err := filepath.Abs("../../..")
	s.check(err)
	s.write("main.go", s.read(checkout+"/examples/readings/main.go"))
	s.write("readings.csv", "sensor,timestamp,value\nhall,2025-03-01T09:00:00Z,21.5\n")
	script := func(having string) string {
		return strings.Join(s.example("install.md", having), "\n") + "\n"
	}
	inModule := "mkdir $MODULE && cd $MODULE && cp ../main.go .\n"
	s.contains(s.with("MODULE=replaced", "GOSUMDB=off").
		runScript(inModule+strings.ReplaceAll(script("-replace"), "/path/to/checkout", checkout)+"go run . --input ../readings.csv"), "hall,")

	// The commit goes to a cache of its own, where a build would compile every library again.
	commit := `git init -q -b main repository
git --git-dir repository/.git --work-tree "$CHECKOUT" add -A
git -C repository -c user.name=test -c user.email=test@localhost commit -qm all
export GOPROXY=file://$GOMODCACHE/cache/download GOMODCACHE=$HOME/modules GOFLAGS=-modcacherw
`
	printed := s.with("MODULE=pinned", "GOSUMDB=off", "CHECKOUT="+checkout).runScript(commit + inModule + "go mod init example.com/myjob\n" +
		strings.ReplaceAll(script("insteadOf"), "/path/to/checkout", s.path("repository")) + "go list -deps -f '{{.Dir}}'")
	s.contains(printed, s.path("modules/"+module+"@v0.0.0-"))
}
