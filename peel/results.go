package peel

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/peel/internal/archive"
	"github.com/sluice-engine/sluice/peel/internal/dataset"
	"github.com/sluice-engine/sluice/peel/internal/report"
	"github.com/sluice-engine/sluice/peel/internal/results"
	"github.com/sluice-engine/sluice/peel/internal/sizing"
)

func readRuns(folder string) ([]results.Run, error) {
	runs, err := results.ReadAll(folder)
	if len(runs) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("%s has no runs: 'sluice peel run' makes them", folder)
	}
	return runs, err
}

func openRuns(c Config) (*lab, []results.Run, error) {
	l, err := open(c)
	if err != nil {
		return nil, nil, err
	}
	runs, err := readRuns(l.folder)
	runs = slices.DeleteFunc(runs, func(r results.Run) bool { return !r.WarmUp && r.Repetition > l.suite.Repetitions })
	// The first experiment is the one that its rivals are set against, whichever ran first.
	order := map[string]int{}
	for i, p := range l.suite.Points {
		order[p.Experiment] = i - len(l.suite.Points)
	}
	slices.SortStableFunc(runs, func(a, b results.Run) int { return order[a.Experiment] - order[b.Experiment] })
	if stale := l.update(runs); stale > 0 {
		l.out.Print("warning: the bundle, its files or sluice have changed since %s", english.Plural(stale, "run", ""))
	}
	return l, runs, err
}

// update prices the runs that are up to date, and counts the others. It does neither if it cannot tell, as in an archive, which has no data.
func (l *lab) update(runs []results.Run) (stale int) {
	current := map[string]*subject{}
	for i := range l.suite.Points {
		s, err := l.subjectOf(&l.suite.Points[i], l.files.Find)
		if err != nil {
			return 0
		}
		current[s.fingerprint] = s
	}
	for i := range runs {
		if s := current[runs[i].Fingerprint]; s != nil {
			s.price(&runs[i])
		} else {
			stale++
		}
	}
	return stale
}

// Report writes a suite's report, with its plots and tables beside it, and returns the page's path.
func Report(c Config) (string, error) {
	l, runs, err := openRuns(c)
	if err != nil {
		return "", err
	}
	page, warnings, err := report.Write(filepath.Join(l.bundle.Folder, reportsFolder, c.Suite), runs)
	for _, warning := range warnings {
		l.out.Print("warning: %s", warning)
	}
	return page, err
}

// Export writes a suite's runs as CSV.
func Export(c Config, w io.Writer) error {
	_, runs, err := openRuns(c)
	if err != nil {
		return err
	}
	return report.Export(w, runs)
}

// Archive writes a bundle as a tar.gz, with one suite's results and without the data sets that it makes.
func Archive(c Config, w io.Writer) error {
	l, _, err := openRuns(c)
	if err != nil {
		return err
	}
	return archive.Pack(w, l.bundle.Folder, func(path string) bool {
		top, rest, _ := strings.Cut(path, "/")
		if suite, _, _ := strings.Cut(rest, "/"); top == resultsFolder || top == reportsFolder {
			return suite == "" || strings.TrimSuffix(suite, ".front.svg") == c.Suite
		}
		if strings.HasPrefix(filepath.Base(path), ".") && strings.Contains(filepath.Base(path), ".tar.gz.") {
			return false // an archive being written
		}
		archived, isArchive := strings.CutSuffix(path, ".tar.gz")
		return top != outdatedFolder && !dataset.IsMade(path) && !strings.HasPrefix(top, ".") && (!isArchive || l.bundle.Suites[archived] == nil)
	})
}

// Unpack is the reverse of Archive. It writes nothing outside the folder, which must be new or empty.
func Unpack(r io.Reader, folder string) error { return archive.Unpack(r, folder) }

// Compare writes what has changed beyond noise between the runs in two folders.
func Compare(w io.Writer, before, after string) error {
	earlier, err := readRuns(before)
	later, other := readRuns(after)
	if err := errors.Join(err, other); err != nil {
		return err
	}
	return report.Compare(w, earlier, later)
}

// DefineSize defines the flags that ask how large a cluster should be, and returns what answers once they are parsed.
func DefineSize(flags *flag.FlagSet) func(io.Writer) error { return sizing.Define(flags) }
