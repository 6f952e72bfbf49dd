package jobprocess

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/mailbox"
	"github.com/sluice-engine/sluice/internal/protocol"
)

// mark is how a JobManager knows a job's binary: the linker keeps it only if Attach is called.
const mark = protocol.MarkPrefix + protocol.Version + ";"

// Parent is the daemon that has started this process.
type Parent struct {
	protocol.Begin
	// Inbox has the messages that are not about standard input.
	Inbox *mailbox.Box[any]

	link        *protocol.Link
	connections *net.UnixConn
	input       chan protocol.Input
	settled     chan error
}

// IsChild reports whether a daemon has started this process.
func IsChild() bool { return os.Getenv(childVariable) != "" }

// Attach greets the daemon. From then on the process exits if the daemon goes or falls silent.
func Attach() (*Parent, error) {
	messages, err := adopt(3)
	connections, other := adopt(4)
	if err := errors.Join(err, other, os.Unsetenv(childVariable)); err != nil {
		return nil, fmt.Errorf("%s is set, but no Sluice daemon started this process: %w", childVariable, err)
	}
	p := &Parent{
		Inbox: mailbox.New[any](), link: link.NewTyped[protocol.Message](messages, startTimeout),
		connections: connections.(*net.UnixConn), input: make(chan protocol.Input, 1), settled: make(chan error, 1),
	}
	p.Send(protocol.Hello{Mark: mark})
	begun := make(chan protocol.Begin)
	go p.listen(begun)
	p.Begin = <-begun
	return p, nil
}

func (p *Parent) listen(begun chan<- protocol.Begin) {
	for {
		message, err := p.link.Receive()
		if err != nil {
			// A daemon closes the link of a process that it is about to kill, and would log these words.
			if !errors.Is(err, link.ErrClosed) {
				fmt.Fprintf(os.Stderr, "its daemon is gone: %v\n", err)
			}
			os.Exit(1)
		}
		switch body := message.Body.(type) {
		case protocol.Begin:
			p.link.SetTimeout(body.Timeout)
			begun <- body
		case protocol.Input:
			p.input <- body
		case protocol.Settle:
			p.settled <- body.Err
		default:
			p.Inbox.Put(body)
		}
	}
}

// Send sends the daemon a message, without waiting.
func (p *Parent) Send(body any) { p.link.Send(protocol.Message{Body: body}) }

// Owner implements coordinator.Cluster.
func (p *Parent) Owner() checkpoint.Owner { return checkpoint.Owner{Job: p.JobID, Term: p.Term} }

// Settle implements coordinator.Cluster.
func (p *Parent) Settle() error {
	p.Send(protocol.Settle{})
	return <-p.settled
}

// Report is Send for a task's report.
func (p *Parent) Report(report control.Report) { p.Send(report.MapError(control.Port)) }

// Logger writes to the job's log.
func (p *Parent) Logger() *slog.Logger {
	return api.NewLogger(func(line api.LogLine) {
		p.link.WaitForRoom()
		p.Send(protocol.Log(line))
	})
}

// Leave sends what is queued and, if there is one, why the process cannot go on. The caller then exits.
func (p *Parent) Leave(cause error) {
	if cause != nil {
		p.Send(protocol.Failed{Err: control.Port(cause)})
	}
	p.link.Flush()
}
