package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/watch"
)

// Program is a job's code and arguments.
type Program struct {
	// Builtin names a built-in job, or else Binaries has a file for each platform.
	Builtin  string
	Binaries []string
	Args     []string
	// Collect, if set, is given what the job has collected, once it has succeeded.
	Collect func(api.Collected) error
}

// Run submits a job with the settings of the SLUICE_ variables. Unless it is to
// detach, it then stands in for the job's process until the job ends.
func Run(s *settings.Settings, out *console.Console, program Program) (job api.Job, err error) {
	c, err := Connect(s.JobManager, s.TokenFile)
	if err != nil {
		return job, err
	}
	ctx := context.Background()
	submission, err := c.prepare(ctx, s, program)
	if err != nil {
		return job, err
	}
	signals, release := watch.Signals()
	defer release()
	job, err = c.start(ctx, submission, signals, out)
	switch refusal, refused := errors.AsType[*Refusal](err); {
	case refused && refusal.Status == http.StatusBadRequest:
		return job, control.Misuse{Err: err}
	case err != nil:
		return job, err
	case s.Detach && job.Error == "":
		_, err = fmt.Fprintln(s.Stdout, job.ID)
		return job, err
	}
	c.obey(ctx, signals, job, out)
	if job, err = c.attach(ctx, job, s, out); err == nil && program.Collect != nil {
		err = c.Collected(ctx, job.ID, program.Collect)
	}
	if err == nil {
		out.Print("%s", watch.Summarize(job))
	}
	return job, err
}

// start is Submit, during which a signal cancels the job.
func (c *Client) start(ctx context.Context, submission api.Submission, signals <-chan os.Signal, out *console.Console) (job api.Job, err error) {
	var id string
	early, accepted, answered := make(chan os.Signal, 1), make(chan struct{}), make(chan struct{})
	defer close(early)
	go watch.Obey(early, api.Job{}, nil, func(error) {
		<-accepted
		_, _ = c.Cancel(ctx, id) // the answer says what came of it
	}, out)
	go func() {
		defer close(answered)
		job, err = c.Submit(ctx, submission, func(given string) {
			id = given
			close(accepted)
		})
	}()
	for {
		select {
		case received := <-signals:
			early <- received
		case <-answered:
			if id == "" || !errors.Is(err, ErrUnreachable) {
				return job, err
			} else if !submission.Attached {
				return job, outlived(id, err)
			}
			return api.Job{Summary: api.Summary{ID: id}}, nil // attach waits for the JobManager
		}
	}
}

func outlived(id string, cause error) error {
	return fmt.Errorf("%w\n  the job %s goes on when its JobManager is started again or replaced", cause, id)
}

func (c *Client) obey(ctx context.Context, signals <-chan os.Signal, job api.Job, out *console.Console) {
	go watch.Obey(signals, job, func() error {
		_, err := c.Stop(ctx, job.ID, api.Stop{})
		return err
	}, func(cause error) {
		if _, err := c.Cancel(ctx, job.ID); errors.Is(err, ErrUnreachable) {
			out.Print("the job %s was not cancelled, and another signal leaves it running: %v", job.ID, err)
		} else if !strings.HasPrefix(cause.Error(), "cancelled") {
			out.Print("the job could not be stopped: %v", cause)
		}
	}, out)
}

func (c *Client) prepare(ctx context.Context, s *settings.Settings, program Program) (api.Submission, error) {
	folder, err := os.Getwd()
	submission := api.Submission{Builtin: program.Builtin, Args: program.Args, Folder: folder, Settings: settings.Given(), Files: map[string]string{}, Attached: !s.Detach}
	submission.Settings["name"] = s.Name
	for _, text := range slices.Concat(program.Args, []string{folder}, slices.Collect(maps.Values(submission.Settings))) {
		if !utf8.ValidString(text) {
			return submission, control.Misusef("%q is not UTF-8, which all that is sent to a cluster must be", text)
		}
	}
	if err != nil || program.Builtin != "" && len(s.Ship) == 0 {
		return submission, err
	}
	cluster, err := c.Overview(ctx)
	if err != nil {
		return submission, err
	}
	for name, path := range s.Ship {
		if submission.Files[name], err = c.Upload(ctx, path, cluster.MaxUpload); err != nil {
			return submission, fmt.Errorf("shipping %s: %w", name, err)
		}
	}
	if program.Builtin == "" {
		submission.Binaries, err = c.uploadBinaries(ctx, cluster, program.Binaries)
	}
	return submission, err
}

func (c *Client) uploadBinaries(ctx context.Context, cluster api.Overview, paths []string) (hashes []string, err error) {
	hashes = make([]string, len(paths))
	for i := 0; i < len(paths) && err == nil; i++ {
		hashes[i], err = c.Upload(ctx, paths[i], cluster.MaxUpload)
	}
	return hashes, err
}

func (c *Client) attach(ctx context.Context, job api.Job, s *settings.Settings, out *console.Console) (api.Job, error) {
	id := job.ID
	streams, whileWanted := errgroup.WithContext(ctx)
	streams.Go(func() error { return c.Stdout(whileWanted, id, true, s.Stdout) })
	streams.Go(func() error {
		return c.Logs(whileWanted, id, true, LogFilter{}, func(line api.LogLine) error {
			// What a program that never ran has printed is in its error.
			if (job.Status != api.Failed || job.Operators != nil) && (line.From != api.FromJobManager || line.Level != "INFO") {
				out.Print("%s", Spell(line))
			}
			return nil
		})
	})
	last, err := c.watch(whileWanted, job, s, out)
	if whileWanted.Err() != nil || err == nil {
		go c.remind(whileWanted, id)
		err = streams.Wait()
	}
	switch {
	case errors.Is(err, ErrUnreachable):
		err = outlived(id, err)
	case err != nil:
		_, _ = c.Cancel(ctx, id) // its results have nowhere to go
	case last.Error != "":
		err = &control.Portable{Text: last.Error, Misuse: last.Misuse}
	}
	return last, err
}

// watch shows progress and passes on standard input, until the job has ended.
func (c *Client) watch(ctx context.Context, job api.Job, s *settings.Settings, out *console.Console) (_ api.Job, err error) {
	defer out.Erase()
	id, line, sending, every := job.ID, watch.NewLine(out), false, time.Second
	if console.IsTerminal(os.Stderr) {
		every = watch.RedrawEvery
	}
	for !job.Status.Ended() && err == nil {
		if line.Show(job.Progress); job.WantsInput && !sending {
			sending = true
			go func() {
				// The job fails if its input is cut short, and says so. The struct keeps the request from closing it.
				if body, err := c.Open(ctx, http.MethodPost, jobPath(id)+"/stdin", struct{ io.Reader }{s.Stdin}, -1); err == nil {
					_ = body.Close()
				}
			}()
		}
		job, err = persist(ctx, func() (api.Job, error) { return c.Await(ctx, id, every) }, func(cause error) {
			out.Print("%v; waiting up to %v for it to come back", cause, patience)
		})
	}
	return job, err
}

// Spell is a log line as an embedded run would print it.
func Spell(line api.LogLine) string {
	var details []string
	if line.Operator != "" {
		details = append(details, "operator: "+line.Operator)
	}
	if line.Subtask != "" {
		details = append(details, "subtask: "+line.Subtask)
	}
	for _, name := range slices.Sorted(maps.Keys(line.Fields)) {
		details = append(details, name+": "+line.Fields[name])
	}
	var level slog.Level
	_ = level.UnmarshalText([]byte(line.Level)) // what a process has printed has none
	return console.Spell(level, line.Message, details)
}
