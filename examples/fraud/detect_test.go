package main

import (
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobtest"
)

func minute(n int) time.Time { return time.Date(2024, 3, 1, 12, n, 0, 0, time.UTC) }

type bank struct {
	payments *jobtest.Input[Payment]
	changes  *jobtest.Input[Rule]
	alerts   *jobtest.Output[Alert]
}

func openBank(job *jobtest.Job) bank {
	b := bank{
		payments: jobtest.NewTimedInput(job, func(p Payment) time.Time { return p.At }),
		changes:  jobtest.NewInput[Rule](job),
		alerts:   jobtest.NewOutput[Alert](job),
	}
	job.Start(b.define)
	return b
}

func (b bank) define(env *dataflow.Env) error {
	first := values.Slice(env, []Rule{{"burst", 100, 10 * time.Minute}})
	b.alerts.Collect(detect(b.payments.Stream(env), first, b.changes.Stream(env)))
	return nil
}

func TestPaymentsAreJudgedInTimeOrder(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		b := openBank(job)
		b.payments.Send(Payment{"ann", minute(9), 60}, Payment{"ann", minute(0), 50})
		b.payments.Send(Payment{"bob", minute(0), 50}, Payment{"bob", minute(10), 60})
		b.alerts.Expect()
		b.payments.Watermark(minute(10))
		b.alerts.Expect(Alert{"burst", "ann", minute(9), 110})
	})
}

func TestRulesChangeWhileTheJobRuns(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		b := openBank(job)
		for i, rule := range []Rule{{"burst", 500, time.Hour}, {"burst", 150, time.Hour}, {Name: "burst"}} {
			b.changes.Send(rule)
			b.payments.Send(Payment{"ann", minute(i), 100})
			b.payments.Watermark(minute(i))
		}
		b.alerts.Expect(Alert{"burst", "ann", minute(1), 200})
	})
}

func TestPaymentsAreForgottenAfterADay(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		b := openBank(job)
		b.changes.Send(Rule{"weekly", 100, 7 * 24 * time.Hour})
		nextDay := minute(1).Add(memory)
		b.payments.Send(Payment{"ann", minute(0), 40}, Payment{"ann", minute(2), 30}, Payment{"ann", nextDay, 80})
		job.Finish()
		b.alerts.Expect(Alert{"weekly", "ann", nextDay, 110})
	})
}

func TestACrashLosesAndRepeatsNothing(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		b := openBank(job)
		b.payments.Send(Payment{"ann", minute(0), 50})
		b.payments.Watermark(minute(0))
		job.Checkpoint()
		b.payments.Send(Payment{"ann", minute(1), 60})
		b.payments.Watermark(minute(1))

		job.Crash()
		b.alerts.Expect()
		job.Start(b.define, dataflow.WithParallelism(5))
		b.alerts.Expect(Alert{"burst", "ann", minute(1), 110})
	})
}
