// Package sizing is `sluice peel size`: the cheapest cluster that meets a deadline,
// and the fastest within a budget. The reference is docs/sizing.md.
package sizing

import (
	"cmp"
	"encoding"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

// mostInstances bounds --max-instances, since every size up to it is weighed.
const mostInstances = 100_000

// request is the flags. Where 0 may be meant, nil is a flag that was not given.
type request struct {
	tasks                      int64
	taskTime                   time.Duration
	overhead                   *time.Duration
	taskMemory, overheadMemory *size
	terms                      terms
	instancesFile              string
	instance                   instanceType
	results, experiment        string
	json                       bool
}

// Define defines the flags of `sluice peel size`, and returns what runs it once
// they are parsed. Wrong usage is a control.Misuse. If no type can do the job,
// it prints why, and returns an error too.
func Define(flags *flag.FlagSet) func(out io.Writer) error {
	r := new(request)
	flags.Func("tasks", "the `number` of tasks", func(value string) (err error) {
		if r.tasks, err = strconv.ParseInt(value, 10, 64); err != nil || r.tasks < 1 {
			return errors.New("expected a whole number above 0")
		}
		return nil
	})
	flags.Func("task-time", "the `time` of one task on one core", setPositive(&r.taskTime))
	flags.Func("task-memory", "the `size` of memory that a running task needs", setSize(&r.taskMemory))
	flags.Func("overhead", "the `time` that no number of cores shortens", func(value string) error {
		overhead, err := time.ParseDuration(value)
		if r.overhead = &overhead; err != nil || overhead < 0 {
			return errors.New("expected a time, as in 30s or 5m")
		}
		return nil
	})
	flags.Func("overhead-memory", "the `size` of memory on each instance that tasks cannot use", setSize(&r.overheadMemory))
	flags.Func("deadline", "find the cheapest cluster that finishes in this `time`", setPositive(&r.terms.deadline))
	flags.Func("budget", "find the fastest cluster that costs at most this `amount`", func(value string) (err error) {
		// Unlike a price, a budget may well be in thousands, so a comma is not taken for decimals.
		if r.terms.budget, err = strconv.ParseFloat(value, 64); err != nil || !(r.terms.budget > 0 && r.terms.budget < 1e15) {
			return errors.New("expected an amount above 0, as in 1500 or 12.50")
		}
		return nil
	})
	flags.DurationVar(&r.terms.billing, "billing", time.Hour, "the `period` that billing rounds up to, or 0 for none")
	flags.IntVar(&r.terms.maxInstances, "max-instances", 1000, "the largest `number` of instances")
	flags.StringVar(&r.instancesFile, "instances", "", "a CSV `file` of instance types, with the header name,cores,memory,price")
	flags.Func("cores", "the `number` of cores of one instance type", parseInto(&r.instance.Cores))
	flags.Func("memory", "the `size` of its memory", parseInto(&r.instance.Memory))
	flags.Func("price", "its `price` for an hour (default 1)", parseInto(&r.instance.Price))
	flags.StringVar(&r.results, "results", "", "take what is not given from the runs in this `folder`")
	flags.StringVar(&r.experiment, "experiment", "", "the `name` of the experiment in --results, if there are several")
	flags.BoolVar(&r.json, "json", false, "print JSON")
	return r.run
}

func parseInto(target encoding.TextUnmarshaler) func(string) error {
	return func(value string) error { return target.UnmarshalText([]byte(value)) }
}

func setSize(target **size) func(string) error {
	return func(value string) error {
		*target = new(size)
		return (*target).UnmarshalText([]byte(value))
	}
}

func setPositive(target *time.Duration) func(string) error {
	return func(value string) (err error) {
		if *target, err = time.ParseDuration(value); err != nil || *target <= 0 {
			return errors.New("expected a time above 0, as in 250ms or 1h30m")
		}
		return nil
	}
}

func (r *request) check() error {
	switch measured := r.results != ""; {
	case r.terms.deadline == 0 && r.terms.budget == 0:
		return control.Misusef("give --deadline, --budget or both")
	case r.terms.billing < 0:
		return control.Misusef("--billing cannot be negative")
	case r.terms.maxInstances < 1 || r.terms.maxInstances > mostInstances:
		return control.Misusef("--max-instances must be from 1 to %d", mostInstances)
	case r.instancesFile != "" && r.instance != instanceType{}:
		return control.Misusef("give either --instances or one type as --cores, --memory and --price")
	case !measured && r.experiment != "":
		return control.Misusef("--experiment needs --results")
	case !measured && (r.tasks == 0 || r.taskTime == 0):
		return control.Misusef("give --tasks and --task-time, or --results")
	case !measured && r.instancesFile == "" && r.instance.Cores == 0:
		return control.Misusef("give the instance types as --instances, or one as --cores, --memory and --price")
	}
	return nil
}

func (r *request) run(out io.Writer) error {
	if err := r.check(); err != nil {
		return err
	}
	found := report{Job: r.givenJob(), terms: r.terms}
	instance := r.instance
	if r.results != "" {
		runs, err := readSeries(r.results, r.experiment)
		if err != nil {
			return err
		}
		if found.Taken, err = r.take(runs, &found.Job, &instance); err != nil {
			return err
		}
	}
	types, err := r.instanceTypes(found.Job, instance)
	if err != nil {
		return err
	}
	if r.terms.deadline > 0 {
		found.Cheapest = cheapest.answers(found.Job, r.terms, types)
	}
	if r.terms.budget > 0 {
		found.Fastest = fastest.answers(found.Job, r.terms, types)
	}
	write := found.writeText
	if r.json {
		write = found.writeJSON
	}
	if err := write(out); err != nil {
		return err
	}
	if !slices.ContainsFunc(slices.Concat(found.Cheapest, found.Fastest), func(a answer) bool { return a.Cluster != nil }) {
		return errors.New("no instance type can do the job within these limits")
	}
	return nil
}

func (r *request) givenJob() job {
	return job{
		Tasks:          r.tasks,
		Work:           float64(r.tasks) * r.taskTime.Seconds(),
		Overhead:       orZero(r.overhead).Seconds(),
		TaskMemory:     orZero(r.taskMemory),
		OverheadMemory: orZero(r.overheadMemory),
	}
}

func orZero[T any](given *T) T { return *cmp.Or(given, new(T)) }

func (r *request) instanceTypes(j job, only instanceType) ([]instanceType, error) {
	switch {
	case r.instancesFile != "":
		return readInstanceTypes(r.instancesFile)
	case only.Cores == 0:
		return nil, control.Misusef("the runs describe no machine: give --instances, or --cores and --memory")
	case only.Memory == 0 && j.TaskMemory+j.OverheadMemory > 0:
		return nil, control.Misusef("the job needs memory, so give the instance's as --memory")
	}
	only.Name, only.Price = fmt.Sprintf("%d-core", only.Cores), cmp.Or(only.Price, 1)
	return []instanceType{only}, nil
}
