package power

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// command is a source that runs a program for each sample.
// Errors never quote the program, whose credentials are unknown here.
type command struct {
	args   []string
	folder string
	hosts  []string
}

func checkCommand(c Config, _ []string) error {
	if len(c.Command) == 0 {
		return errors.New("command must be a list of a program and its arguments")
	}
	if strings.Contains(c.Command[0], "/") {
		return nil // it may be in the bundle's folder
	}
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return fmt.Errorf("command: %w", err)
	}
	return nil
}

func (c command) watts(ctx context.Context) (float64, error) {
	var printed shortOutput
	process := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	process.Dir, process.Stdout = c.folder, &printed
	process.Env = append(process.Environ(), "PEEL_HOSTS="+strings.Join(c.hosts, " "))
	// A script that hangs usually does so in a child.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	process.WaitDelay = time.Second
	if err := process.Run(); err != nil {
		return 0, fmt.Errorf("%s: %w", c.args[0], err)
	}
	watts, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(string(printed)), "W")), 64)
	if err != nil {
		return 0, fmt.Errorf("%s must print one number of watts, and nothing else", c.args[0])
	}
	return watts, nil
}

func (command) close() {}

// shortOutput bounds the memory that a program which never stops printing can take.
type shortOutput []byte

func (o *shortOutput) Write(p []byte) (int, error) {
	if len(*o) < 1024 {
		*o = append(*o, p...)
	}
	return len(p), nil
}
