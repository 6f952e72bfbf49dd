// Package client calls a JobManager's REST API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/secure"
)

// maxProblem bounds the answers that should be short.
const maxProblem = 1 << 20

// Client calls whichever JobManager leads a cluster. It is for any goroutine.
type Client struct {
	address   string
	directory directory
	http      *http.Client
	// askTimeout bounds a question that the JobManager answers at once.
	askTimeout time.Duration
	// open is done once the Client is closed.
	open  context.Context
	close context.CancelFunc

	mu      sync.Mutex
	leader  *Leader
	heardOf []string
}

// Refusal is an answer that says no.
type Refusal struct {
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// ErrUnreachable is the cause of any error that comes with no answer.
var ErrUnreachable = errors.New("no JobManager answers")

var errSilent = errors.New("it has fallen silent")

type endpointKey struct{}

// New returns a Client that has not connected. The address is HOST:PORT, several of
// those with commas, or yarn://APPLICATION_ID.
func New(address string, token secure.Token) (*Client, error) {
	// The Endpoint puts TLS where it is needed, and no proxy gets to see the token.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return ctx.Value(endpointKey{}).(secure.Endpoint).Dial(ctx)
	}
	c := &Client{address: address, http: &http.Client{Transport: &http.Transport{DialContext: dial, MaxIdleConnsPerHost: 4, DisableCompression: true}}, askTimeout: 15 * time.Second}
	c.open, c.close = context.WithCancel(context.Background())
	var err error
	c.directory, err = directoryOf(address, token)
	return c, err
}

// Close ends all calls and connections.
func (c *Client) Close() {
	c.close()
	c.http.CloseIdleConnections()
}

