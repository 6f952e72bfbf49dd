// Package jobprocess is a job's binary as a daemon's child, and the daemon as
// that child sees it. They talk over a pair of sockets, so the child opens no port.
package jobprocess

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/settings"
)

const (
	// childVariable is set for a process that has a link as descriptor 3, and gets connections on 4.
	childVariable = "SLUICE_CHILD"
	// startTimeout is how long a program may take to reach dataflow.Main.
	startTimeout = time.Minute
	// exitPatience is how long a process has to exit once it has closed its link.
	exitPatience = time.Second
	// maxLastWords bounds what a process has printed in the account of its end.
	maxLastWords = 12
	maxLine      = 64 << 10
)

// Process is a coordinator or a worker. Messages can be sent to it before it runs.
type Process struct {
	*protocol.Link
	// title is what it is called in errors.
	title       string
	connections *net.UnixConn
	childEnds   []*os.File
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

func (p *Process) pair(kind int) (*net.UnixConn, error) {
	syscall.ForkLock.RLock()
	ends, err := unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	p.childEnds = append(p.childEnds, os.NewFile(uintptr(ends[1]), "link"))
	conn, err := adopt(ends[0])
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// adopt turns a descriptor into a connection that no child inherits.
func adopt(descriptor int) (net.Conn, error) {
	file := os.NewFile(uintptr(descriptor), "link")
	defer file.Close()
	return net.FileConn(file)
}

// Run starts the program, passes its messages and what it prints to take, and
// returns when it is gone, with the reason.  Begin is
// sent when the process is ready, after all that was sent before.
func (p *Process) Run(site Site, program protocol.Program, begin protocol.Begin, take func(protocol.Message)) error {
	defer p.connections.Close()
	defer p.Close()
	folder, err := os.MkdirTemp(site.Scratch, "job-")
	defer os.RemoveAll(folder)
	var command *exec.Cmd
	if begin.Shipped = filepath.Join(folder, "files"); err == nil {
		command, err = prepare(site, program, begin.Shipped)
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

func prepare(site Site, program protocol.Program, shipped string) (*exec.Cmd, error) {
	for name, hash := range program.Files {
		path, err := site.Find(hash)
		if err = cmp.Or(api.CheckFileName(name), err); err != nil {
			return nil, err
		}
		name = filepath.Join(shipped, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.Link(path, name)); err != nil {
			return nil, err
		}
	}
	path, err := os.Executable()
	args := []string{path, "run", program.Builtin}
	if program.Builtin == "" {
		path, err = site.Find(program.Binaries[blobs.Platform])
		args = []string{program.Name}
	}
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SLUICE_") || strings.HasPrefix(v, "PWD=") })
	for name, value := range program.Settings {
		env = append(env, settings.Variable(name)+"="+value)
	}
	return &exec.Cmd{Path: path, Args: slices.Concat(args, program.Args), Env: append(env, childVariable+"=1", "PWD="+program.Folder), Dir: program.Folder}, err
}

func (p *Process) start(command *exec.Cmd, folder string, take func(protocol.Message)) error {
	say := func(level, text string) {
		take(protocol.Message{Body: protocol.Log{Time: time.Now().UTC(), Level: level, Message: text}})
	}
	if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
		if command.Dir != "" {
			say("WARN", fmt.Sprintf("%s has no folder %s, so a relative path names nothing there", p.title, command.Dir))
		}
		// A folder that has been removed takes no file, where any other would swallow output.
		command.Dir = filepath.Join(folder, "nowhere")
		if err := os.Mkdir(command.Dir, 0o700); err != nil {
			return err
		}
		defer os.Remove(command.Dir)
	}
	printed, printing, err := os.Pipe()
	if err != nil {
		return err
	}
	defer printing.Close()
	command.Stdout, command.Stderr, command.ExtraFiles, command.SysProcAttr = printing, printing, p.childEnds, childAttributes()
	started := make(chan error)
	go func() {
		defer close(p.exited)
		defer printed.Close()
		// The child is killed when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		running, err := startWhenWritten(command)
		command.Process = running.Process
		if started <- err; err != nil {
			return
		}
		var copying sync.WaitGroup
		copying.Go(func() { p.copyLines(printed, func(line string) { say("OUTPUT", line) }) })
		_ = running.Wait() // the state says all
		p.state = running.ProcessState
		_ = printed.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // its own children may have the pipe still
		copying.Wait()
	}()
	return <-started
}

// startWhenWritten waits out another child that is between fork and exec, and has the binary open from its download.
func startWhenWritten(command *exec.Cmd) (*exec.Cmd, error) {
	for tries := 0; ; tries++ {
		try := &exec.Cmd{
			Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir,
			Stdout: command.Stdout, Stderr: command.Stderr, ExtraFiles: command.ExtraFiles, SysProcAttr: command.SysProcAttr,
		}
		if err := try.Start(); !errors.Is(err, syscall.ETXTBSY) || tries == 100 {
			return try, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// copyLines keeps the last lines, or if the Go runtime is ending the process, its first.
func (p *Process) copyLines(from io.Reader, take func(string)) {
	lines, crashed := bufio.NewReaderSize(from, maxLine), false
	for {
		text, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		line := string(text)
		take(line)
		switch full := len(p.lastWords) == maxLastWords; {
		case !crashed && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")):
			p.lastWords, crashed = []string{line}, true
		case !full:
			p.lastWords = append(p.lastWords, line)
		case !crashed:
			p.lastWords = append(p.lastWords[1:], line)
		}
	}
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

func (p *Process) explain(greeted bool, cause error) error {
	if _, explained := errors.AsType[*control.Portable](cause); explained {
		return cause
	}
	words := strings.TrimRight("\n  "+strings.Join(p.lastWords, "\n  "), " \n")
	switch {
	case !errors.Is(cause, link.ErrClosed):
		return control.Lostf("%s was killed: %v", p.title, cause)
	case greeted || !p.state.Exited():
		return control.Lostf("%s died (%v)%s", p.title, p.state, words)
	case p.state.ExitCode() == 0 || p.state.ExitCode() == 2 && !strings.HasPrefix(words, "\n  panic: "):
		return control.Misusef("the program ended before it ran a job (%v)%s", p.state, words)
	}
	return fmt.Errorf("%s ended before it reached dataflow.Main (%v)%s", p.title, p.state, words)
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
