package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/secrets"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/watch"
)

func runCommand() *cobra.Command {
	return jobCommand("run", "Run a job", func() string { return "" })
}

func planCommand() *cobra.Command {
	var asJSON, asDot bool
	command := jobCommand("plan", "Show a job's chains, exchanges and slots, and run nothing", func() string {
		if asJSON {
			return "json"
		} else if asDot {
			return "dot"
		}
		return "text"
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&asDot, "dot", false, "print a graph for Graphviz")
	command.MarkFlagsMutuallyExclusive("json", "dot")
	return command
}

// jobCommand starts a job, or has it show its plan.
func jobCommand(verb, about string, planForm func() string) *cobra.Command {
	return withJob(&cobra.Command{Short: about}, verb, func(args []string) error {
		if err := os.Setenv(settings.PlanVariable, planForm()); err != nil {
			return err
		}
		// A job may read the variables of --env before it calls dataflow.Main.
		s := settings.Default()
		_ = s.Load() // the job says what is wrong with its settings
		if job, ok := findBuiltin(args[0]); ok {
			return runBuiltin(job, args[1:], s.Secrets)
		}
		return runProgram(args[0], args[1:])
	})
}

// withJob has a command take a job, and turn the engine flags into their variables. Its own flags outrank those.
func withJob(command *cobra.Command, verb string, run func(args []string) error) *cobra.Command {
	variables := map[string]string{}
	command.Use, command.DisableFlagsInUseLine, command.ValidArgs = verb+" [ENGINE FLAGS] JOB [JOB FLAGS]", true, builtinNames()
	command.Long = command.Short + ".\n\nJOB is a built-in's name, a job binary, or a Go package's folder. For its own flags,\nsee 'sluice " + verb +
		" JOB --help'. Each engine flag has a variable too, as\n--parallelism has SLUICE_PARALLELISM.\n\n" + describeBuiltins()
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name a job: " + strings.Join(builtinNames(), ", ") + ", a job binary, or a Go package's folder")
		}
		for name, value := range variables {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
		return run(args)
	}
	command.Flags().SetInterspersed(false)
	defaults := settings.Default()
	defaults.Name = ""
	defaults.Flags().VisitAll(func(f *flag.Flag) {
		added := pflag.PFlagFromGoFlag(f)
		if added.Value = (passedOn{added.Value, f.Name, variables}); f.Name == "parallelism" {
			added.Shorthand = "p"
		}
		if added.DefValue == "0s" {
			added.DefValue = "" // the usage says what it stands for
		}
		if command.Flags().Lookup(f.Name) == nil {
			command.Flags().AddFlag(added)
		}
	})
	return command
}

// passedOn is an engine flag that also notes its text under its variable's name.
type passedOn struct {
	pflag.Value
	name      string
	variables map[string]string
}

func (p passedOn) Set(text string) error {
	if text == "" {
		return errors.New("it is empty")
	}
	variable := settings.Variable(p.name)
	if earlier := p.variables[variable]; earlier != "" && settings.Separator(p.name) != "" {
		text = earlier + settings.Separator(p.name) + text
	}
	if p.variables[variable] = text; p.name == "secret" {
		return nil // a refusal from here would repeat the text, so Load makes it
	}
	return p.Value.Set(text)
}

// runBuiltin becomes the job's main function.
func runBuiltin(job builtin, args []string, given secrets.References) error {
	defined := flag.NewFlagSet(job.name, flag.ContinueOnError)
	define := job.define(defined)
	flags := pflag.NewFlagSet(job.name, pflag.ContinueOnError)
	flags.AddGoFlagSet(defined)
	flags.Usage = func() {}
	once := func(f *pflag.Flag, value string) error {
		if f.Changed && (f.Name == "input" || f.Name == "output") {
			return fmt.Errorf("--%s is given twice, and takes one path or pattern", f.Name)
		}
		return flags.Set(f.Name, value)
	}
	switch err := flags.ParseAll(args, once); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Printf("%s: %s.\n\nUsage:\n  sluice run [ENGINE FLAGS] %[1]s [JOB FLAGS]\n\nJob flags:\n%[3]s", job.name, job.about, flags.FlagUsages())
		return nil
	case err != nil:
		return explainFlagError(job, err)
	case flags.NArg() > 0:
		return fmt.Errorf("%s takes only flags, not %q; if that comes from a pattern, put the pattern in quotes", job.name, flags.Arg(0))
	}
	if os.Args = []string{job.name}; forCluster() {
		if err := checkFlags(define, given); err != nil {
			return err
		}
		submit(job.name, client.Program{Builtin: job.name, Args: args})
	}
	dataflow.Main(define)
	return nil
}

// checkFlags builds a job here, so that a password typed among its flags is refused before a cluster stores them.
func checkFlags(define func(*dataflow.Env) error, given secrets.References) error {
	env := build.NewEnv(build.Defaults{Parallelism: 1, Secrets: given.Load()})
	err := define((*dataflow.Env)(env))
	if err == nil {
		_, err = env.Finish(graph.Settings{Mode: graph.Auto})
	}
	return err
}

func forCluster() bool {
	return os.Getenv(settings.Variable("jobmanager")) != "" && os.Getenv(settings.PlanVariable) == ""
}

// submit runs a job on a cluster, and exits as the job would.
func submit(name string, program client.Program) {
	out, s := console.New(os.Stderr), settings.Default()
	s.Name, s.Stdout = name, out.Beside(os.Stdout)
	err := s.Load()
	if err == nil {
		_, err = client.Run(&s, out, program)
	}
	os.Exit(watch.Conclude(out, s.Name, err))
}

func explainFlagError(job builtin, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if name := unknown.GetSpecifiedName(); name == "p" || new(settings.Settings).Flags().Lookup(name) != nil {
			return fmt.Errorf("%w; engine flags stand before the job's name", err)
		}
	}
	return fmt.Errorf("%w; 'sluice run %s --help' lists the job's flags", err, job.name)
}