// Open makes a request, and returns the body of an answer that says yes. Length is that of body, or -1.
func (c *Client) Open(ctx context.Context, method, path string, body io.Reader, length int64) (io.ReadCloser, error) {
	response, err := c.send(ctx, method, path, body, length)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// send calls the leader. The call, and the reading of its answer, end if another takes over.
func (c *Client) send(ctx context.Context, method, path string, body io.Reader, length int64) (*http.Response, error) {
	leader, err := c.Leader(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	unwatch := context.AfterFunc(leader.Tenure, func() { cancel(context.Cause(leader.Tenure)) })
	release := func() {
		unwatch()
		cancel(nil)
	}
	response, err := c.sendTo(ctx, leader.Endpoint, method, path, body, length)
	if errors.Is(err, ErrUnreachable) {
		c.Doubt(leader)
	}
	if err != nil {
		release()
		return nil, err
	}
	response.Body = releasing{response.Body, release}
	return response, nil
}

type releasing struct {
	io.ReadCloser
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}

func (c *Client) sendTo(ctx context.Context, to secure.Endpoint, method, path string, body io.Reader, length int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(context.WithValue(ctx, endpointKey{}, to), method, "http://"+to.Address+api.Prefix+path, body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = length
	request.Header.Set("Authorization", to.Token.Bearer())
	response, err := c.http.Do(request)
	switch {
	case errors.Is(err, secure.ErrWrongToken) || err == nil && response.StatusCode == http.StatusUnauthorized:
		if err == nil {
			_ = response.Body.Close()
		}
		return nil, fmt.Errorf("%w at %s: set %s or give --token-file", secure.ErrWrongToken, to.Address, secure.TokenVariable)
	case err != nil:
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, to.Address, cmp.Or(errors.Unwrap(err), err))
	case response.StatusCode < http.StatusMultipleChoices:
		return response, nil
	}
	defer response.Body.Close()
	var problem api.Problem
	if json.NewDecoder(io.LimitReader(response.Body, maxProblem)).Decode(&problem) != nil || len(problem.Errors) == 0 {
		problem.Errors = []string{fmt.Sprintf("%s answered %s", to.Address, response.Status)}
	}
	if response.StatusCode == http.StatusServiceUnavailable {
		return nil, fmt.Errorf("%w at %s: %s", ErrUnreachable, to.Address, problem.Errors[0])
	}
	return nil, &Refusal{response.StatusCode, strings.Join(problem.Errors, "; ")}
}

func exchange[Answer any](ctx context.Context, c *Client, method, path string, question any, onHeader ...func(http.Header)) (answer Answer, err error) {
	var encoded []byte
	if question != nil {
		if encoded, err = json.Marshal(question); err != nil {
			return answer, err
		}
	}
	ctx, release := c.whileAlive(ctx)
	defer release()
	response, err := c.send(ctx, method, path, bytes.NewReader(encoded), int64(len(encoded)))
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	for _, take := range onHeader {
		take(response.Header)
	}
	if encoded, err = io.ReadAll(response.Body); err != nil {
		return answer, fmt.Errorf("%w at %s: %w", ErrUnreachable, c.address, err)
	}
	if err := json.Unmarshal(encoded, &answer); err != nil {
		return answer, fmt.Errorf("%s does not answer as a JobManager does: %w", c.address, err)
	}
	return answer, nil
}

// whileAlive ends a call of any length if the JobManager stops answering questions.
func (c *Client) whileAlive(ctx context.Context) (_ context.Context, release func()) {
	if _, bounded := ctx.Deadline(); bounded {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(c.askTimeout / 3):
				if _, err := c.Overview(ctx); errors.Is(err, errSilent) {
					cancel(fmt.Errorf("%w, and may yet do what was asked", errSilent))
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func ask[Answer any](ctx context.Context, c *Client, path string) (Answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.askTimeout, errSilent)
	defer cancel()
	return exchange[Answer](ctx, c, http.MethodGet, path, nil)
}

func jobPath(job string) string {
	return "/jobs/" + strings.ReplaceAll(url.PathEscape(job), ".", "%2E")
}

// Overview describes the cluster.
func (c *Client) Overview(ctx context.Context) (api.Overview, error) {
	return ask[api.Overview](ctx, c, "/overview")
}

// Dashboard returns a link that signs a browser in.
func (c *Client) Dashboard(ctx context.Context) (string, error) {
	if _, err := c.Overview(ctx); err != nil {
		return "", err // or a wrong token would give a link that does not work
	}
	leader, err := c.Leader(ctx)
	if err != nil {
		return "", err
	}
	url, err := leader.URL(ctx)
	return leader.Token.Link(url), err
}

// Shutdown ends a cluster on YARN.
func (c *Client) Shutdown(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.askTimeout, errSilent)
	defer cancel()
	body, err := c.Open(ctx, http.MethodDelete, "/cluster", nil, 0)
	if err != nil {
		return err
	}
	return body.Close()
}

// TaskManagers lists those that are alive.
func (c *Client) TaskManagers(ctx context.Context) ([]api.TaskManager, error) {
	all, err := ask[api.TaskManagers](ctx, c, "/taskmanagers")
	return all.TaskManagers, err
}

// Platforms lists those of the JobManager and the TaskManagers, once each.
func (c *Client) Platforms(ctx context.Context) ([]string, error) {
	cluster, err := c.Overview(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := c.TaskManagers(ctx)
	platforms := []string{cluster.Platform}
	for _, node := range nodes {
		platforms = append(platforms, node.Platform)
	}
	return slices.Compact(slices.Sorted(slices.Values(platforms))), err
}

// Jobs lists them, oldest first.
func (c *Client) Jobs(ctx context.Context) ([]api.Summary, error) {
	all, err := ask[api.Jobs](ctx, c, "/jobs")
	return all.Jobs, err
}

// Job describes the job with an id, the start of one, or a name.
func (c *Client) Job(ctx context.Context, job string) (api.Job, error) {
	return ask[api.Job](ctx, c, jobPath(job)+"?tasks=true")
}

// Await is Job without the tasks, once the job has ended or wants input, or some time has passed.
func (c *Client) Await(ctx context.Context, job string, atMost time.Duration) (api.Job, error) {
	return ask[api.Job](ctx, c, jobPath(job)+"?tasks=false&wait="+url.QueryEscape(atMost.String()))
}

// Submit returns once the job has been built and, unless it is attached, has listed its input; or has failed to.
// Before that, accepted gets the job's id.
func (c *Client) Submit(ctx context.Context, submission api.Submission, accepted func(id string)) (api.Job, error) {
	return exchange[api.Job](ctx, c, http.MethodPost, "/jobs", submission, func(header http.Header) {
		accepted(strings.TrimPrefix(header.Get("Location"), api.Prefix+"/jobs/"))
	})
}

// Cancel returns once the job has ended.
func (c *Client) Cancel(ctx context.Context, job string) (api.Job, error) {
	return exchange[api.Job](ctx, c, http.MethodPatch, jobPath(job)+"?mode=cancel", nil)
}

// Savepoint returns once it is written.
func (c *Client) Savepoint(ctx context.Context, job, folder string) (api.Savepoint, error) {
	return exchange[api.Savepoint](ctx, c, http.MethodPost, jobPath(job)+"/savepoints", api.Stop{Folder: folder})
}

// Stop returns once the job has ended.
func (c *Client) Stop(ctx context.Context, job string, how api.Stop) (api.Savepoint, error) {
	return exchange[api.Savepoint](ctx, c, http.MethodPost, jobPath(job)+"/stop", how)
}

// Rescale returns once the job has been built again.
func (c *Client) Rescale(ctx context.Context, job string, parallelism int) (api.Job, error) {
	return exchange[api.Job](ctx, c, http.MethodPatch, fmt.Sprintf("%s/rescaling?parallelism=%d", jobPath(job), parallelism), nil)
}

// Upload sends a file of at most limit bytes, unless the JobManager has it, and returns its hash.
func (c *Client) Upload(ctx context.Context, path string, limit int64) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", path)
	} else if info.Size() > limit {
		return "", fmt.Errorf("%s has %s, and the cluster takes files of up to %s (the JobManager's --max-upload)", path, memory.Size(info.Size()), memory.Size(limit))
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash, err := blobs.Hash(file)
	if err != nil {
		return "", err
	}
	ctx, release := c.whileAlive(ctx)
	defer release()
	body, err := c.Open(ctx, http.MethodHead, "/files/"+hash, nil, 0)
	if _, lacks := errors.AsType[*Refusal](err); lacks {
		size, _ := file.Seek(0, io.SeekCurrent) // a wrong size fails the hash
		body, err = c.Open(ctx, http.MethodPut, "/files/"+hash, io.NewSectionReader(file, 0, size), size)
	}
	if err != nil {
		return "", err
	}
	return hash, body.Close()
}
