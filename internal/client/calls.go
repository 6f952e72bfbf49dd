package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/memory"
)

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
