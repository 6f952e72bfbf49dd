package yarn

import (
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/hosting"
)

type withJob struct {
	hosting.Cluster
	job hosting.Job
}

func (c withJob) Jobs() []hosting.Job { return []hosting.Job{c.job} }

func TestAClusterForOneJobWaitsOnlyForAClientThatFetches(t *testing.T) {
	ago := func(length time.Duration) time.Time { return time.Now().Add(-length) }
	for name, c := range map[string]struct {
		began, ended, fetched time.Duration
		over                  bool
	}{
		"the job has just ended":   {time.Hour, 0, time.Hour, false},
		"the client has gone":      {time.Hour, time.Minute, time.Minute, true},
		"the client is slow":       {time.Hour, time.Minute, 0, false},
		"the client never ends":    {time.Hour, time.Hour, 0, true},
		"the master has just come": {0, time.Minute, time.Hour, false},
	} {
		job := hosting.Job{Summary: api.Summary{Name: "count", Status: api.Finished, Ended: ago(c.ended)}, Stopped: true, Attached: true, Fetched: ago(c.fetched)}
		m := &master{jobManager: withJob{job: job}}
		m.OneJob = true
		if end, over := m.endOfOneJob(ago(c.began)); over != c.over || end.reason != "the job count was stopped" {
			t.Errorf("when %s it gives %v and %v", name, end, over)
		}
	}
}
