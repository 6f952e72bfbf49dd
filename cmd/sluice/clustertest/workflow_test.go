package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func (s site) makeSubjects(count int) {
	for i := range count {
		s.write(fmt.Sprintf("subjects/subject-%d/scan.txt", i), "")
	}
}

// script is a command that runs some shell code, with a subject's path as $1 and the site's folder as $2.
func (s site) script(name, code string) string {
	s.write(name, "#!/bin/sh\n"+code+"\n")
	return fmt.Sprintf("sh %s {} %s", s.path(name), s.dir)
}

func TestLabelsChooseTheNodesAndAProfileIsSaved(t *testing.T) {
	c := newCluster(newSite(t), 1, 2, "")
	c.addTaskManager(c.alone, "b", "--slots 1 --label gpu=big")
	c.awaitMembers(2)
	c.contains(c.run("sluice status"), "gpu=big")
	c.makeSubjects(4)
	where := c.script("where", `printf %s "$USERJOB_NODE"`)
	c.start("sluice run --detach foreach --input subjects --on gpu=small --command", where).expect(1, "gpu=small")
	if rows := c.start("sluice run --profile profile.json foreach --input subjects --on gpu --command", where).expect(0); strings.Count(rows, ",0,b,") != 4 {
		t.Errorf("not all ran on b:\n%s", rows)
	}
	c.contains(c.start("sluice plan --profile profile.json foreach --input subjects --on gpu --command", where).expect(0), " b     command 1 (sh) ", "response-time bound")
	if got, want := c.run("sluice run tracking --frames 30 --publish-on gpu"), c.alone.run("sluice run tracking --frames 30"); got != want {
		t.Errorf("the cluster gives\n%s\nand one process\n%s", got, want)
	}
}

func TestLocalPathsAreWorkedOnWhereTheyAreFound(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	c.makeSubjects(3) // which both hosts find
	rows := c.start("sluice run foreach --local --input subjects --command", c.script("where", `printf %s "$USERJOB_NODE"`)).expect(0)
	for i := range 3 {
		c.contains(rows, fmt.Sprintf("subject-%d,command 1,0,a,", i), fmt.Sprintf("subject-%d,command 1,0,b,", i))
	}
}

func TestACommandsChildrenDieWithItsWorkerAndItRunsAgain(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	c.makeSubjects(1)
	client := c.start("sluice run foreach --input subjects --command", c.script("hang", `
		if mkdir "$2/tried"; then sleep 1000 & echo $PPID $! > "$2/new" && mv "$2/new" "$2/pids"; wait; fi; printf again`))
	c.await("the command", func() bool { return c.glob("pids") != nil })
	var worker, child int
	_, err := fmt.Sscan(c.read(c.path("pids")), &worker, &child)
	c.check(err)
	c.signal(syscall.SIGKILL, worker)
	c.await("the end of its child", func() bool { return isGone(child) })
	c.contains(client.expect(0), ",0,again,")
}

func TestACriticalCommandHasItsNodeToItselfAmongTwoJobs(t *testing.T) {
	c := newCluster(newSite(t), 1, 3, "")
	c.makeSubjects(6)
	c.check(os.Mkdir(c.path("running"), 0o700))
	// A command shows itself for a while, and prints the most that it has seen, itself among them.
	company := c.script("company", `cd "$2/running"; touch $$; for i in 1 2 3; do ls | wc -l; sleep 0.02; done | sort | tail -n 1 | tr -d '\n'; rm $$`)
	other := c.start("sluice run foreach --input subjects", "--command", company, "--command", company, "--command", company)
	rows := c.start("sluice run foreach --input subjects --critical", "--branch", company, "--branch", company, "--join", company).expect(0)
	other.expect(0)
	for i := range 6 {
		c.contains(rows, filepath.Join("subjects", "subject-"+strconv.Itoa(i))+",join,0,1,")
	}
}
