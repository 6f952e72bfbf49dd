package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/secure"
)

// patience bounds each command, so that a job that hangs fails the benchmark.
const patience = 2 * time.Minute

// site is a cluster with a folder, a token and ports of its own.
type site struct {
	dir, address string
	token        secure.Token
	rest         *client.Client
	// readyIn is how long sluice cluster start took.
	readyIn time.Duration
	added   []*exec.Cmd
}

// withSite starts a cluster of one-slot TaskManagers, and stops it after use.
func withSite(ctx context.Context, taskManagers int, use func(*site) error) (err error) {
	s := &site{token: secure.Token(rand.Text())}
	if s.dir, err = os.MkdirTemp("", "cluster"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop(context.WithoutCancel(ctx))) }()
	s.readyIn, err = s.sluice(ctx, func(address string) error {
		s.address = address
		return nil
	}, "cluster", "start", "--dir", s.dir, "--listen", "127.0.0.1:0", "--taskmanagers", strconv.Itoa(taskManagers), "--slots", "1")
	if err != nil {
		return err
	}
	if s.rest, err = client.New(s.address, s.token); err != nil {
		return err
	}
	defer s.rest.Close()
	return use(s)
}

func (s *site) stop(ctx context.Context) error {
	_, err := s.sluice(ctx, nil, "cluster", "stop", "--dir", s.dir)
	for _, daemon := range s.added {
		_ = daemon.Process.Kill() // it may have exited
		_ = daemon.Wait()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *site) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, checkout.Sluice, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SLUICE_") })
	command.Env = append(command.Env, secure.TokenVariable+"="+string(s.token))
	return command
}

// sluice times a command, and gives each line that it prints to take, as the line comes.
func (s *site) sluice(ctx context.Context, take func(line string) error, args ...string) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var complaints strings.Builder
	command := s.command(ctx, args...)
	command.Stderr = &complaints
	printed, err := command.StdoutPipe()
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := command.Start(); err != nil {
		return 0, err
	}
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if take != nil && err == nil {
			if err = take(lines.Text()); err != nil {
				cancel()
			}
		}
	}
	if err = errors.Join(err, command.Wait()); err != nil {
		return 0, fmt.Errorf("sluice %s: %w\n%s", strings.Join(args, " "), err, &complaints)
	}
	return time.Since(began), nil
}

// submitSelf runs one of this program's jobs on the cluster.
func (s *site) submitSelf(ctx context.Context, take func(line string) error, engineFlags []string, jobFlags ...string) (time.Duration, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	return s.sluice(ctx, take, slices.Concat([]string{"run", "--jobmanager", s.address}, engineFlags, []string{self}, jobFlags)...)
}

// addHost starts a one-slot TaskManager whose workers find their host in hostVariable.
func (s *site) addHost(ctx context.Context, number int) error {
	return s.addTaskManager(ctx, hostName(number), []string{hostVariable + "=" + strconv.Itoa(number)}, "--slots", "1", "--rack", rackOf(number))
}

// addTaskManager waits until it has joined.
func (s *site) addTaskManager(ctx context.Context, host string, variables []string, flags ...string) error {
	taskManager := s.command(ctx, append([]string{"taskmanager", "--jobmanager", s.address, "--dir", filepath.Join(s.dir, host), "--name", host, "--host", host}, flags...)...)
	taskManager.Env = append(taskManager.Env, variables...)
	if err := taskManager.Start(); err != nil {
		return err
	}
	s.added = append(s.added, taskManager)
	isNew := func(member api.TaskManager) bool { return member.PID == taskManager.Process.Pid }
	for began := time.Now(); time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		if joined, err := s.rest.TaskManagers(ctx); err != nil || slices.ContainsFunc(joined, isNew) {
			return err
		}
	}
	return fmt.Errorf("the TaskManager of %s has not joined", host)
}
