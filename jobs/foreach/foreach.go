// Package foreach runs commands for each folder in a folder: some in order, then
// some side by side, and then one that joins what those have printed.
package foreach

import (
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/workflow"
)

type job struct {
	input, match, on, output                  string
	files, local, inTurn, critical, keepGoing bool
	commands, branches, joins                 templates
	timeout                                   time.Duration
	retries                                   int
	ioFlags                                   dataflow.Option
}

// subject is a path, and what has come of its commands so far.
type subject struct {
	Path string
	Rows []row
	// Stdin is for the next command.
	Stdin string
}

func (s subject) String() string { return s.Path }

type row struct {
	Path, Step      string
	Status          int
	Output, Failure string
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `folder` whose folders are the subjects")
	flags.StringVar(&j.match, "match", "*", "takes only those whose names match a `pattern`")
	flags.BoolVar(&j.files, "files", false, "takes its files instead")
	flags.BoolVar(&j.local, "local", false, "the folder is on each host's own disk, and a subject's commands run where it is")
	flags.Func("command", "a `command` for each subject, in which {} is its path and {name} its name; several run in order", j.commands.add)
	flags.Func("branch", "a `command` that runs after those; several run side by side", j.branches.add)
	flags.BoolVar(&j.inTurn, "in-turn", false, "gives each subject to one branch, in turn, and not to all")
	flags.Func("join", "a `command` that runs last, with the branches' output as its input", j.joins.add)
	flags.BoolVar(&j.critical, "critical", false, "gives the join its node to itself")
	flags.StringVar(&j.on, "on", "", "the `labels`, with commas, of the nodes that may run the commands")
	flags.DurationVar(&j.timeout, "timeout", 0, "how long one command may take (default: no limit)")
	flags.IntVar(&j.retries, "retries", 0, "how often a command that fails is run again")
	flags.BoolVar(&j.keepGoing, "keep-going", false, "a failure ends only its own subject, and is in the rows")
	flags.StringVar(&j.output, "output", "", "the `folder` for a row for each command"+endpoint.Outputs)
	return j.build
}

func (j *job) check() error {
	switch _, err := filepath.Match(j.match, ""); {
	case j.input == "" || len(j.commands)+len(j.branches) == 0:
		return dataflow.Usagef("--input is required, and a --command or a --branch")
	case err != nil:
		return dataflow.Usagef("--match %s: %v", j.match, err)
	case len(j.joins) > 1 || len(j.branches) == 0 && (len(j.joins) > 0 || j.inTurn):
		return dataflow.Usagef("--join and --in-turn need a --branch, and there is at most one --join")
	case j.critical && len(j.joins) == 0:
		return dataflow.Usagef("--critical needs a --join")
	case j.timeout < 0 || j.retries < 0:
		return dataflow.Usagef("--timeout and --retries must not be negative")
	}
	return nil
}

func (j *job) build(env *dataflow.Env) error {
	if err := j.check(); err != nil {
		return err
	}
	listing := []dataflow.Option{j.constraint(), workflow.Where(func(_ string, info fs.FileInfo) bool {
		matches, _ := filepath.Match(j.match, info.Name()) // it has been checked
		return matches && info.IsDir() != j.files
	})}
	if j.local {
		listing = append(listing, workflow.Local())
	}
	subjects := workflow.Map(workflow.Paths(env, j.input, listing...), func(_ *dataflow.Subtask, path string) (subject, error) {
		return subject{Path: path}, nil
	}, dataflow.Name("begin"))
	for i, command := range j.commands {
		subjects = j.run(subjects, fmt.Sprint("command ", i+1), command)
	}
	if len(j.branches) > 0 {
		subjects = j.splitJoin(subjects)
	}
	for _, command := range j.joins {
		subjects = j.run(subjects, "join", command)
	}
	rows := op.FlatMap(workflow.Results(subjects), func(s subject, emit func(row)) {
		for _, r := range s.Rows {
			emit(row{asText(r.Path), r.Step, r.Status, asText(r.Output), asText(r.Failure)})
		}
	})
	endpoint.Write(rows, j.output, csv.Of[row](), j.ioFlags)
	return nil
}

// asText is for the rows alone: commands get paths and each other's output as they are.
func asText(bytes string) string { return strings.ToValidUTF8(bytes, "\uFFFD") }

func (j *job) constraint() dataflow.Option {
	return dataflow.On(strings.FieldsFunc(j.on, func(r rune) bool { return r == ',' || r == ' ' })...)
}

func (j *job) run(in workflow.Step[subject], name string, command template) workflow.Step[subject] {
	// With the program in its name, a profile's time for it is not taken for another program's.
	named := dataflow.Name(fmt.Sprintf("%s (%s)", name, filepath.Base(command[0])))
	options := []dataflow.Option{named, j.constraint(), workflow.Timeout(j.timeout), workflow.Retries(j.retries)}
	if j.keepGoing {
		options = append(options, workflow.KeepGoing())
	}
	if j.critical && name == "join" {
		options = append(options, workflow.Critical())
	}
	ran := workflow.Command(in, func(s subject) workflow.Call {
		if s.hasFailed() {
			return workflow.Call{}
		}
		return workflow.Call{Args: command.fill(s.Path), Stdin: s.Stdin}
	}, options...)
	return workflow.Map(ran, func(_ *dataflow.Subtask, o workflow.Output[subject]) (subject, error) {
		if s := o.Value; !s.hasFailed() {
			return subject{Path: s.Path, Rows: append(s.Rows, row{s.Path, name, o.Status, o.Stdout, failureOf(o)})}, nil
		}
		return o.Value, nil
	}, dataflow.Name(name+" (row)"))
}

func (s subject) hasFailed() bool {
	return slices.ContainsFunc(s.Rows, func(r row) bool { return r.Failure != "" })
}

// failureOf adds the last line of error output to a failure.
func failureOf(o workflow.Output[subject]) string {
	if said := strings.TrimSpace(o.Stderr); o.Failure != "" && said != "" {
		return o.Failure + ": " + said[strings.LastIndexByte(said, '\n')+1:]
	}
	return o.Failure
}

func (j *job) splitJoin(in workflow.Step[subject]) workflow.Step[subject] {
	split, branches := workflow.ToAll, make([]workflow.Branch[subject, subject], len(j.branches))
	if j.inTurn {
		split = workflow.InTurn
	}
	for i, command := range j.branches {
		branches[i] = func(in workflow.Step[subject]) workflow.Step[subject] {
			return j.run(in, fmt.Sprint("branch ", i+1), command)
		}
	}
	return workflow.SplitJoin(in, split, branches, func(_ *dataflow.Subtask, s subject, ends []subject) (subject, error) {
		before := len(s.Rows)
		for _, end := range ends {
			for _, r := range end.Rows[before:] {
				s.Rows, s.Stdin = append(s.Rows, r), s.Stdin+r.Output
			}
		}
		return s, nil
	}, dataflow.Name("meet"))
}
