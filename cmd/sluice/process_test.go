package main

import (
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// workplace is a folder that commands run in.
type workplace struct {
	*testing.T
	dir string
}

func newWorkplace(t *testing.T) workplace { return workplace{t, t.TempDir()} }

func (w workplace) glob(pattern string) []string {
	names, _ := filepath.Glob(filepath.Join(w.dir, pattern))
	return names
}

func (w workplace) read(path string) string {
	w.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		w.Fatal(err)
	}
	return string(text)
}

func (w workplace) remove(patterns ...string) {
	w.Helper()
	for _, pattern := range patterns {
		for _, path := range w.glob(pattern) {
			if err := os.RemoveAll(path); err != nil {
				w.Fatal(err)
			}
		}
	}
}

type process struct {
	workplace
	*exec.Cmd
	stdin io.Writer
	log   string
	ended chan struct{}
}

// start starts a command line, which has no quotes.
func (w workplace) start(line string) *process {
	w.Helper()
	log, err := os.CreateTemp(w.dir, "log")
	if err != nil {
		w.Fatal(err)
	}
	defer log.Close()
	args := strings.Fields(line)
	p := &process{workplace: w, Cmd: exec.CommandContext(w.Context(), args[0], args[1:]...), log: log.Name(), ended: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = w.dir, append(os.Environ(), "TMPDIR="+w.dir, "GORACE="+noRacePause), log, log
	if p.stdin, err = p.StdinPipe(); err == nil {
		err = p.Start()
	}
	if err != nil {
		w.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = p.Wait() // expect judges the status
	}()
	w.Cleanup(func() { <-p.ended })
	return p
}

func (w workplace) run(line string, said ...string) {
	w.Helper()
	w.start(line).expect(0, said...)
}

func (p *process) said() string { return p.read(p.log) }

// expect waits for the end, and checks the exit status and what was printed.
func (p *process) expect(status int, said ...string) {
	p.Helper()
	<-p.ended
	if p.ProcessState.ExitCode() != status || slices.ContainsFunc(said, func(text string) bool { return !strings.Contains(p.said(), text) }) {
		p.Fatalf("%q ended with %v, want status %d and %q:\n%s", p.Args, p.ProcessState, status, said, p.said())
	}
}

// await polls until something holds, and fails if the process ends first.
func (p *process) await(holds func() bool) {
	p.Helper()
	for !holds() {
		select {
		case <-p.ended:
			p.Fatalf("%q ended early with %v:\n%s", p.Args, p.ProcessState, p.said())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (p *process) signal(signal os.Signal) {
	p.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.Fatal(err)
	}
}

// summaries are the numbers of greenbuildings' rows, by sensor and window.
type summaries map[string]string

// committed reads output folders, in which no window may occur twice.
func (w workplace) committed(folders ...string) summaries {
	w.Helper()
	all := summaries{}
	for _, folder := range folders {
		for _, part := range w.glob(folder + "/part-*") {
			_, body, _ := strings.Cut(w.read(part), "\n")
			for row := range strings.Lines(body) {
				end := strings.LastIndex(row, "Z,") + len("Z,")
				if _, repeated := all[row[:end]]; repeated {
					w.Fatalf("%s repeats %s", part, row)
				}
				all[row[:end]] = strings.TrimSpace(row[end:])
			}
		}
	}
	return all
}

// expectPart checks that each committed row is one of the right ones, and counts them.
func (w workplace) expectPart(want summaries, folders ...string) int {
	w.Helper()
	got := w.committed(folders...)
	for window, numbers := range got {
		if numbers != want[window] && !slices.EqualFunc(strings.Split(numbers, ","), strings.Split(want[window], ","), alike) {
			w.Fatalf("%s has %s, want %q", window, numbers, want[window])
		}
	}
	return len(got)
}

// expectWhole checks that the folders have all the rows, and the last is finished.
func (w workplace) expectWhole(want summaries, folders ...string) {
	w.Helper()
	last := folders[len(folders)-1]
	if got := w.expectPart(want, folders...); got != len(want) || got == 0 {
		w.Fatalf("%d rows, want %d", got, len(want))
	}
	if hidden := w.glob(last + "/.*"); hidden != nil || w.glob(last+"/_SUCCESS") == nil {
		w.Fatalf("%s is not finished, and has %q", last, hidden)
	}
}

func alike(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= 1e-9*math.Abs(y)
}
