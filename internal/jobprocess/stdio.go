package jobprocess

import (
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/sluice-engine/sluice/internal/protocol"
)

// SpoolFolder holds standard output back, in a job's home.
const SpoolFolder = "spool"

// Stdout is the job's standard output, which the client prints. Each Write stays in one piece.
func (p *Parent) Stdout() io.Writer { return output{p, protocol.Output{}} }

// Collected takes the commits that the client is to make.
func (p *Parent) Collected() io.Writer { return output{p, protocol.Output{Collected: true}} }

// Header implements build.SharedStdout.
func (p *Parent) Header(name string) io.Writer { return output{p, protocol.Output{Header: name}} }

// Hold implements build.SharedStdout.
func (p *Parent) Hold(name string) io.Writer { return output{p, protocol.Output{Spool: name}} }

// Held implements build.SharedStdout.
func (p *Parent) Held(name string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(p.Home, SpoolFolder, name))
}

type output struct {
	parent *Parent
	protocol.Output
}

func (o output) Write(text []byte) (int, error) {
	o.Data = text
	o.parent.link.WaitForRoom()
	o.parent.Send(o.Output)
	return len(text), nil
}

// Stdin is the job's standard input, which the client reads. Closing it ends a Read that waits.
func (p *Parent) Stdin() io.ReadCloser { return &input{parent: p, closed: make(chan struct{})} }

type input struct {
	parent  *Parent
	offset  int64
	unread  []byte
	err     error
	closed  chan struct{}
	closing sync.Once
}

func (in *input) Read(into []byte) (int, error) {
	if len(in.unread) == 0 && in.err == nil {
		in.parent.Send(protocol.InputWanted{Offset: in.offset})
		select {
		case next := <-in.parent.input:
			if in.unread, in.err = next.Data, next.Err; len(next.Data) == 0 && next.Err == nil {
				in.err = io.EOF
			}
		case <-in.closed:
			in.err = os.ErrClosed
		}
	}
	n := copy(into, in.unread)
	in.unread, in.offset = in.unread[n:], in.offset+int64(n)
	return n, in.err
}

func (in *input) Close() error {
	in.closing.Do(func() { close(in.closed) })
	return nil
}
