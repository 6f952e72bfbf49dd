//go:build services

package clustertest

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/services"
)

// awkward names a job and a counter, and asLabel is how Prometheus has it. A cluster takes only valid UTF-8.
const awkward, asLabel = "a \"b\" \\ \n<b>{c}</b> \xff", "a \"b\" \\ \n<b>{c}</b> ?"

func TestPrometheusScrapesAClusterAndAnEmbeddedRun(t *testing.T) {
	const run = "sluice run -p 2 --max-rate 2000 --checkpoint-interval 200ms "
	orders := func(name string) []string {
		return []string{"--name", name, "./userjob", "--kind", "orders", "--say", name}
	}
	c := newCluster(newSite(t), 2, 1, "")
	id := strings.TrimSpace(c.start(run+"--checkpoint-dir of-cluster --detach", orders(asLabel)...).expect(0))
	embedded := c.alone.start(run+"--checkpoint-dir of-embedded --ui 127.0.0.1:0", orders(awkward)...).awaitAddress(`dashboard: http://`)
	p := startPrometheus(c.alone, c.address, embedded)

	p.awaitValue(`sum(up)`, 4)
	p.awaitValue(`count(up{job="sluice-taskmanager", taskmanager=~"a|b"} and on (instance) sluice_taskmanager_workers == 1)`, 2)
	for _, metric := range []string{
		`sluice_job_records_read_total{%s}`, `sluice_job_records_written_total{%s}`,
		`sluice_user_events_total{%s, name=` + strconv.Quote(asLabel) + `}`, `sluice_user_observations_count{%s, name="items"}`,
	} {
		p.awaitValue(`count(increase(`+fmt.Sprintf(metric, "job_name="+strconv.Quote(asLabel))+`[1m]) > 0)`, 2)
	}
	p.expectDashboard("../../../deploy/grafana.json")

	taskManager := p.query(`up{taskmanager="a"}`)[0].Metric["instance"]
	for _, address := range []string{c.address, taskManager, embedded} {
		for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusOK, "/metrics": http.StatusUnauthorized} {
			if status, _ := c.fetch(address+path, ""); status != want {
				t.Errorf("%s%s with no token is %d, want %d", address, path, status, want)
			}
		}
		checker := p.site
		_, checker.stdin = c.fetch(address+"/metrics", token)
		c.contains(checker.stdin, "\nsluice_")
		checker.run(filepath.Join(p.programs, "promtool") + " check metrics")
	}

	// An ended job's figures stand still, so they can be compared exactly.
	c.run("sluice stop " + id)
	p.expectScoring(c.awaitSuccess(id))

	c.signal(syscall.SIGKILL, c.jobManager.Process.Pid)
	p.awaitValue(`count(sluice_taskmanager_joined == 0)`, 2)
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusServiceUnavailable} {
		if status, _ := c.fetch(taskManager+path, ""); status != want {
			t.Errorf("%s with no JobManager is %d, want %d", path, status, want)
		}
	}
}

// awaitAddress returns the address that a process prints after some words.
func (p *process) awaitAddress(after string) string {
	p.Helper()
	var found []string
	p.await(after, func() bool {
		if p.hasEnded() {
			p.Fatalf("%q has ended", p.Args)
		}
		found = regexp.MustCompile(after + `([\d.]+:\d+)\D`).FindStringSubmatch(p.said())
		return found != nil
	})
	return found[1]
}

func (s site) fetch(place, bearer string) (status int, body string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+place, nil)
	if s.check(err); bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	answer, err := http.DefaultClient.Do(request)
	s.check(err)
	defer answer.Body.Close()
	content, err := io.ReadAll(answer.Body)
	s.check(err)
	return answer.StatusCode, string(content)
}

// prometheus is a real one, with the settings that users are given.
type prometheus struct {
	site
	programs, address string
}

