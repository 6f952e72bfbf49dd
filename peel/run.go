package peel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/stats"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

// Run makes the runs that a suite lacks, or that are out of date or have failed. Whatever
// it has started is stopped when it returns, which is soon after ctx ends.
func Run(ctx context.Context, c Config) error {
	l, err := open(c)
	if err != nil {
		return err
	}
	leave, err := l.occupy(ctx)
	if err != nil {
		return err
	}
	defer leave()
	subjects := make([]*subject, len(l.suite.Points))
	for i := range subjects {
		if subjects[i], err = l.prepare(ctx, &l.suite.Points[i]); err != nil {
			return err
		}
	}
	if err := l.setAside(subjects); err != nil {
		return err
	}
	trials := l.pending(subjects)
	failed, err := l.conductAll(ctx, trials)
	if err != nil {
		return err
	} else if failed > 0 {
		return fmt.Errorf("%d of %s failed; the logs are in %s, and the same command tries again", failed, english.Plural(len(trials), "run", ""), l.folder)
	}
	l.out.Print("%s is complete, after %s; for its report: sluice peel report %s %[1]s", l.suite.Name, english.Plural(len(trials), "more run", ""), c.Folder)
	return nil
}

func (l *lab) conductAll(ctx context.Context, trials []trial) (failed int, err error) {
	// took has the latest time of each subject's trials, with all that surrounds them.
	took, began := map[*subject]time.Duration{}, time.Now()
	for done, t := range trials {
		title, started := strings.TrimSpace(t.Experiment+" "+results.Spell(t.Parameters))+", "+t.name(), time.Now()
		l.out.Progress(float64(done)/float64(len(trials)), title)
		run, err := l.conduct(ctx, t)
		if ctx.Err() != nil {
			return failed, errors.New("it was interrupted; the same command goes on from here")
		} else if err != nil {
			return failed, err
		}
		took[t.subject] = time.Since(started)
		outcome := fmt.Sprintf("%.3f s", run.Seconds)
		if run.Status != results.OK {
			if outcome = fmt.Sprintf("%s: %s", run.Status, strings.ReplaceAll(run.Error, "\n", "\n    ")); !t.warmUp {
				failed++
			}
		}
		var left time.Duration
		for _, later := range trials[done+1:] {
			expected := cmp.Or(took[later.subject], time.Since(began)/time.Duration(done+1))
			if left += expected; !later.warmUp && len(l.bundle.Meters) > 0 {
				left += max(0, l.suite.Window-expected)
			}
		}
		l.out.Print("[%d/%d, %v left] %s: %s", done+1, len(trials), left.Round(time.Second), title, outcome)
	}
	return failed, nil
}

// Status writes how far each of a suite's settings has come.
func Status(c Config, w io.Writer) error {
	l, err := open(c)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "EXPERIMENT\tPARAMETERS\tDONE\tFAILED\tTO DO\tMEDIAN")
	for i := range l.suite.Points {
		p := &l.suite.Points[i]
		var good []results.Run
		failed, middle := 0, ""
		if s, err := l.subjectOf(p, l.files.Find); err == nil {
			good, failed = l.outcomes(s)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if len(good) > 0 {
			middle = fmt.Sprintf("%.3f s", median(good, func(r results.Run) float64 { return r.Seconds }))
		}
		setting := console.Harmless(results.Spell(p.Parameters))
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\n", p.Experiment, setting, len(good), failed, l.suite.Repetitions-len(good)-failed, middle)
	}
	return table.Flush()
}

// outcomes is a subject's timed runs that are up to date.
func (l *lab) outcomes(s *subject) (good []results.Run, failed int) {
	for repetition := 1; repetition <= l.suite.Repetitions; repetition++ {
		if run, current := (trial{s, repetition, false}).stored(); current && run.Status == results.OK {
			good = append(good, run)
		} else if current {
			failed++
		}
	}
	return good, failed
}

func median(runs []results.Run, valueOf func(results.Run) float64) float64 {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = valueOf(run)
	}
	return stats.Median(values)
}
