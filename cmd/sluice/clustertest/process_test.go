package clustertest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience only keeps a broken test from hanging.
const patience = 4 * time.Minute

// site is a folder that commands run in, which is also their home and has the user's job.
type site struct {
	*testing.T
	dir string
	// env is added to each command's, and prefix stands before it.
	env, prefix []string
	stdin       string
}

func newSite(t *testing.T) site {
	t.Parallel()
	s := site{T: t, dir: t.TempDir()}
	s.check(os.Symlink(userJob, s.path("userjob")))
	return s.with("HOME="+s.dir, "TMPDIR="+s.dir, "PATH="+os.Getenv("PATH"), "GOPROXY=off", "GOTELEMETRY=off").with(buildCache...)
}

func (s site) with(variables ...string) site {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) glob(pattern string) []string {
	paths, _ := filepath.Glob(s.path(pattern))
	return paths
}

func (s site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) read(path string) string {
	s.Helper()
	content, err := os.ReadFile(path)
	s.check(err)
	return string(content)
}

func (s site) write(name, content string) {
	s.Helper()
	s.check(cmp.Or(os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.WriteFile(s.path(name), []byte(content), 0o700)))
}

// await pauses about as long as it takes to ask, which is often a process that needs the same cores as the cluster.
func (s site) await(what string, holds func() bool) {
	s.Helper()
	began := time.Now()
	for asked := began; !holds(); asked = time.Now() {
		if time.Since(began) > patience {
			s.Fatalf("waited in vain for %s", what)
		}
		time.Sleep(min(max(20*time.Millisecond, time.Since(asked)), 100*time.Millisecond))
	}
}

type process struct {
	site
	*exec.Cmd
	outPath, errPath string
	ended            chan struct{}
}

// start starts a line of words with no quotes, and then some exact arguments.
func (s site) start(line string, exact ...string) *process {
	s.Helper()
	args := slices.Concat(s.prefix, strings.Fields(line))
	if at := slices.Index(args, "sluice"); at >= 0 {
		args[at] = sluice
	}
	stdout, err := os.CreateTemp(s.dir, ".stdout")
	s.check(err)
	defer stdout.Close()
	stderr, err := os.CreateTemp(s.dir, ".stderr")
	s.check(err)
	defer stderr.Close()
	p := &process{s, exec.Command(args[0], append(args[1:], exact...)...), stdout.Name(), stderr.Name(), make(chan struct{})}
	p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = s.dir, s.env, strings.NewReader(s.stdin), stdout, stderr
	s.check(p.Start())
	go func() {
		defer close(p.ended)
		_ = p.Wait() // expect judges the status
	}()
	s.Cleanup(func() {
		_ = p.Process.Kill() // most have ended
		if <-p.ended; s.Failed() && p.said() != "" {
			s.Logf("%s:\n%s", line, p.said())
		}
	})
	return p
}

// run runs a command that must succeed, and returns its standard output.
func (s site) run(line string, said ...string) string {
	s.Helper()
	return s.start(line).expect(0, said...)
}

func (s site) refuses(status int, line string, said ...string) {
	s.Helper()
	s.start(line).expect(status, said...)
}

func (p *process) said() string { return p.read(p.errPath) }

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// expect waits for the end, checks the exit status and standard error, and returns standard output.
func (p *process) expect(status int, said ...string) string {
	p.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.Fatalf("%q did not end", p.Args)
	}
	if p.ProcessState.ExitCode() != status {
		p.Fatalf("%q ended with %v, want status %d", p.Args, p.ProcessState, status)
	}
	p.contains(p.said(), said...)
	return p.read(p.outPath)
}

func (s site) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (s site) signal(signal syscall.Signal, pids ...int) {
	s.Helper()
	for _, pid := range pids {
		s.check(syscall.Kill(pid, signal))
	}
}

// isGone is true of a process that has ended, whether or not it has been waited for.
func isGone(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || strings.Contains(string(status), ") Z ")
}

// peakOfChildren is the most resident bytes that any live child of a process has had.
func peakOfChildren(parent int) (peak int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range paths {
		status, _ := os.ReadFile(path) // it may have ended
		if _, after, found := strings.Cut(string(status), "VmHWM:"); found && strings.Contains(string(status), fmt.Sprintf("PPid:\t%d\n", parent)) {
			kilobytes, _ := strconv.Atoi(strings.Fields(after)[0])
			peak = max(peak, kilobytes<<10)
		}
	}
	return peak
}
