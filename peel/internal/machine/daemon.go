package machine

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// leash runs a program until standard input ends, as it does however Peel ends. Its first line
// is a token, which so stays off every command line. Its own process group takes the program's children with it.
const leash = `read -r token; [ -z "$token" ] || export SLUICE_TOKEN="$token"
exec 3<&0
setsid "$@" </dev/null 3<&- & pid=$!
{ read -r _ <&3; kill -TERM -$pid; for _ in 1 2 3 4 5 6 7 8 9 10; do sleep 1; done; kill -KILL -$pid; } >/dev/null 2>&1 &
watcher=$!
wait $pid; status=$?
kill $watcher 2>/dev/null; kill -KILL -$pid 2>/dev/null
exit $status`

// Daemon is a program that runs until it is stopped, or until Peel has gone.
type Daemon struct {
	stdin io.Closer
	kill  context.CancelFunc
	// Ended is closed once it has.
	Ended chan struct{}
}

// Start starts a Daemon that writes to a log. Folder, which is where it starts, matters only on this machine.
func (m *Machine) Start(folder, token, log string, arguments ...string) (*Daemon, error) {
	file, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	ctx, kill := context.WithCancel(context.Background())
	command := m.command(ctx, append([]string{"sh", "-c", leash, "sh"}, arguments...)...)
	// Ctrl-C is for Peel, which stops things in their order.
	command.Dir, command.Env, command.Stdout, command.Stderr, command.SysProcAttr = folder, environment(), file, file, &syscall.SysProcAttr{Setpgid: true}
	stdin, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		kill()
		return nil, err
	}
	d := &Daemon{stdin, kill, make(chan struct{})}
	go func() {
		defer close(d.Ended)
		_ = command.Wait() // its log says why
	}()
	fmt.Fprintln(stdin, token)
	return d, nil
}

// Stop returns once it has ended.
func (d *Daemon) Stop() {
	_ = d.stdin.Close() // it may have ended
	defer d.kill()
	defer time.AfterFunc(15*time.Second, d.kill).Stop()
	<-d.Ended
}
