// Package greenbuildings summarises the readings of a building's sensors by
// windows of time, or lists the readings that stand out in theirs.
package greenbuildings

import (
	"flag"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

const defaultWindow = 5 * time.Minute

type reading struct {
	Sensor string    `csv:"sensor|sensor_id,required,nfc"`
	At     time.Time `csv:"timestamp|time"`
	Value  float64   `csv:"value,finite"`
}

type summary struct {
	Sensor                 string
	WindowStart, WindowEnd time.Time
	op.Summary
}

type job struct {
	input, output, timezone          string
	window, slide, session, maxDelay time.Duration
	align, idle                      time.Duration
	outliers, watch                  bool
	ioFlags                          dataflow.Option
	csvFlags                         csv.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags), csvFlags: csv.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `readings`, as sensor,timestamp,value"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` for the results"+endpoint.Outputs)
	flags.DurationVar(&j.window, "window", defaultWindow, "the length of a window; 24h with --timezone is that zone's calendar days")
	flags.DurationVar(&j.slide, "slide", 0, "the time from one window's start to the next (default: the window's length)")
	flags.DurationVar(&j.session, "session", 0, "use sessions that end after this `gap` without a reading, instead of windows")
	flags.DurationVar(&j.maxDelay, "max-delay", 5*time.Second, "how far out of order readings may be in streaming mode")
	flags.DurationVar(&j.align, "align", 0, "pause a file or partition that is further than this ahead of the others in streaming mode")
	flags.DurationVar(&j.idle, "idle", 0, "let windows close without a partition that has been quiet for so long (default: wait for it)")
	flags.StringVar(&j.timezone, "timezone", "UTC", "the `zone` of times that have no offset, as in Europe/Berlin")
	flags.BoolVar(&j.outliers, "outliers", false, "list the readings beyond two standard deviations of their window's mean")
	flags.BoolVar(&j.watch, "watch", false, "go on reading files as they appear in the --input folder")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	zone, err := time.LoadLocation(j.timezone)
	if err != nil {
		return dataflow.Usagef("--timezone: %w", err)
	}
	if err := j.check(); err != nil {
		return err
	}
	format := csv.Of[reading](csv.Zone(zone), j.csvFlags)
	if j.watch || kafka.IsAddress(j.input) {
		analyse(j, endpoint.Follow(env, j.input, format, j.ioFlags), j.windows(zone))
	} else {
		analyse(j, endpoint.Read(env, j.input, format, j.ioFlags), j.windows(zone))
	}
	return nil
}

func (j *job) check() error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case j.window <= 0 || min(j.slide, j.session, j.maxDelay, j.align, j.idle) < 0:
		return dataflow.Usagef("--window must be above 0, and --slide, --session, --max-delay, --align and --idle must not be negative")
	case j.window%time.Millisecond+j.slide%time.Millisecond+j.session%time.Millisecond != 0:
		return dataflow.Usagef("--window, --slide and --session must be whole milliseconds")
	case j.session > 0 && j.window != defaultWindow:
		return dataflow.Usagef("sessions have no fixed length: give --session or --window, not both")
	case j.session > 0 && j.slide > 0:
		return dataflow.Usagef("sessions do not slide: give --session or --slide, not both")
	}
	return nil
}

func (j *job) windows(zone *time.Location) op.Windows {
	switch {
	case j.session > 0:
		return op.Session(j.session)
	case j.slide > 0 && j.slide != j.window:
		return op.Sliding(j.window, j.slide)
	case j.window == 24*time.Hour:
		return op.Days(zone)
	}
	return op.Tumbling(j.window)
}

func analyse[E dataflow.Extent](j *job, readings dataflow.Flow[E, reading], windows op.Windows) {
	timed := op.EventTime(readings, func(r reading) time.Time { return r.At }, j.maxDelay, op.Align(j.align), op.IdleAfter(j.idle))
	bySensor := op.KeyBy(timed, func(r reading) string { return r.Sensor })
	if j.outliers {
		outliers := op.FlatMap(op.Window(bySensor, windows, op.All[reading]()), findOutliers)
		endpoint.Write(outliers, j.output, csv.Of[reading](j.csvFlags), j.ioFlags)
		return
	}
	stats := op.Window(bySensor, windows, op.Summarize(func(r reading) float64 { return r.Value }))
	rows := op.Map(stats, func(w op.Windowed[string, op.Summary]) summary { return summary{w.Key, w.Start, w.End, w.Value} })
	endpoint.Write(rows, j.output, csv.Of[summary](j.csvFlags), j.ioFlags)
}
