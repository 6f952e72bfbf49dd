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
	"strings"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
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