func startPrometheus(s site, jobManager, embedded string) prometheus {
	program, env, err := services.Debian(s.Context(), "/usr/bin/prometheus", "prometheus")
	s.check(err)
	s.write("token", token+"\n")
	s.write("prometheus.yml", strings.NewReplacer(
		"127.0.0.1:7470", jobManager, "127.0.0.1:7471", embedded, "/etc/sluice", s.dir, "scrape_interval: 15s", "scrape_interval: 1s",
	).Replace(s.read("../../../deploy/prometheus.yml")))
	p := prometheus{site: s.with(env...), programs: filepath.Dir(program)}
	p.address = p.start(program + " --config.file prometheus.yml --storage.tsdb.path series --web.listen-address 127.0.0.1:0").awaitAddress(`msg="Listening on".* address=`)
	p.await("Prometheus", func() bool {
		status, _ := p.fetch(p.address+"/-/ready", "")
		return status == http.StatusOK
	})
	return p
}

type sample struct {
	Metric map[string]string
	// Value is a time, and a number as text.
	Value [2]any
}

func (p prometheus) query(expression string) []sample {
	p.Helper()
	status, body := p.fetch(p.address+"/api/v1/query?query="+url.QueryEscape(expression), "")
	if status != http.StatusOK {
		p.Fatalf("%s is refused: %s", expression, body)
	}
	var answer struct{ Data struct{ Result []sample } }
	p.check(json.Unmarshal([]byte(body), &answer))
	return answer.Data.Result
}

// value is NaN unless an expression gives one series.
func (p prometheus) value(expression string) float64 {
	p.Helper()
	samples := p.query(expression)
	if len(samples) != 1 {
		return math.NaN()
	}
	value, err := strconv.ParseFloat(samples[0].Value[1].(string), 64)
	p.check(err)
	return value
}

func (p prometheus) awaitValue(expression string, want float64) {
	p.Helper()
	p.await(fmt.Sprint(expression, " to be ", want), func() bool { return p.value(expression) == want })
}

// expectDashboard checks that each metric in a Grafana file is exported, and that each query gives something.
func (p prometheus) expectDashboard(path string) {
	text := p.read(path)
	var dashboard struct {
		Templating struct {
			List []struct{ Name, AllValue string }
		}
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	p.check(json.Unmarshal([]byte(text), &dashboard))
	variables := []string{"$__rate_interval", "1m"}
	for _, variable := range dashboard.Templating.List {
		variables = append(variables, "$"+variable.Name, variable.AllValue)
	}
	queries := regexp.MustCompile(`sluice_\w+`).FindAllString(text, -1)
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			p.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer(variables...).Replace(target.Expr))
		}
	}
	for _, query := range queries {
		p.await("a result of "+query, func() bool { return len(p.query(query)) > 0 })
	}
}

// expectScoring checks the metrics of orders' own, once it has ended.
func (p prometheus) expectScoring(job api.Job) {
	of := func(metric, labels string) string {
		return fmt.Sprintf("sluice_%s{job_id=%q, %s}", metric, job.ID, labels)
	}
	p.awaitValue(of("job_status", fmt.Sprintf("status=%q", api.Finished)), 1)
	score := job.Operators[slices.IndexFunc(job.Operators, func(o api.Operator) bool { return o.Name == "Score" })]
	expect := func(expression string, want, within float64) {
		p.awaitValue(fmt.Sprintf("abs(%s - %v) <= bool %v", expression, want, within), 1)
	}
	records := float64(score.RecordsIn)
	expect("sum("+of("operator_records_in_total", `operator="Score"`)+")", records, 0)
	expect(of("user_events_total", "name="+strconv.Quote(asLabel)), records, 0)
	expect(of("user_observations_count", `name="items"`), records, 0)
	// Each of two splits goes round 0 to 6, and may stop in the middle of a round.
	expect(of("user_observations_sum", `name="items"`), 3*records, 2*6)
	for bound, sevenths := range map[string]float64{"1": 2, "2": 3, "5": 6} {
		expect(of("user_observations_bucket", `le=~"`+bound+`(.0)?"`), records*sevenths/7, 2*2)
	}
	if records == 0 || len(score.Gauges) != 2 {
		p.Errorf("there are %v records, and the gauges %v", records, score.Gauges)
	}
	for _, gauge := range score.Gauges {
		expect(of("user_value", fmt.Sprintf(`name="latest order", subtask="%d"`, gauge.Subtask)), gauge.Value, 0)
	}
}
