package clustertest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

// example returns the commands of a page's "sh example" block that has some text, without their comments.
func (s site) example(page, having string) []string {
	s.Helper()
	blocks := blocksOf(s.T, "../../../docs/"+page, "sh example")
	at := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, having) })
	if at < 0 {
		s.Fatalf("%s has no example with %q", page, having)
	}
	return strings.Split(strings.TrimSpace(regexp.MustCompile(`\\\n| +#.*`).ReplaceAllString(blocks[at], "")), "\n")
}

// machines has the loopback address that stands for each of the manual's hosts.
type machines map[string]string

// place also has a daemon listen on its own address alone.
func (m machines) place(line string) string {
	if advertised := regexp.MustCompile(`--advertise (\S+)`).FindStringSubmatch(line); advertised != nil {
		line = strings.ReplaceAll(line, "0.0.0.0", advertised[1])
	}
	return regexp.MustCompile(`\w+\.example`).ReplaceAllStringFunc(line, func(host string) string {
		if m[host] == "" {
			m[host] = ownHost()
		}
		return m[host]
	})
}

// start starts a daemon with a home of its own.
func (m machines) start(s site, line string) *process {
	s.Helper()
	if line = m.place(line); strings.Contains(line, "0.0.0.0") {
		s.Fatalf("this would listen beyond loopback: %s", line)
	}
	return s.with("HOME=" + s.TempDir()).start(line)
}

func TestTheManualsMachinesMakeACluster(t *testing.T) {
	s, hosts := newSite(t).with("SLUICE_TOKEN="+token), machines{}
	lines := s.example("cluster.md", "--rack r1")
	hosts.start(s, lines[0])
	c := cluster{site: s.with(hosts.place("SLUICE_JOBMANAGER=head.example:7470"))}
	s.await("the JobManager", c.answers)
	hosts.start(s, lines[1])
	hosts.start(s, s.example("storage.md", "--rack")[0])
	c.awaitMembers(2)
	s.contains(s.run(hosts.place(lines[2])), "r1", "/rack-1")
	c.run("sluice run -p 4 userjob --output out")
	c.expectLedger("out")
}

func (c *cluster) answers() bool {
	status := c.start("sluice status")
	<-status.ended
	return status.ProcessState.Success()
}

// A folder stands for the root directory, and the test for systemd and useradd.
func TestTheUnitsRunAClusterOnceInstalled(t *testing.T) {
	s := newSite(t)
	deploy, err := filepath.Abs("../../../deploy")
	s.check(err)
	s.check(os.Symlink(deploy, s.path("deploy")))
	s.check(os.Symlink(sluice, s.path("sluice")))
	rooted := strings.NewReplacer("/usr/", s.path("usr")+"/", "/etc/", s.path("etc")+"/", "/var/", s.path("var")+"/", "-o sluice ", "")
	script := "mkdir -p usr/local/bin etc/systemd/system\n" + regexp.MustCompile("`(\\(umask .*?)`").FindStringSubmatch(s.read("../../../docs/install.md"))[1]
	var units []string
	for _, line := range s.example("install.md", "systemctl") {
		if enabled, is := strings.CutPrefix(line, "systemctl enable --now "); is {
			units = strings.Fields(enabled)
		} else if !strings.HasPrefix(line, "useradd ") {
			script += "\n" + rooted.Replace(line)
		}
	}
	s.runScript(script)

	address := ownHost() + ":7470"
	s.write("etc/sluice/sluice.yaml", strings.NewReplacer("# listen: 0.0.0.0:7470", "listen: "+address, "# jobmanager: head.example:7470", "jobmanager: "+address).
		Replace(rooted.Replace(s.read(s.path("etc/sluice/sluice.yaml")))))
	var daemons []*process
	for _, unit := range units {
		command := regexp.MustCompile(`ExecStart=(.*)`).FindStringSubmatch(s.read(s.path("etc/systemd/system/" + unit + ".service")))[1]
		daemons = append(daemons, s.start(rooted.Replace(command)))
	}
	c := cluster{site: s.with("SLUICE_JOBMANAGER="+address, "SLUICE_TOKEN="+strings.TrimSpace(s.read(s.path("token"))))}
	s.await("the JobManager", c.answers)
	c.awaitMembers(1)
	c.run("sluice run userjob --output out")
	c.expectLedger("out")
	if job := c.job("userjob"); job.Status != api.Finished || s.glob("var/lib/sluice/*manager/*") == nil {
		t.Errorf("the job is %s, or the daemons keep nothing in their folders", job.Status)
	}
	for _, daemon := range slices.Backward(daemons) {
		s.signal(syscall.SIGTERM, daemon.Process.Pid)
		daemon.expect(0)
	}
}

func TestTheManualsUpgradeKeepsEveryRecord(t *testing.T) {
	s := newSite(t).with("SLUICE_MODE=streaming")
	s.check(os.Symlink(userJob, s.path("job")))
	s.check(os.Symlink(userJob, s.path("newjob")))
	lines := s.example("cli.md", "--savepoint")
	first := s.with("SLUICE_CHECKPOINT_INTERVAL=50ms").start(lines[0] + " --output out" + s.hold("trickle"))
	s.await("some output", func() bool { return s.glob("out/part-*") != nil })
	s.signal(syscall.SIGINT, first.Process.Pid)
	first.expect(0, "savepoint-1")
	s.run(lines[1] + " --output out")
	s.run(lines[2] + " --output out")
	s.expectLedger("out")
}
