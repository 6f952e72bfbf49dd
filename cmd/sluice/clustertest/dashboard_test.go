//go:build services

package clustertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sluice-engine/sluice/internal/api"
)

func (b browser) awaitRise(tile string) {
	b.Helper()
	read := func() int {
		n, _ := strconv.Atoi(strings.ReplaceAll(b.text(`[data-tile="`+tile+`"] .value`), ",", ""))
		return n
	}
	first := 0
	b.await(tile, func() bool { first = read(); return first > 0 })
	b.await("more "+tile, func() bool { return read() > first })
}

func (c *cluster) signIn(others ...string) browser {
	c.Helper()
	b := c.openBrowser(append(others, c.address)...)
	b.do(chromedp.Navigate(strings.TrimSpace(c.run("sluice dashboard"))))
	b.sees("main", "TaskManagers")
	return b
}

func TestAJobIsRunFromTheDashboard(t *testing.T) {
	c := newCluster(newSite(t), 2, 2, "")
	b := c.openBrowser(c.address)
	b.do(chromedp.Navigate("http://" + c.address + "/#ticket=1.00"))
	b.sees(".notice", "That link has expired")
	b.submit("token", "token", "wrong")
	b.sees(".notice", "That is not the cluster's token")
	b.submit("token", "token", token)
	b.sees("main", "0 of 2", "No job is running")
	if kept := evaluate[string](b, "JSON.stringify(localStorage) + document.cookie"); strings.Contains(kept, token) {
		t.Errorf("the browser keeps the token: %s", kept)
	}

	b.click(`a[href="#/submit"]`)
	b.submit("submit", "args", "--colour red")
	b.sees(".notice", "colour")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=job]"), "a binary"), chromedp.SetUploadFiles(chromedp.CSS("[name=binary]"), []string{userJob}))
	b.submit("submit", "args", `--kind orders --gate gate --say "two words"`+c.hold("none"), "name", "shop", "parallelism", "2",
		"flags", "--checkpoint-dir checkpoints --checkpoint-interval 200ms --max-rate=2000", "folder", c.dir)
	b.sees(".title", "shop", "running")
	b.awaitRise("Records read")
	b.sees(".graph", "Orders", "Score", "hash", "/s")
	b.click(".chain")
	b.sees("main", "Subtasks of chain 0", "NO_PREF")
	for tab, parts := range map[string][]string{
		"subtasks": {"Chain 2", "times the mean"}, "event-time": {"till ", "2027-01-15", "1,000"}, "checkpoints": {"completed"},
		"metrics": {"two words", "latest order", "≤ 5"}, "logs": {"Score[1] two words"}, "failures": {"Nothing has failed"},
	} {
		b.openTab(tab)
		b.sees("main > :last-child", parts...)
	}

	c.signal(syscall.SIGKILL, c.visitors("till", 1)[0].pid)
	b.openTab("failures")
	b.sees("main > :last-child", "Root cause", "restarting in")
	c.contains(b.text(".cause"), "the worker on ")
	b.sees(".findings", "Healthy")
	b.awaitRise("Records written")

	b.click("[name=Savepoint]")
	b.submit("Savepoint")
	b.sees(".notice", "name a folder")
	b.submit("Savepoint", "folder", "saved")
	b.sees(".notice", c.path("saved/savepoint-1"))
	c.contains(c.run("sluice state inspect saved/savepoint-1"), "shop")

	b.click("[name=Rescale]")
	b.submit("Rescale", "parallelism", "3")
	b.sees(`[data-tile="Parallelism"]`, "holds 3 slots")
	b.sees("main > :last-child", "Root cause")
	b.openTab("profile")
	b.submit("profile", "kind", "goroutine")
	b.sees(".flame", "task.(*Task).Run")

	c.run("sluice run --name batch userjob --output counted")
	c.await("the failure to be on record", func() bool {
		return strings.Contains(c.read(c.glob("jm/jobs/" + c.job("shop").ID + "/*.json")[0]), "restarting in")
	})
	c.signal(syscall.SIGKILL, c.jobManager.Process.Pid)
	b.sees(".notice", "The JobManager does not answer")
	c.startJobManager()
	b.openTab("failures")
	b.sees(".cause", "the JobManager was started again", "the worker on ")
	b.click("[name=Cancel]")
	b.submit("Cancel")
	b.sees(".title", "cancelled")
	b.click(".brand")
	b.sees("main > :last-child", "shop", "cancelled", "batch", "finished")
	b.click(`a[href$="` + c.job("batch").ID + `"]`)
	b.openTab("timeline")
	b.sees("main > :last-child", "slot 1", "Count")
	b.click("header button")
	b.sees("main", "Sign in")
}

