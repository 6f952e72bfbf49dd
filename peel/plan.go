package peel

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/dataset"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

// subject is a point whose data is there.
type subject struct {
	*bundle.Point
	folder, fingerprint string
	// values is for bundle.Fill, and checksums has each data set's.
	values, checksums map[string]string
}

// trial is one run of a subject.
type trial struct {
	*subject
	repetition int
	warmUp     bool
}

func (t trial) name() string {
	if t.warmUp {
		return fmt.Sprint("warm-up-", t.repetition)
	}
	return fmt.Sprint("run-", t.repetition)
}

func (t trial) folder() string { return filepath.Join(t.subject.folder, t.name()) }

// stored returns the trial's record, if it has one that is up to date.
func (t trial) stored() (results.Run, bool) {
	run, err := results.Read(t.folder())
	t.price(&run)
	return run, err == nil && run.Fingerprint == t.fingerprint
}

// price gives a run its cost at the bundle's present prices.
func (s *subject) price(run *results.Run) { run.Cost = s.Price() * run.Seconds / time.Hour.Seconds() }

// prepare makes the point's data.
func (l *lab) prepare(ctx context.Context, p *bundle.Point) (*subject, error) {
	return l.subjectOf(p, func(name string, d bundle.Data) (dataset.Set, error) { return l.files.Get(ctx, name, d) })
}

func (l *lab) subjectOf(p *bundle.Point, get func(string, bundle.Data) (dataset.Set, error)) (*subject, error) {
	s := &subject{
		Point: p, folder: filepath.Join(l.folder, p.Folder()), checksums: map[string]string{},
		values: map[string]string{"bundle": l.bundle.Folder, "sluice": l.files.Sluice},
	}
	for _, name := range slices.Sorted(maps.Keys(p.Data)) {
		set, err := get(name, p.Data[name])
		if err != nil {
			return nil, err
		}
		s.values["data."+name], s.checksums[name] = set.Path, set.SHA256
	}
	programs, err := l.programsOf(p)
	if err != nil {
		return nil, err
	}
	// What only bounds or prices a run does not change what was measured.
	measured := *p
	measured.Timeout, measured.Check, measured.Runner, measured.Systems = 0, nil, nil, slices.Clone(p.Systems)
	for i := range measured.Systems {
		measured.Systems[i].Timeout, measured.Systems[i].Price = 0, 0
	}
	parts := []any{measured, s.checksums, programs}
	if p.Runner != nil {
		parts = append(parts, p.Runner.Name)
	}
	// Output is not kept, so only a new run can take a new check.
	if p.Check != nil {
		parts = append(parts, p.Check.Keys, p.Check.Tolerance, p.Check.Command, p.Check.Group)
	}
	if p.Check != nil && p.Check.Expected != "" {
		checksum, err := l.files.Checksum(p.Check.Expected)
		if err != nil {
			return nil, control.Misusef("%s: the expected output of %s: %v", p.Check.Place, p.Experiment, err)
		}
		parts = append(parts, checksum)
	}
	if len(l.bundle.Meters) > 0 {
		parts = append(parts, l.bundle.Meters, l.suite.Window, l.suite.Interval)
	}
	hash := sha256.New()
	err = json.NewEncoder(hash).Encode(parts)
	s.fingerprint = fmt.Sprintf("%x", hash.Sum(nil))
	return s, err
}

// programsOf has the checksums of sluice, of each file that a point's commands name, and of each such folder in the bundle.
func (l *lab) programsOf(p *bundle.Point) (checksums []string, err error) {
	words := slices.Concat([]string{l.files.Sluice}, p.Command)
	if p.Check != nil {
		words = append(words, p.Check.Command...)
	}
	for _, system := range p.Systems {
		words = slices.Concat(words, system.Build, system.Start, slices.Sorted(maps.Values(system.Binaries)))
		for _, pattern := range filepath.SplitList(system.ClassPath) {
			jars, _ := filepath.Glob(l.files.Resolve(pattern)) // or Java finds none either
			words = append(words, jars...)
		}
	}
	for _, word := range words {
		word = strings.ReplaceAll(word, "${bundle}", l.bundle.Folder)
		for _, path := range strings.FieldsFunc(word, func(r rune) bool { return r == '=' || r == filepath.ListSeparator }) {
			info, err := os.Stat(l.files.Resolve(path))
			within, _ := filepath.Rel(l.bundle.Folder, l.files.Resolve(path))
			top, _, _ := strings.Cut(within, "/")
			if err != nil || within == dataFolder || slices.Contains([]string{".", resultsFolder, outdatedFolder, reportsFolder, builtFolder}, top) || !info.Mode().IsRegular() && (!info.IsDir() || top == "..") {
				continue
			}
			checksum, err := l.files.Checksum(path)
			if err != nil {
				return nil, err
			}
			checksums = append(checksums, checksum)
		}
	}
	return checksums, nil
}

// pending is the trials that some subjects lack. Warm-ups come first, and the subjects take turns in each repetition.
func (l *lab) pending(subjects []*subject) (trials []trial) {
	var timed []trial
	for repetition := 1; repetition <= l.suite.Repetitions; repetition++ {
		for _, s := range subjects {
			if run, current := (trial{s, repetition, false}).stored(); !current || run.Status != results.OK {
				timed = append(timed, trial{s, repetition, false})
			}
		}
	}
	lacking := map[*subject]bool{}
	for _, t := range timed {
		lacking[t.subject] = true
	}
	for repetition := 1; repetition <= l.suite.WarmUps; repetition++ {
		for _, s := range subjects {
			if lacking[s] {
				trials = append(trials, trial{s, repetition, true})
			}
		}
	}
	return append(trials, timed...)
}

// setAside moves away the runs that the suite no longer has, and those of the subjects that are out of date.
func (l *lab) setAside(subjects []*subject) error {
	fingerprints := map[string]string{}
	for i := range l.suite.Points {
		fingerprints[l.suite.Points[i].Folder()] = ""
	}
	for _, s := range subjects {
		fingerprints[s.Folder()] = s.fingerprint
	}
	records, _ := fs.Glob(os.DirFS(l.folder), "*/*/"+results.File) // the pattern is valid
	aside, moved := filepath.Join(l.bundle.Folder, outdatedFolder, l.suite.Name+time.Now().UTC().Format("-20060102-150405.000")), 0
	for _, record := range records {
		folder := filepath.Dir(record)
		run, err := results.Read(filepath.Join(l.folder, folder))
		if err != nil {
			return err
		}
		if want, planned := fingerprints[filepath.Dir(folder)]; planned && (want == "" || want == run.Fingerprint) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Join(aside, filepath.Dir(folder)), 0o777), os.Rename(filepath.Join(l.folder, folder), filepath.Join(aside, folder))); err != nil {
			return err
		}
		moved++
	}
	if moved > 0 {
		l.out.Print("%s had another command, setting, binary or data, and went to %s", english.Plural(moved, "run", ""), aside)
	}
	return l.forgetAnswers(subjects)
}
