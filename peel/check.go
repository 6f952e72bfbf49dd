package peel

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/answers"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

// answersFolder has, among a suite's results, the first output of each group of runs that must agree. No experiment can have its name.
const answersFolder = "_answers"

// check compares the output with what is expected, or else with the first of its group. Output that is wrong is kept.
func (e *execution) check() error {
	if e.Check == nil {
		return nil
	}
	output := e.values["output"]
	if !slices.ContainsFunc(e.Command, func(word string) bool { return strings.Contains(word, "${output}") }) {
		output = e.path("stdout")
	}
	reference := filepath.Join(e.lab.folder, answersFolder, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, e.Check.Group, e.checksums))))
	if e.run.Check = "the first output of its workload"; e.Check.Expected != "" {
		reference, e.run.Check = e.files.Resolve(e.Check.Expected), e.Check.Expected
	}
	got, err := answers.ReadTable(output, e.Check.Keys, e.Check.Tolerance)
	if _, missing := os.Stat(reference); err == nil && e.Check.Expected == "" && errors.Is(missing, fs.ErrNotExist) {
		e.run.Check = "nothing: it is the first output of its workload"
		return cmp.Or(os.MkdirAll(filepath.Dir(reference), 0o777), os.Rename(output, reference))
	}
	if err == nil {
		var want answers.Answer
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
