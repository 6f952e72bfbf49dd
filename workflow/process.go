package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	maxStdout, keptStderr = 16 << 20, 64 << 10
	// grace is how long a program has to end after SIGTERM.
	grace = 2 * time.Second
	// watchScript kills its process group when its input ends, as it does however this process ends.
	watchScript = `trap '' TERM HUP INT; echo; read -r _; kill -KILL 0`
)

var errTooMuchOutput = errors.New("it wrote more than 16 MiB to standard output: have it write a file")

// outcome is how a program ended. It has failed if err is set.
type outcome struct {
	stdout, stderr string
	status         int
	err            error
}

// group is a process group that cannot outlive this process.
type group struct {
	watcher *exec.Cmd
	leash   io.Closer
}

func newGroup() (*group, error) {
	watcher := exec.Command("/bin/sh", "-c", watchScript)
	watcher.Env, watcher.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	leash, err := watcher.StdinPipe()
	ready, other := watcher.StdoutPipe()
	if err = cmp.Or(err, other, watcher.Start()); err != nil {
		return nil, fmt.Errorf("/bin/sh, which watches over it, did not start: %w", err)
	}
	_, _ = ready.Read(make([]byte, 1)) // or the program cannot join the group
	return &group{watcher, leash}, nil
}

func (g *group) signal(signal syscall.Signal) error {
	return syscall.Kill(-g.watcher.Process.Pid, signal)
}

// kill signals before it waits, since the group's number is its own only until then.
func (g *group) kill() { _, _, _ = g.signal(syscall.SIGKILL), g.leash.Close(), g.watcher.Wait() }

// run returns once the program and all of its group have ended.
func run(ctx context.Context, call Call) outcome {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ended := outcome{status: -1}
	stdout, err := newCapture(maxStdout, func() { stop(errTooMuchOutput) })
	stderr, other := newCapture(keptStderr, func() {})
	if ended.err = cmp.Or(err, other); ended.err == nil {
		ended.status, ended.err = runInGroup(ctx, call, stdout, stderr)
	}
	ended.stdout, ended.stderr = stdout.finish(), stderr.finish()
	if cause := context.Cause(ctx); cause != nil && (ended.err != nil || errors.Is(cause, errTooMuchOutput)) {
		ended.err = cause
	}
	return ended
}

func runInGroup(ctx context.Context, call Call, stdout, stderr *capture) (status int, err error) {
	g, err := newGroup()
	if err != nil {
		return -1, err
	}
	defer g.kill()
	command := exec.CommandContext(ctx, call.Args[0], call.Args[1:]...)
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = call.Dir, stdout.in, stderr.in, grace
	// The engine's variables hold the cluster's token, and would send a program that is a job back to the cluster.
	command.Env = append(slices.DeleteFunc(command.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SLUICE_") }), call.Env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watcher.Process.Pid}
	var graceEnds time.Time
	command.Cancel = func() error {
		graceEnds = time.Now().Add(grace)
		return g.signal(syscall.SIGTERM)
	}
	if call.Stdin != "" {
		command.Stdin = strings.NewReader(call.Stdin)
	}
	if err = command.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // only a child that it left behind has kept its input open
	}
	if !graceEnds.IsZero() {
		stderr.await(graceEnds) // a script may end before its children have cleaned up
	}
	return command.ProcessState.ExitCode(), err
}

// capture keeps the end of what is written to a pipe.
type capture struct {
	in, out *os.File
	text    []byte
	reading sync.WaitGroup
	limit   int
	full    func()
}

func newCapture(limit int, full func()) (*capture, error) {
	out, in, err := os.Pipe()
	c := &capture{in: in, out: out, limit: limit, full: full}
	if err == nil {
		c.reading.Go(func() { _, _ = io.Copy(c, out) }) // until its end or its deadline
	}
	return c, err
}

func (c *capture) Write(data []byte) (int, error) {
	if c.text = append(c.text, data...); len(c.text) > c.limit {
		c.text = c.text[len(c.text)-c.limit:]
		c.full()
	}
	return len(data), nil
}

// await returns once no process can write any more, or at a deadline.
func (c *capture) await(deadline time.Time) {
	_, _ = c.in.Close(), c.out.SetReadDeadline(deadline) // they fail only if there is no pipe, or the second time
	c.reading.Wait()
}

// finish does not wait for long, since a process that has left the group may hold the pipe open.
func (c *capture) finish() string {
	c.await(time.Now().Add(grace))
	_ = c.out.Close()
	return string(c.text)
}
