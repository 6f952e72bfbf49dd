package main

import (
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobtest"
	op "github.com/sluice-engine/sluice/operators"
)

func TestClicksBecomeSessionsAcrossACrash(t *testing.T) {
	at := func(minute int) time.Time { return time.Date(2025, 3, 1, 12, minute, 0, 0, time.UTC) }
	users := map[int64]*user{1: {1, "NO"}}
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		clicks, sessions := jobtest.NewTimedInput(job, func(c click) time.Time { return c.At }), jobtest.NewOutput[session](job)
		define := func(env *dataflow.Env) error {
			sessions.Collect(sessionsOf(op.Map(clicks.Stream(env), func(c click) click { return withCountry(c, users[c.User]) })))
			return nil
		}
		job.Start(define)
		clicks.Send(click{User: 1, At: at(0)}, click{User: 2, At: at(5)}, click{User: 1, At: at(40)})
		job.Checkpoint()
		job.Crash()
		job.Start(define, dataflow.WithParallelism(3))
		clicks.Send(click{User: 1, At: at(20)}, click{User: 2, At: at(50)}) // the first joins two sessions
		clicks.Watermark(at(75))
		sessions.Expect(
			session{UserID: 1, Started: at(0), Ended: at(40), Country: "NO", Clicks: 3},
			session{UserID: 2, Started: at(5), Ended: at(5), Clicks: 1},
		)
	})
}
