package systems

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/machine"
)

const noteSuffix = ".stop"

// startByCommands keeps a start command running if there is no stop command, and else waits for it.
func (s *Stage) startByCommands(ctx context.Context, r *Running, values map[string]string) (err error) {
	log, start := r.newLog(r.Name), bundle.Fill(r.Start, values)
	for _, path := range bundle.Fill(r.System.Logs, values) {
		r.Logs = append(r.Logs, s.Files.Resolve(path))
	}
	if len(r.Build) > 0 {
		err = s.build(ctx, bundle.Fill(r.Build, values), log)
	}
	switch {
	case err != nil || r.Lifespan == bundle.Provided || len(start) == 0:
	case len(r.Stop) > 0:
		if err = s.willStop(r, bundle.Fill(r.Stop, values)); err == nil {
			err = s.run(ctx, start, log, log)
		}
	default:
		err = s.startDaemon(r, bundle.Host{}, log, start...)
	}
	if err == nil && len(r.Ready) > 0 {
		err = r.await(ctx, 10*pollEvery, func() bool { return s.run(ctx, bundle.Fill(r.Ready, values), log, log) == nil })
	}
	if err == nil && len(r.System.Version) > 0 {
		printed := filepath.Join(r.folder, "version")
		err = s.run(ctx, bundle.Fill(r.System.Version, values), printed, printed)
		content, _ := os.ReadFile(printed) // or it has none
		r.Version, _, _ = strings.Cut(strings.TrimSpace(string(content)), "\n")
	}
	return err
}

// build does not repeat one that has failed.
func (s *Stage) build(ctx context.Context, arguments []string, log string) error {
	key := fmt.Sprintf("%q", arguments)
	if err := s.failedBuilds[key]; err != nil {
		return err
	}
	command, err := s.runCommand(ctx, arguments, log, log)
	if command != nil {
		machine.EndGroup(command)
	}
	if err != nil {
		if s.failedBuilds == nil {
			s.failedBuilds = map[string]error{}
		}
		s.failedBuilds[key] = fmt.Errorf("its build failed: %w\n%s", err, LastLines(log, 5))
	}
	return s.failedBuilds[key]
}

func (s *Stage) startSession(ctx context.Context, r *Running, values map[string]string) error {
	start := []string{s.Files.Sluice, "yarn", "session", "start", "--name", "peel-" + r.Name, "--taskmanagers", strconv.Itoa(r.Workers), "--slots", strconv.Itoa(r.Slots)}
	if r.Memory.Bytes > 0 {
		start = append(start, "--memory", strconv.FormatInt(r.Memory.Bytes, 10))
	}
	printed := filepath.Join(r.folder, "address")
	if err := s.run(ctx, slices.Concat(start, bundle.Fill(r.Flags, values)), printed, r.newLog(r.Name)); err != nil {
		return err
	}
	// The log has a link that signs in to the session, and must not get into results.
	r.Address, r.Logs = LastLines(printed, 1), nil
	return s.willStop(r, []string{s.Files.Sluice, "yarn", "session", "stop", r.Address})
}

func (s *Stage) run(ctx context.Context, arguments []string, stdout, stderr string) error {
	_, err := s.runCommand(ctx, arguments, stdout, stderr)
	return err
}

// runCommand appends to files rather than pipes, which a server that the command leaves running would hold open.
func (s *Stage) runCommand(ctx context.Context, arguments []string, stdout, stderr string) (*exec.Cmd, error) {
	out, err := os.OpenFile(stdout, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	said, other := os.OpenFile(stderr, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	defer out.Close()
	defer said.Close()
	if err := cmp.Or(err, other); err != nil {
		return nil, err
	}
	command := machine.Local(ctx, s.Files.Bundle, arguments)
	command.Stdout, command.Stderr = out, said
	if err := command.Run(); err != nil {
		return command, cmp.Or(context.Cause(ctx), fmt.Errorf("%s: %w", arguments[0], err))
	}
	return command, nil
}

func (s *Stage) startDaemon(r *Running, host bundle.Host, log string, arguments ...string) error {
	m, err := s.Fleet.Get(host)
	if err != nil {
		return err
	}
	daemon, err := m.Start(s.Files.Bundle, r.Token, log, arguments...)
	if err == nil {
		r.daemons = append(r.daemons, daemon)
	}
	return err
}

// willStop has a command run when the system stops or, if Peel is killed first, by the next Recover.
func (s *Stage) willStop(r *Running, stop []string) error {
	note := filepath.Join(s.Notes, fmt.Sprint(time.Now().UnixNano(), noteSuffix))
	content, _ := json.Marshal(stop) // strings cannot fail
	r.cleanUp = append(r.cleanUp, func(ctx context.Context) error { return s.obey(ctx, note) })
	return os.WriteFile(note, content, 0o600)
}

func (s *Stage) obey(ctx context.Context, note string) error {
	var stop []string
	content, err := os.ReadFile(note)
	if err = cmp.Or(err, json.Unmarshal(content, &stop)); err == nil && len(stop) > 0 {
		log := filepath.Join(s.Fleet.Scratch, filepath.Base(note)+".log")
		if err = s.run(ctx, stop, log, log); err != nil {
			err = fmt.Errorf("%w: %s", err, LastLines(log, 1))
		}
	}
	return errors.Join(err, os.Remove(note))
}

// Recover stops what a Peel that was killed has left running, the latest first.
func (s *Stage) Recover(ctx context.Context) {
	entries, _ := os.ReadDir(s.Notes) // or there are none
	for _, entry := range slices.Backward(entries) {
		if strings.HasSuffix(entry.Name(), noteSuffix) {
			if err := s.obey(ctx, filepath.Join(s.Notes, entry.Name())); err != nil {
				s.Say("a system that an earlier run left was not stopped: %v", err)
			}
		}
	}
}
