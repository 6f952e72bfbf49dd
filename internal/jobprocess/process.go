// Package jobprocess is a job's binary as a daemon's child, and the daemon as
// that child sees it. They talk over a pair of sockets, so the child opens no port.
package jobprocess

import (
	"cmp"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/secrets"
	"github.com/sluice-engine/sluice/internal/settings"
)

const (
	// childVariable is set for a process that has a link as descriptor 3, and gets connections on 4.
	childVariable = "SLUICE_CHILD"
	// startTimeout is how long a program may take to reach dataflow.Main.
	startTimeout = time.Minute
	// exitPatience is how long a process has to exit once it has closed its link.
	exitPatience = time.Second
)

// Process is a coordinator or a worker. Messages can be sent to it before it runs.
type Process struct {
	*protocol.Link
	// title is what it is called in errors.
	title       string
	connections *net.UnixConn
	childEnds   []*os.File
	// secrets are taken out of what it prints.
	secrets *secrets.Set
	// exited is closed once state and lastWords are final.
	exited    chan struct{}
	state     *os.ProcessState
	lastWords []string
}

// Site is what a daemon has to run a job's processes with.
type Site struct {
	// Find returns the path of an uploaded file.
	Find func(hash string) (string, error)
	// Scratch is a folder for what lasts only as long as a process.
	Scratch string
}

// New returns a Process that does not run yet. Run must follow.
func New(title string) (*Process, error) {
	p := &Process{title: title, exited: make(chan struct{})}
	messages, err := p.pair(unix.SOCK_STREAM)
	if err == nil {
		if p.connections, err = p.pair(unix.SOCK_DGRAM); err != nil {
			err = errors.Join(err, messages.Close(), p.childEnds[0].Close())
		}
	}
	if err != nil {
		return nil, control.Lostf("%s could not be started: %v", title, err)
	}
	p.Link = link.NewTyped[protocol.Message](messages, startTimeout)
	return p, nil
}

// Run starts the program, passes its messages and what it prints to take, and
// returns when it is gone, with the reason. Begin is sent
// when the process is ready, after all that was sent before.
func (p *Process) Run(site Site, program protocol.Program, begin protocol.Begin, take func(protocol.Message)) error {
	defer p.connections.Close()
	defer p.Close()
	folder, err := os.MkdirTemp(site.Scratch, "job-")
	defer os.RemoveAll(folder)
	var command *exec.Cmd
	if begin.Shipped = filepath.Join(folder, "files"); err == nil {
		given, _ := settings.Parse(program.Settings) // the process says what is wrong with them
		p.secrets = given.Secrets.AsSeenFrom(program.Folder).Load()
		command, err = prepare(site, program, begin.Shipped, given.Env)
	}
	if err == nil {
		err = p.start(command, folder, take)
	}
	for _, end := range p.childEnds {
		_ = end.Close() // the child has its own
	}
	if err != nil {
		return control.Lostf("%s could not be started: %v", p.title, err)
	}
	greeted, cause := p.listen(begin, take)
	if errors.Is(cause, link.ErrClosed) { // it is on its way out, and its status says why
		select {
		case <-p.exited:
		case <-time.After(exitPatience):
		}
	}
	_ = unix.Kill(-command.Process.Pid, unix.SIGKILL) // with whatever it has started
	<-p.exited
	return p.explain(greeted, cause)
}

func (p *Process) listen(begin protocol.Begin, take func(protocol.Message)) (greeted bool, cause error) {
	for {
		message, err := p.Receive()
		if err != nil {
			return greeted, err
		}
		switch body := message.Body.(type) {
		case protocol.Hello:
			greeted = true
			p.SetTimeout(begin.Timeout)
			p.Send(protocol.Message{Body: begin})
		case protocol.Failed:
			return greeted, body.Err
		default:
			take(message)
		}
	}
}

// Kill makes Run end the process at once, or as soon as it has started.
func (p *Process) Kill() { _ = p.Fail(errors.New("it was no longer wanted")) }

// Hand passes the process a connection that another worker has made to the TaskManager.
func (p *Process) Hand(conn *net.TCPConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(descriptor uintptr) {
		_, _, err = p.connections.WriteMsgUnix([]byte{0}, unix.UnixRights(int(descriptor)), nil)
	})
	return cmp.Or(closed, err)
}
