package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-engine/sluice/bench/internal/pagecache"
	"github.com/sluice-engine/sluice/internal/answers"
)

const centroidCount = 64

// A trial is one run of a workload.
type trial struct {
	workload
	input  string
	dir    string // holds all that the run writes
	warmUp bool
}

// measure runs the job, which is to write to out, or to discard its rows if out is empty.
func (t trial) measure(ctx context.Context, s system, out string) (measurement, error) {
	scratch, centroids, temp := filepath.Join(t.dir, "scratch"), filepath.Join(t.dir, "centroids.csv"), filepath.Join(t.dir, "tmp")
	for _, dir := range []string{scratch, temp} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return measurement{}, err
		}
	}
	job := t.jobs[s.String()]
	if strings.Contains(job, "$centroids") {
		if err := copyFirstLines(centroids, t.input, centroidCount); err != nil {
			return measurement{}, err
		}
	}
	if t.generates {
		job += " --events $input"
	} else if !strings.Contains(job, "$input") {
		job += " --input $input"
	}
	arguments := strings.Fields(job)
	paths := strings.NewReplacer("$scratch", scratch, "$centroids", centroids, "$input", t.input)
	for i, argument := range arguments {
		arguments[i] = paths.Replace(argument)
	}
	sink := []string{"--output", out}
	if out == "" {
		sink = []string{"--discard"}
	}
	command, err := s.command(t, temp, append(arguments, sink...))
	if err != nil {
		return measurement{}, err
	}
	return measure(ctx, command)
}

// A runner runs trials, and checks their answers.
type runner interface {
	run(ctx context.Context, t trial, s system) (measurement, error)
}

// firstAnswers has the first answer for each input file, which all later ones must match.
type firstAnswers map[string]answers.Answer

func (first firstAnswers) run(ctx context.Context, t trial, s system) (measurement, error) {
	if err := pagecache.Fill(t.input); err != nil {
		return measurement{}, err
	}
	return first.check(ctx, t, s)
}

func (first firstAnswers) check(ctx context.Context, t trial, s system) (measurement, error) {
	out := filepath.Join(t.dir, "output")
	measured, err := t.measure(ctx, s, out)
	if err != nil {
		return measured, err
	}
	got, err := t.readAnswer(out)
	if err != nil {
		return measured, err
	} else if first[t.input] == nil {
		first[t.input] = got
	} else if err := first[t.input].Compare(got); err != nil {
		return measured, fmt.Errorf("THE ANSWERS DIFFER: %w", err)
	}
	if t.sorted {
		err = os.RemoveAll(t.dir) // gigabytes, of which got holds all that is compared
	}
	return measured, err
}

func copyFirstLines(to, from string, count int) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	var text []byte
	lines := bufio.NewScanner(file)
	for ; count > 0 && lines.Scan(); count-- {
		text = append(append(text, lines.Bytes()...), '\n')
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o666)
}

func (w workload) readAnswer(dir string) (answers.Answer, error) {
	if w.sorted {
		return answers.ReadSorted(dir)
	}
	return answers.ReadTable(dir, w.keyColumns, answers.Tolerance)
}
