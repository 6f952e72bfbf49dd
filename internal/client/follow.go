package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
)

const (
	// patience is how long a client that follows a job waits for its JobManager to come back.
	patience    = 2 * time.Minute
	retryEvery  = 100 * time.Millisecond
	remindEvery = 2 * time.Second
)

// persist repeats a call for as long as the JobManager cannot be reached, up to patience.
func persist[T any](ctx context.Context, call func() (T, error), away func(error)) (T, error) {
	for began := time.Now(); ; away = func(error) {} {
		result, err := call()
		if !errors.Is(err, ErrUnreachable) || time.Since(began) > patience || ctx.Err() != nil {
			return result, err
		}
		away(err)
		time.Sleep(retryEvery)
	}
}

// follower reads one of a job's growing files, going on where it was if the connection breaks.
type follower struct {
	ctx    context.Context
	client *Client
	path   string
	query  url.Values
	offset int64
	body   io.ReadCloser
}

func (f *follower) Read(into []byte) (int, error) {
	for {
		if f.body == nil {
			f.query.Set("offset", strconv.FormatInt(f.offset, 10))
			var err error
			if f.body, err = persist(f.ctx, func() (io.ReadCloser, error) {
				return f.client.Open(f.ctx, http.MethodGet, f.path+"?"+f.query.Encode(), nil, 0)
			}, func(error) {}); err != nil {
				return 0, err
			}
		}
		n, err := f.body.Read(into)
		if f.offset += int64(n); err != nil {
			_ = f.body.Close()
			f.body = nil
		}
		if n > 0 || errors.Is(err, io.EOF) {
			if !errors.Is(err, io.EOF) {
				err = nil
			}
			return n, err
		}
	}
}

// Stdout copies a job's standard output, until the job ends if follow is set.
func (c *Client) Stdout(ctx context.Context, job string, follow bool, to io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err := io.Copy(to, &follower{ctx: ctx, client: c, path: jobPath(job) + "/stdout", query: url.Values{"follow": {strconv.FormatBool(follow)}}})
	return err
}

// remind keeps a cluster for one job from ending while a slow reader, such as a pager, holds this client up.
func (c *Client) remind(ctx context.Context, job string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(remindEvery):
		}
		if body, err := c.Open(ctx, http.MethodGet, jobPath(job)+"/stdout?tail=0", nil, 0); err == nil {
			_ = body.Close()
		}
	}
}

// Collected passes on what a job has committed to the sinks that collect records in its client.
func (c *Client) Collected(ctx context.Context, job string, take func(api.Collected) error) error {
	return c.eachLine(ctx, jobPath(job)+"/collected", url.Values{}, func(text []byte) error {
		var commit api.Collected
		if json.Unmarshal(text, &commit) != nil {
			return nil //nolint:nilerr // a crash cut it short, so the commit was made again
		}
		return take(commit)
	})
}

// LogFilter picks lines. An empty field matches all.
type LogFilter struct{ Operator, Subtask string }

// Logs passes on the lines of a job's log, until the job ends if follow is set.
func (c *Client) Logs(ctx context.Context, job string, follow bool, filter LogFilter, take func(api.LogLine) error) error {
	query := url.Values{"follow": {strconv.FormatBool(follow)}, "operator": {filter.Operator}, "subtask": {filter.Subtask}}
	return c.eachLine(ctx, jobPath(job)+"/logs", query, func(text []byte) error {
		var line api.LogLine
		if json.Unmarshal(text, &line) != nil {
			line.Message = fmt.Sprintf("(a line that a crash cut short) %s", text)
		}
		return take(line)
	})
}

func (c *Client) eachLine(ctx context.Context, path string, query url.Values, take func([]byte) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for lines := bufio.NewReader(&follower{ctx: ctx, client: c, path: path, query: query}); ; {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = take(text)
		}
		if err != nil {
			return err
		}
	}
}
