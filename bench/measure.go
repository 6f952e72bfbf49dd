package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/bench/internal/figures"
)

// A measurement is what one run of a process cost.
type measurement struct {
	Whole     time.Duration // from starting the process to its exit
	Job       time.Duration // without start-up, as the process reports it
	CPU       time.Duration // user and system
	PeakBytes int64         // resident
}

func (m measurement) String() string {
	return fmt.Sprintf("%s, job %s, CPU %s, %s", figures.Seconds(m.Whole), figures.Seconds(m.Job), figures.Seconds(m.CPU), figures.Mebibytes(m.PeakBytes))
}

// launchArgument makes this program run the command after it and print the
// measurement. Linux starts a child's peak memory at its parent's, and the
// harness holds whole answers, so a fresh and small process must be the parent.
const launchArgument = "-launch"

var finishedLine = regexp.MustCompile(`(?m)^\S+ finished in ([0-9.hmnsµ]+s)`)

// measure runs a command, which must report its own time on standard error.
func measure(ctx context.Context, command []string) (m measurement, err error) {
	self, err := os.Executable()
	if err != nil {
		return m, err
	}
	var printed strings.Builder
	launcher := exec.CommandContext(ctx, self, append([]string{launchArgument}, command...)...)
	launcher.Stderr = &printed
	// Spark looks for the machine's own address unless it is given one.
	launcher.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1")
	launcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	launcher.Cancel = func() error { return syscall.Kill(-launcher.Process.Pid, syscall.SIGKILL) }
	encoded, err := launcher.Output()
	if err != nil {
		return m, fmt.Errorf("%w\n%s", err, &printed)
	}
	if err := json.Unmarshal(encoded, &m); err != nil {
		return m, err
	}
	finished := finishedLine.FindStringSubmatch(printed.String())
	if finished == nil {
		return m, fmt.Errorf("no line says how long the job took:\n%s", &printed)
	}
	m.Job, err = time.ParseDuration(finished[1])
	return m, err
}

// launch is the other side of measure, and returns the exit status.
func launch(command []string) int {
	child := exec.Command(command[0], command[1:]...)
	child.Stdout, child.Stderr = os.Stderr, os.Stderr
	start := time.Now()
	if err := child.Run(); err != nil {
		log.Printf("%s: %v", command[0], err)
		return 1
	}
	m := measurement{
		Whole:     time.Since(start),
		CPU:       child.ProcessState.UserTime() + child.ProcessState.SystemTime(),
		PeakBytes: child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss,
	}
	if runtime.GOOS != "darwin" { // which alone counts in bytes
		m.PeakBytes *= 1024
	}
	if err := json.NewEncoder(os.Stdout).Encode(m); err != nil {
		log.Print(err)
		return 1
	}
	return 0
}
