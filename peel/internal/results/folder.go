package results

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/daemondir"
)

// File is the record in a run's folder. It is written last, so a run without one was cut short.
const File = "run.json"

// Setting spells the parameters.
func (r *Run) Setting() string { return Spell(r.Parameters) }

// Spell lists values in order of name, as in "slots=2 workers=4".
func Spell(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return strings.Join(pairs, " ")
}

// Counts reports whether the run belongs in medians.
func (r *Run) Counts() bool { return r.Status == OK && !r.WarmUp }

// Save writes the run's record in its folder, whole or not at all.
func (r *Run) Save(folder string) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return daemondir.WriteFile(filepath.Join(folder, File), append(content, '\n'))
}

// Read returns the record in a run's folder.
func Read(folder string) (run Run, err error) {
	path := filepath.Join(folder, File)
	content, err := os.ReadFile(path)
	if err != nil {
		return run, err
	}
	switch err = json.Unmarshal(content, &run); {
	case run.Version > Version:
		return run, fmt.Errorf("%s is of format version %d, and this Sluice reads up to %d", path, run.Version, Version)
	case err != nil:
		return run, fmt.Errorf("%s is damaged: %w", path, err)
	case run.Version < 1:
		return run, fmt.Errorf("%s is not the record of a run", path)
	}
	return run, nil
}

// ReadAll returns every run below a folder, oldest first.
func ReadAll(folder string) (runs []Run, err error) {
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != File {
			return err
		}
		run, err := Read(filepath.Dir(path))
		runs = append(runs, run)
		return cmp.Or(err, fs.SkipDir)
	})
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return runs, err
}
