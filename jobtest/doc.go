// Package jobtest tests a streaming job step by step: feed it records and
// watermarks, move the clock, crash and restore it, and check its output.
//
//	jobtest.Test(t, func(t *testing.T, job *jobtest.Job) {
//		clicks := jobtest.NewTimedInput(job, func(c Click) time.Time { return c.At })
//		visits := jobtest.NewOutput[Visit](job)
//		define := func(env *dataflow.Env) error {
//			visits.Collect(findVisits(clicks.Stream(env)))
//			return nil
//		}
//		job.Start(define)
//		clicks.Send(Click{"ann", noon})
//		job.Checkpoint()
//		job.Crash()
//		job.Start(define, dataflow.WithParallelism(5))
//		clicks.Watermark(noon.Add(time.Hour))
//		visits.Expect(Visit{"ann", 1})
//	})
//
// The job runs on the real engine, in a [testing/synctest] bubble. Each step
// returns when the job has done all that follows from it, so a test never waits
// or polls. If the job fails, the test ends at that step with the job's error.
//
// The clock starts at midnight UTC on 1 January 2000, and stands still between
// steps. The job's files, checkpoints included, are in memory.
package jobtest
