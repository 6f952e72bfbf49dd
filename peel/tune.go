package peel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/report"
	"github.com/sluice-engine/sluice/peel/internal/results"
	"github.com/sluice-engine/sluice/peel/internal/search"
)

// Tuning says how to search a suite's settings.
type Tuning struct {
	// Budget is the most runs to make, warm-ups included. With 0, Tune shows what earlier runs give.
	Budget int
	// Objectives is some of time, energy and cost. The default is all that the bundle can measure.
	Objectives []string
	// Meter gives the energy. It may be "" if the bundle has only one.
	Meter string
	// Seed decides the search: the same seed and results give the same order of settings.
	Seed uint64
}

type objective struct {
	title string
	// of is NaN for a run that has no such figure.
	of func(results.Run) float64
}

// Tune searches a suite's settings, beginning with the runs that it has, and writes
// those that no other beats in every objective. It also plots them among the reports.
func Tune(ctx context.Context, c Config, t Tuning, w io.Writer) error {
	l, err := open(c)
	if err != nil {
		return err
	}
	objectives, err := l.objectives(t)
	runs := l.suite.WarmUps + l.suite.Repetitions
	if err != nil {
		return err
	} else if t.Budget < 0 || t.Budget > 0 && t.Budget < runs {
		return control.Misusef("--budget must be 0, or at least the %d runs that one setting takes", runs)
	}
	leave, err := l.occupy(ctx)
	if err != nil {
		return err
	}
	defer leave()
	known, err := l.knownTrials(objectives)
	if err != nil {
		return err
	}
	trials, err := search.Run(ctx, l.suite.Sizes, t.Budget/runs, t.Seed, known, func(choice []int) ([]float64, error) {
		s, err := l.prepare(ctx, &l.suite.Points[l.suite.At(choice)])
		if err == nil {
			_, err = l.conductAll(ctx, l.pending([]*subject{s}))
		}
		if err != nil {
			return nil, err
		}
		return l.score(s, objectives), nil
	})
	if err != nil {
		return err
	}
	l.out.Print("%d of the %d settings are known, %d of them from earlier runs", len(trials), len(l.suite.Points), len(known))
	return l.showFront(w, objectives, trials)
}

func (l *lab) objectives(t Tuning) (chosen []objective, err error) {
	possible, meters := map[string]objective{"time": {"time (s)", func(r results.Run) float64 { return r.Seconds }}}, slices.Sorted(maps.Keys(l.bundle.Meters))
	if t.Meter == "" && len(meters) == 1 {
		t.Meter = meters[0]
	}
	if config, has := l.bundle.Meters[t.Meter]; has {
		title := fmt.Sprintf("energy by %s (J)", t.Meter)
		if config.Kind == "model" {
			title = "estimated " + title
		}
		possible["energy"] = objective{title, func(r results.Run) float64 {
			if at := slices.IndexFunc(r.Power, func(p results.Power) bool { return p.Meter == t.Meter && p.Energy != nil }); at >= 0 {
				return r.Power[at].Energy.Joules
			}
			return math.NaN()
		}}
	} else if t.Meter != "" || len(meters) > 0 && (t.Objectives == nil || slices.Contains(t.Objectives, "energy")) {
		return nil, control.Misusef("--meter must name one of the bundle's: %s", strings.Join(meters, ", "))
	}
	if !slices.ContainsFunc(l.suite.Points, func(p bundle.Point) bool { return p.Price() == 0 }) {
		possible["cost"] = objective{"cost", func(r results.Run) float64 { return r.Cost }}
	}
	for _, name := range t.Objectives {
		if possible[name].of == nil {
			return nil, control.Misusef("%q is no objective here: time always is, energy needs a meter, and cost a price for each system", name)
		}
	}
	for _, name := range []string{"time", "energy", "cost"} {
		if possible[name].of != nil && (t.Objectives == nil || slices.Contains(t.Objectives, name)) {
			chosen = append(chosen, possible[name])
		}
	}
	return chosen, nil
}

// knownTrials is the settings that have all their runs, good or not.
func (l *lab) knownTrials(objectives []objective) (known []search.Trial, err error) {
	var subjects []*subject
	for i := range l.suite.Points {
		s, err := l.subjectOf(&l.suite.Points[i], l.files.Find)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if good, failed := l.outcomes(s); len(good)+failed == l.suite.Repetitions {
			known = append(known, search.Trial{Choice: l.suite.Choice(i), Objectives: l.score(s, objectives)})
		}
		subjects = append(subjects, s)
	}
	return known, l.setAside(subjects)
}

// score is nil if any run has failed, or lacks a figure.
func (l *lab) score(s *subject, objectives []objective) (medians []float64) {
	good, failed := l.outcomes(s)
	for _, o := range objectives {
		if failed > 0 || slices.ContainsFunc(good, func(r results.Run) bool { return math.IsNaN(o.of(r)) }) {
			return nil
		}
		medians = append(medians, median(good, o.of))
	}
	return medians
}

func (l *lab) showFront(w io.Writer, objectives []objective, trials []search.Trial) error {
	front := search.Front(trials)
	if len(front) == 0 {
		return errors.New("no setting has a figure for every objective: 'sluice peel report' shows why")
	}
	var titles []string
	for _, o := range objectives {
		titles = append(titles, o.title)
	}
	labelOf := func(t search.Trial) string {
		p := &l.suite.Points[l.suite.At(t.Choice)]
		return strings.TrimSpace(p.Experiment + " " + results.Spell(p.Parameters))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "setting\t%s\n", strings.Join(titles, "\t"))
	for _, at := range front {
		fmt.Fprint(table, console.Harmless(labelOf(trials[at])))
		for _, value := range trials[at].Objectives {
			fmt.Fprintf(table, "\t%.4g", value)
		}
		fmt.Fprintln(table)
	}
	var points []report.Point
	for at, t := range trials {
		if t.Objectives != nil {
			points = append(points, report.Point{Label: labelOf(t), Values: t.Objectives, OnFront: slices.Contains(front, at)})
		}
	}
	var plot bytes.Buffer
	path := filepath.Join(l.bundle.Folder, reportsFolder, l.suite.Name+".front.svg")
	if err := cmp.Or(table.Flush(), report.Front(&plot, titles, points), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	l.out.Print("the plot is in %s", path)
	return os.WriteFile(path, plot.Bytes(), 0o666)
}
