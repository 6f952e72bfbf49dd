package peel

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/answers"
	"github.com/sluice-engine/sluice/peel/internal/results"
	"github.com/sluice-engine/sluice/peel/internal/systems"
)

// answersFolder has, among a suite's results, the first output of each group of runs that must agree. No experiment can have its name.
const answersFolder = "_answers"

func (l *lab) answerOf(s *subject) string {
	return filepath.Join(l.folder, answersFolder, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, s.Check.Group, slices.Sorted(maps.Values(s.checksums))))))
}

// forgetAnswers removes those that no run that is up to date agrees with.
func (l *lab) forgetAnswers(subjects []*subject) (err error) {
	agreed := map[string]bool{}
	for _, s := range subjects {
		if s.Check != nil {
			good, _ := l.outcomes(s)
			agreed[l.answerOf(s)] = agreed[l.answerOf(s)] || len(good) > 0
		}
	}
	for answer, stays := range agreed {
		if !stays {
			err = errors.Join(err, os.RemoveAll(answer))
		}
	}
	return err
}

// check compares the output with what is expected, or else with the first of its group. Output that is wrong is kept.
func (e *execution) check(ctx context.Context) error {
	if e.Check == nil {
		return nil
	}
	output, keep := e.values["output"], os.Rename
	if len(e.Check.Command) > 0 {
		output, keep = e.path("checked"), os.Link
		switch ended, err := e.command(ctx, e.Check.Command, "checked", "checked.stderr"); {
		case ended.ProcessState == nil || errors.Is(err, errTimedOut):
			return fmt.Errorf("its check did not run: %w", err)
		case err != nil:
			e.run.Status = results.Wrong
			return fmt.Errorf("its check failed: %w", err)
		case systems.LastLines(output, 1) == "":
			return errors.New("its check printed nothing, and must print CSV with a header and a row")
		}
	} else if !e.WritesOutput() {
		output, keep = e.path("stdout"), os.Link
	}
	reference := e.answerOf(e.subject)
	if e.run.Check = "the first output of its workload"; e.Check.Expected != "" {
		reference, e.run.Check = e.files.Resolve(e.Check.Expected), e.Check.Expected
	}
	got, err := answers.ReadTable(output, e.Check.Keys, e.Check.Tolerance)
	if _, missing := os.Stat(reference); err == nil && e.Check.Expected == "" && errors.Is(missing, fs.ErrNotExist) {
		e.run.Check = "nothing: it is the first output of its workload"
		return cmp.Or(os.MkdirAll(filepath.Dir(reference), 0o777), keep(output, reference))
	}
	if err == nil {
		var want *answers.Table
		if want, err = answers.ReadTable(reference, e.Check.Keys, e.Check.Tolerance); err != nil {
			return err
		}
		err = want.Compare(got)
	}
	if err != nil {
		e.run.Status = results.Wrong
		_ = os.Rename(e.values["output"], e.path("output")) // there may be none
		return errors.New(strings.ReplaceAll(err.Error(), e.values["output"], e.path("output")))
	}
	return nil
}
