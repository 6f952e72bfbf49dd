package dataflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/dashboard"
	"github.com/sluice-engine/sluice/internal/diagnosis"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/settings"
)

// errCancelled ends a job that is cancelled through its dashboard.
var errCancelled = errors.New("it was cancelled through --ui")

// Dashboard returns a link that signs a browser in to the job's dashboard within
// the next ten minutes. It is "" for a job that was started without WithUI.
func (j *Job) Dashboard() string {
	if j.ui == nil {
		return ""
	}
	return j.ui.Link()
}

// openUI opens the dashboard's port, if the job is to have one, and has it record the job's log.
func (j *Job) openUI(s *settings.Settings) (err error) {
	if s.UI == "" {
		return nil
	}
	if j.ui, err = dashboard.Listen(s.UI, secure.Token(cmp.Or(s.UIToken, rand.Text()))); err != nil {
		return Usagef("%v", err)
	}
	s.Logger = s.Found.HideFrom(j.ui.Recording(s.Logger))
	return nil
}

func (j *Job) serveUI(s *settings.Settings) {
	summary := api.Summary{ID: dashboard.Node, Name: s.Name, Parallelism: s.Parallelism, Submitted: time.Now().UTC()}
	j.ui.Serve(dashboard.Job{
		Slots: s.Slots, Memory: s.Memory,
		Describe: func(tasks bool) api.Job {
			return j.describeForUI(api.Job{Summary: summary, CheckpointDir: s.CheckpointDir}, tasks)
		},
		Cancel: func() {
			j.submitted.Cancel(errCancelled)
			_ = j.submitted.Wait() // the answer describes it
		},
		Savepoint: func(ctx context.Context, how api.Stop, stop bool) (api.Savepoint, error) {
			return j.request(ctx, s, how, stop)
		},
	}, s.Logger)
}

func (j *Job) describeForUI(job api.Job, tasks bool) api.Job {
	status := j.submitted.Status(tasks)
	job.Progress, job.Status = status.Progress, api.Running
	if status.Restarting {
		job.Status = api.Restarting
	} else if status.Ended {
		job.Status, job.Ended = api.Finished, time.Now().UTC()
		if err := j.submitted.Wait(); errors.Is(err, errCancelled) {
			job.Status = api.Canceled
		} else if err != nil {
			job.Status, job.Error = api.Failed, err.Error()
		}
	}
	diagnosis.Add(&job)
	return job
}
