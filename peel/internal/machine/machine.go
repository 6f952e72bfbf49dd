// Package machine runs programs on this machine or, through the ssh command, on
// another, and reads what they are made of and how busy they are.
package machine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/bundle"
)

// Machine is a host. All its SSH sessions share one connection.
type Machine struct {
	host bundle.Host
	// ssh is nil for this machine.
	ssh   []string
	facts *Facts
}

// Fleet has each machine once.
type Fleet struct {
	// Scratch is a folder on this machine.
	Scratch  string
	sockets  string
	machines map[string]*Machine
}

// Get returns a host's Machine, which has not connected.
func (f *Fleet) Get(host bundle.Host) (_ *Machine, err error) {
	if known := f.machines[host.Name()]; known != nil {
		return known, nil
	}
	m := &Machine{host: host}
	if host.Address == "" {
		m.host.Folder = f.Scratch
	} else {
		// A socket's path must be short.
		if f.sockets == "" {
			if f.sockets, err = os.MkdirTemp("/tmp", "sluice-ssh-"); err != nil {
				return nil, err
			}
		}
		m.host.Folder = cmp.Or(host.Folder, ".cache/sluice/peel")
		m.ssh = slices.Concat([]string{"ssh"}, host.SSH, []string{
			"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=10", "-o", "LogLevel=ERROR",
			"-o", "ControlMaster=auto", "-o", "ControlPersist=60", "-o", "ControlPath=" + f.sockets + "/%C",
		})
	}
	if f.machines == nil {
		f.machines = map[string]*Machine{}
	}
	f.machines[host.Name()] = m
	return m, nil
}

// Close ends the connections.
func (f *Fleet) Close() {
	for _, m := range f.machines {
		if m.ssh != nil {
			_ = exec.Command(m.ssh[0], slices.Concat(m.ssh[1:], []string{"-O", "exit", "--", m.host.Address})...).Run() // there may be none
		}
	}
	if f.sockets != "" {
		_ = os.RemoveAll(f.sockets) // it holds nothing
	}
}

// Name is the host's.
func (m *Machine) Name() string { return m.host.Name() }

// Folder is Peel's there.
func (m *Machine) Folder() string { return m.host.Folder }

// command passes every argument as it is, though the other side has a shell read them.
func (m *Machine) command(ctx context.Context, arguments ...string) *exec.Cmd {
	if m.ssh != nil {
		quoted := make([]string, len(arguments))
		for i, argument := range arguments {
			quoted[i] = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
		arguments = slices.Concat(m.ssh, []string{"--", m.host.Address, strings.Join(quoted, " ")})
	}
	command := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	command.WaitDelay = time.Second
	return command
}

// Output runs a program, and returns what it printed.
func (m *Machine) Output(ctx context.Context, arguments ...string) (string, error) {
	return m.output(m.command(ctx, arguments...))
}

func (m *Machine) output(command *exec.Cmd) (string, error) {
	var printed, said bytes.Buffer
	command.Stdout, command.Stderr = &printed, &said
	// The shared connection may keep the pipes of the session that made it.
	if err := command.Run(); err != nil && (command.ProcessState == nil || !command.ProcessState.Success()) {
		return "", fmt.Errorf("on %s: %s", m.Name(), cmp.Or(strings.TrimSpace(said.String()), err.Error()))
	}
	return printed.String(), nil
}

// readScript prints the name and content of each readable file that matches, with a NUL after both.
const readScript = `IFS=; for pattern; do for f in $pattern; do c=$(cat -- "$f" 2>/dev/null) && printf '%s\0%s\n\0' "$f" "$c"; done; done; true`

// Read returns the contents, by path, of the readable files that match some patterns.
func (m *Machine) Read(ctx context.Context, patterns ...string) (map[string]string, error) {
	contents := map[string]string{}
	if m.ssh != nil {
		printed, err := m.Output(ctx, append([]string{"sh", "-c", readScript, "sh"}, patterns...)...)
		for parts := strings.Split(printed, "\x00"); len(parts) > 1; parts = parts[2:] {
			contents[parts[0]] = parts[1]
		}
		return contents, err
	}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if content, err := os.ReadFile(path); err == nil {
				contents[path] = string(content)
			}
		}
	}
	return contents, nil
}

// Install returns the path there of a program that is here, which it sends unless its checksum is there already.
func (m *Machine) Install(ctx context.Context, path, checksum string) (string, error) {
	if m.ssh == nil {
		return path, nil
	}
	there := m.host.Folder + "/sluice-" + checksum[:16]
	if _, err := m.Output(ctx, "test", "-x", there); err == nil {
		return there, nil
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	info, err := program.Stat()
	if err != nil {
		return "", err
	}
	// A copy that was cut short must not get the name.
	const receive = `mkdir -p -- "$1" && cat >"$2.$$" && [ "$(wc -c <"$2.$$")" -eq "$3" ] && chmod +x -- "$2.$$" && mv -- "$2.$$" "$2"`
	command := m.command(ctx, "sh", "-c", receive, "sh", m.host.Folder, there, fmt.Sprint(info.Size()))
	command.Stdin = program
	_, err = m.output(command)
	return there, err
}
