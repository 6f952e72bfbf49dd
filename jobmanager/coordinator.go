package jobmanager

import (
	"context"
	"fmt"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/jobprocess"
	"github.com/sluice-engine/sluice/internal/protocol"
)

// coordinator is the process that lists a job's input and commits its output.
type coordinator struct {
	*jobprocess.Process
	answers chan any
	// gone is closed once cause is set.
	gone  chan struct{}
	cause error
}

func (l *launch) startCoordinator(ctx context.Context) (*graph.Plan, error) {
	j, s := l.job, l.job.server
	process, err := jobprocess.New("the job's coordinator")
	if err != nil {
		return nil, err
	}
	c := &coordinator{Process: process, answers: make(chan any, 1), gone: make(chan struct{})}
	l.coordinator = c
	go func() {
		defer close(c.gone)
		defer context.AfterFunc(s.closing, c.Kill)()
		site := jobprocess.Site{Find: s.findUpload, Scratch: s.dir.Scratch}
		begin := protocol.Begin{Timeout: s.HeartbeatTimeout, Home: j.home, Epochs: j.epochs(), JobID: j.Program.ID, Term: s.term(), Detached: !j.Attached}
		c.cause = c.Run(site, l.program, begin, func(message protocol.Message) {
			switch message.Body.(type) {
			case protocol.Planned, protocol.Return:
				c.answers <- message.Body
			case protocol.Settle:
				c.Send(protocol.Message{Body: protocol.Settle{Err: control.Port(j.settle())}})
			default:
				j.take(api.FromCoordinator, message.Body)
			}
		})
	}()
	stop := context.AfterFunc(ctx, c.Kill)
	planned, err := answerOf[protocol.Planned](c)
	if !stop() {
		c.end()
		return nil, context.Cause(j.ctx)
	}
	if err == nil && !planned.Plan.Streaming {
		j.stdout.rewind() // a commit that was cut short prints it all again
	}
	return planned.Plan, err
}

func answerOf[Answer any](c *coordinator) (answer Answer, err error) {
	var body any
	select {
	case body = <-c.answers:
	case <-c.gone:
		if len(c.answers) == 0 {
			return answer, c.cause
		}
		body = <-c.answers
	}
	answer, expected := body.(Answer)
	if !expected {
		c.end()
		return answer, control.Lostf("the job's coordinator sent a %T out of turn", body)
	}
	return answer, nil
}

func (c *coordinator) end() {
	c.Kill()
	<-c.gone
}

func (c *coordinator) isGone() bool {
	select {
	case <-c.gone:
		return true
	default:
		return false
	}
}

// call is a control.Caller. A coordinator that has died is replaced at the next Start.
func (l *launch) call(ctx context.Context, call control.Call) control.Return {
	if call.Method == control.CallStart && l.coordinator.isGone() {
		plan, err := l.startCoordinator(ctx)
		if err == nil {
			if err = plan.Match(&l.plan.Graph); err != nil {
				err = fmt.Errorf("the job's new coordinator has built another job than the first: %w", err)
			}
		}
		if err != nil {
			return control.Return{Err: err}
		}
	}
	c := l.coordinator
	c.Send(protocol.Message{Body: protocol.Call(call)})
	defer context.AfterFunc(ctx, func() { c.Send(protocol.Message{Body: protocol.Interrupt{}}) })()
	returned, err := answerOf[protocol.Return](c)
	if err != nil {
		return control.Return{Err: err}
	}
	if j := l.job; call.Method == control.CallStart && returned.Err == nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.begun = true
		j.announce()
	}
	return control.Return(returned)
}
