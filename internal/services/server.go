package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	startTimeout = 4 * time.Minute
	pollEvery    = 100 * time.Millisecond
)

// server is one process. It is named SYSTEM/SERVER, and that is its folder.
type server struct {
	Args, Env []string
	// It is ready once it listens at Address and, if Says is set, has logged that.
	Address, Says string
	// Stale is a file that a crash leaves, and that would keep it from starting.
	Stale string
}

func pathOf(name, file string) string { return filepath.Join(root(), name, file) }

// define stores how a server is started, for this process and others.
func define(name string, s server) error {
	encoded, err := json.Marshal(s)
	return errors.Join(err, os.MkdirAll(pathOf(name, ""), 0o700), os.WriteFile(pathOf(name, "server.json"), encoded, 0o600))
}

func definition(name string) (s server, err error) {
	encoded, err := os.ReadFile(pathOf(name, "server.json"))
	if err == nil {
		err = json.Unmarshal(encoded, &s)
	}
	return s, err
}

func serversOf(system string) (names []string) {
	paths, _ := filepath.Glob(pathOf(system, "*/server.json"))
	for _, path := range paths {
		name, _ := filepath.Rel(root(), filepath.Dir(path))
		names = append(names, name)
	}
	return names
}

// claim locks a server's pid file, or returns nil if the server runs. A server
// inherits the lock, so the pid in a locked file is its own and no later process's.
func claim(name string) (*os.File, error) {
	file, err := os.OpenFile(pathOf(name, "pid"), os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil && syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, file.Close()
	}
	return file, err
}

// Start starts those of some servers, such as "kafka/broker-2", that are not running, and waits until they are ready.
func Start(ctx context.Context, names ...string) error {
	var starting errgroup.Group
	for _, name := range names {
		starting.Go(func() error { return start(ctx, name) })
	}
	return starting.Wait()
}

func start(ctx context.Context, name string) error {
	s, err := definition(name)
	if err != nil {
		return err
	}
	lock, err := claim(name)
	if lock == nil {
		return err
	}
	defer lock.Close()
	_ = os.Rename(pathOf(name, "log"), pathOf(name, "log.earlier")) // there may be none
	_ = os.Remove(s.Stale)                                          // likewise
	log, err := os.Create(pathOf(name, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(s.Args[0], s.Args[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = pathOf(name, ""), append(os.Environ(), s.Env...), log, log
	command.ExtraFiles, command.SysProcAttr = []*os.File{lock}, &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return err
	}
	ctx, ended := context.WithCancelCause(ctx)
	defer ended(nil)
	go func() { ended(fmt.Errorf("it has ended (%w)", command.Wait())) }()
	if err = os.WriteFile(lock.Name(), []byte(strconv.Itoa(command.Process.Pid)), 0o600); err == nil {
		err = await(ctx, func() bool { return s.isReady(log.Name()) })
	}
	if err != nil {
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s is not ready: %w; the end of %s is\n%s", name, err, log.Name(), said[max(0, len(said)-3000):])
	}
	return nil
}

func (s server) isReady(log string) bool {
	if said, _ := os.ReadFile(log); !strings.Contains(string(said), s.Says) {
		return false
	}
	conn, err := net.Dial("tcp", s.Address)
	return err == nil && conn.Close() == nil
}

func await(ctx context.Context, holds func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("%v have passed", startTimeout))
	defer cancel()
	for !holds() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollEvery):
		}
	}
	return nil
}

// Kill ends some servers as a crash would, and keeps their data.
func Kill(names ...string) error {
	for _, name := range names {
		var failure error
		if err := await(context.Background(), func() bool {
			lock, err := claim(name)
			if failure = err; lock != nil || err != nil {
				_ = lock.Close()
				return true
			}
			text, _ := os.ReadFile(pathOf(name, "pid"))
			if pid, _ := strconv.Atoi(string(text)); pid > 1 {
				_ = syscall.Kill(-pid, syscall.SIGKILL) // it may be on its way out
			}
			return false
		}); err != nil || failure != nil {
			return fmt.Errorf("%s was not ended: %w", name, errors.Join(err, failure))
		}
	}
	return nil
}
