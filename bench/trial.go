package main

import (
	"bufio"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-engine/sluice/bench/internal/answers"
)

const centroidCount = 64

// A trial is one run of a workload.
type trial struct {
	workload
	input  string
	dir    string // holds all that the run writes
	warmUp bool
}

func (t trial) run(ctx context.Context, s system) (measurement, answers.Answer, error) {
	scratch, centroids, out := filepath.Join(t.dir, "scratch"), filepath.Join(t.dir, "centroids.csv"), filepath.Join(t.dir, "output")
	temp := filepath.Join(t.dir, "tmp")
	for _, dir := range []string{scratch, temp} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return measurement{}, nil, err
		}
	}
	job := t.jobs[s.String()]
	if strings.Contains(job, "$centroids") {
		if err := copyFirstLines(centroids, t.input, centroidCount); err != nil {
			return measurement{}, nil, err
		}
	}
	job = strings.NewReplacer("$scratch", scratch, "$centroids", centroids).Replace(job)
	command, err := s.command(t, temp, append(strings.Fields(job), "--input", t.input, "--output", out))
	if err != nil {
		return measurement{}, nil, err
	}
	measured, err := measure(ctx, command)
	if err != nil {
		return measurement{}, nil, err
	}
	got, err := t.readAnswer(out)
	if err == nil && t.sorted {
		err = os.RemoveAll(t.dir) // gigabytes, of which got holds all that is compared
	}
	return measured, got, err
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
	return answers.ReadTable(dir, w.keyColumns)
}