func TestMarkupStaysTextOnTheDashboard(t *testing.T) {
	const markup = `<img src=x onerror="document.title='taken'"></h1><i id=taken>&amp;`
	c := newCluster(newSite(t), 1, 2, "")
	id := strings.TrimSpace(c.start("sluice run --detach --max-rate 100 --name", markup, "userjob", "--kind", "orders", "--say", markup).expect(0))
	c.start("sluice run --name failing userjob --kind", markup).expect(2)
	c.start("sluice run --detach --name failing wordcount --input", markup).expect(1)
	b := c.signIn()
	for page, where := range map[string]string{
		"": "table", "jobs/" + id: "h1", "jobs/" + id + "/logs": ".log", "jobs/" + id + "/metrics": "table", "jobs/failing/failures": ".cause",
	} {
		evaluate[string](b, fmt.Sprintf("location.hash = %q", "#/"+page))
		b.sees(where, markup)
		if evaluate[bool](b, `document.querySelector("#taken, main img") !== null || document.title === "taken"`) {
			t.Errorf("the markup took effect on #/%s", page)
		}
	}
}

func TestAnotherOriginChangesNothing(t *testing.T) {
	c := newCluster(newSite(t), 1, 1, "")
	id := c.detach("--max-rate 100 userjob --kind orders")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>another site</p>") }))
	defer other.Close()
	b := c.signIn(other.URL)
	b.do(chromedp.Navigate(other.URL))
	outcomes := evaluate[string](b, fmt.Sprintf(`Promise.allSettled([
		fetch("%[1]s/%[2]s/stop", {method: "POST", mode: "no-cors", credentials: "include"}),
		fetch("%[1]s", {method: "POST", mode: "no-cors", credentials: "include", body: '{"builtin": "sort"}'}),
		fetch("%[1]s/%[2]s", {method: "PATCH", headers: {Authorization: "Bearer %[3]s"}}),
		fetch("%[1]s", {credentials: "include"}),
	]).then(all => all.map(one => one.status).join())`, "http://"+c.address+"/v1/jobs", id, token))
	if jobs := decode[api.Jobs](c.site, "sluice list --json").Jobs; outcomes != "fulfilled,fulfilled,rejected,rejected" || len(jobs) != 1 || jobs[0].Status != api.Running {
		t.Errorf("the requests were %s, and left the jobs %+v", outcomes, jobs)
	}
}

func TestAnEmbeddedRunHasADashboard(t *testing.T) {
	s := newSite(t)
	job := s.start("sluice run --ui :0 --max-rate 2000 --checkpoint-dir checkpoints --savepoint saved userjob --kind orders")
	var link []string
	s.await("the link", func() bool {
		link = regexp.MustCompile(`dashboard: (http://(127\.0\.0\.1:\d+)/\S+)\n`).FindStringSubmatch(job.said())
		return link != nil
	})
	b := s.openBrowser(link[2])
	b.do(chromedp.Navigate(link[1]))
	b.click(`a[href="#/jobs/embedded"]`)
	b.awaitRise("Records read")
	b.openTab("logs")
	b.sees(".log", "scoring")
	b.openTab("profile")
	b.submit("profile", "seconds", "1")
	b.sees("main > :last-child", "Calls")
	s.contains(s.run("sluice status userjob --jobmanager "+link[2]), "RUNNING", "Score")

	b.click("[name=Savepoint]")
	b.submit("Savepoint")
	b.sees(".notice", "saved/savepoint-1")
	b.click("[name=Stop]")
	b.submit("Stop")
	b.sees(".notice", "saved/savepoint-2", "The job's process has ended")
	job.expect(0, "userjob stopped after", "saved/savepoint-2")
}
