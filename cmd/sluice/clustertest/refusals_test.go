package clustertest

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/protocol"
)

func (c *cluster) request(token, method, path, body string) (status int, answer string) {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), method, "http://"+c.address+path, strings.NewReader(body))
	if c.check(err); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	c.check(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	c.check(err)
	return response.StatusCode, string(content)
}

// answerTo is all that a port says to some bytes before it closes.
func (c *cluster) answerTo(address, sent string) string {
	c.Helper()
	conn, err := net.Dial("tcp", address)
	c.check(err)
	defer conn.Close()
	c.check(conn.SetDeadline(time.Now().Add(patience)))
	_, _ = io.WriteString(conn, sent) // it may close at the first byte
	answer, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.Fatalf("%s stayed open", address)
	}
	return string(answer)
}

func (c *cluster) expectToGoOn() {
	c.Helper()
	c.run("sluice run userjob --output afterwards")
	c.expectLedger("afterwards")
}

func TestNoPortGivesAnythingWithoutTheToken(t *testing.T) {
	c := newCluster(newSite(t), 2, 1, "")
	for _, route := range []string{"GET /overview", "GET /v1/jobs", "GET /taskmanagers", "GET /v1/openapi.yaml", "POST /v1/jobs", "PUT /v1/files/0", "GET /metrics", "GET /targets", "POST /session", "POST /", "POST /sluice.v1.Control/Link"} {
		method, path, _ := strings.Cut(route, " ")
		for _, wrong := range []string{"", "wrong", token + "x", token[1:]} {
			if status, answer := c.request(wrong, method, path, ""); status != http.StatusUnauthorized || !strings.Contains(answer, "token is needed") {
				t.Errorf("%s with the token %q gave %d %s", route, wrong, status, answer)
			}
		}
	}
	for _, path := range []string{"/overview", "/jobs", "/taskmanagers", "/v1/overview"} {
		if status, answer := c.request(token, "GET", path, ""); status != http.StatusOK {
			t.Errorf("%s gave %d %s", path, status, answer)
		}
	}
	c.with("SLUICE_TOKEN=wrong").refuses(1, "sluice run userjob", "token")
	c.with("SLUICE_TOKEN=wrong").refuses(1, "sluice taskmanager --dir intruder", "refuses this TaskManager", "token")
	c.with("SLUICE_TOKEN=").refuses(1, "sluice list", "the cluster's token is needed")

	dataPort := decode[struct{ Members []api.TaskManager }](c.site, "sluice status --json").Members[0].Address
	for _, junk := range []string{strings.Repeat("\x00", 100), strings.Repeat("\xf5", 100), strings.Repeat("\xff", 100_000) + "\r\n", "GET /metrics HTTP/1.1\r\nHost: taskmanager\r\n\r\n"} {
		for _, port := range []string{dataPort, c.address} {
			if answer := c.answerTo(port, junk+"\r\n"); answer != "" && !strings.HasPrefix(answer, "HTTP/1.1 4") {
				t.Errorf("%s answered %q", port, answer)
			}
		}
	}
	c.expectToGoOn()
}

func TestWhatIsNoJobOfThisClusterIsRefused(t *testing.T) {
	c := newCluster(newSite(t), 1, 1, "")
	binary, mark := c.read(userJob), protocol.MarkPrefix+protocol.Version+";"
	c.write("script", "#!/bin/sh\ntouch ran\n")
	c.write("unmarked", strings.ReplaceAll(binary, mark, strings.ToUpper(mark)))
	c.write("newer", strings.ReplaceAll(binary, mark, protocol.MarkPrefix+"9;"))
	c.write("foreign", strings.ReplaceAll(binary, "GOOS=linux", "GOOS=plan9"))
	for name, want := range map[string]string{
		"script": "it is not a Go program", "unmarked": "never calls dataflow.Main", "newer": "protocol version 9", "foreign": "it is built for plan9/",
	} {
		c.refuses(1, "sluice run ./"+name, want)
	}
	c.refuses(1, "sluice run userjob --differ", "a worker has built another job than the coordinator", "Filter")
	c.refuses(2, "sluice run --ship ../up=script userjob", "no .. in it")
	if c.glob("ran") != nil {
		t.Error("the script was run")
	}
	c.expectToGoOn()
}

func TestBadRequestsAreRefused(t *testing.T) {
	c := newCluster(newSite(t), 1, 1, "--max-upload 1KiB")
	hash, _ := blobs.Hash(strings.NewReader("notes"))
	ship := func(name string) string { return `{"builtin": "wordcount", "files": {"` + name + `": "` + hash + `"}}` }
	for _, r := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"PUT /files/" + hash, strings.Repeat("x", 1025), 413, "up to 1"},
		{"PUT /files/" + hash, "other", 400, "does not have that SHA-256"},
		{"PUT /files/..%2Faddress", "notes", 400, "SHA-256"},
		{"GET /files/..%2Faddress", "", 404, "no file"},
		{"PUT /files/" + hash, "notes", 204, ""},
		{"POST /jobs", ship("../up"), 400, "no .. in it"},
		{"POST /jobs", ship("a/../../up"), 400, "no .. in it"},
		{"POST /jobs", ship("/absolute"), 400, "relative path"},
		{"POST /jobs", `{"binaries": ["` + hash + `"]}`, 422, "no Sluice job"},
		{"POST /jobs", `{"builtin": "other"}`, 400, "no built-in job"},
		{"POST /jobs", `{"builtin": "sort", "settings": {"colour": "red"}}`, 400, "colour"},
		{"POST /jobs", `{"built": "sort"}`, 400, "unknown field"},
		{"POST /jobs", `{"builtin"`, 400, "JSON"},
		{"GET /jobs/absent", "", 404, "no job"},
		{"GET /v2/jobs", "", 404, `{"errors":["the API has no path /v2/jobs `},
		{"DELETE /v1/jobs/any", "", 405, `{"errors":["/v1/jobs/any takes GET or PATCH, not DELETE"]}`},
	} {
		method, path, _ := strings.Cut(r.route, " ")
		if status, answer := c.request(token, method, path, r.body); status != r.status || !strings.Contains(answer, r.says) {
			t.Errorf("%s with %.60s gave %d %s, want %d %s", r.route, r.body, status, answer, r.status, r.says)
		}
	}
	c.refuses(1, "sluice run userjob", "the JobManager's --max-upload")
	c.stdin = "still here"
	c.contains(c.run("sluice run wordcount --input -"), "still,1")
}
