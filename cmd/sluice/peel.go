package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice-engine/sluice/peel"
)

func peelCommand() *cobra.Command {
	command := &cobra.Command{Use: "peel", Short: "Run bundles of experiments, and report on them", Args: cobra.NoArgs, RunE: needsSubcommand}
	command.AddCommand(
		peelInitCommand(),
		suiteCommand("run", "Make the runs that a suite lacks, or that are out of date or have failed", peel.Run),
		suiteCommand("status", "Show how far a suite has come", func(_ context.Context, c peel.Config) error { return peel.Status(c, os.Stdout) }),
		suiteCommand("report", "Write a suite's report, and print the path of its page", func(_ context.Context, c peel.Config) error {
			page, err := peel.Report(c)
			if err == nil {
				fmt.Println(page)
			}
			return err
		}),
		suiteCommand("export", "Print a suite's runs as CSV", func(_ context.Context, c peel.Config) error { return peel.Export(c, os.Stdout) }),
		peelArchiveCommand(), peelTuneCommand(), peelSizeCommand(),
		&cobra.Command{Use: "unpack FILE DIR", Short: "Unpack an archive into a new folder", Args: cobra.ExactArgs(2), RunE: func(_ *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return failed(err)
			}
			defer file.Close()
			return failed(peel.Unpack(file, args[1]))
		}},
		&cobra.Command{Use: "compare BEFORE AFTER", Short: "Say what has changed beyond noise between two folders of results", Args: cobra.ExactArgs(2), RunE: func(_ *cobra.Command, args []string) error {
			return failed(peel.Compare(os.Stdout, args[0], args[1]))
		}},
	)
	return command
}

func suiteCommand(verb, about string, run func(context.Context, peel.Config) error) *cobra.Command {
	c := peel.Config{Generators: builtinNames(), Progress: os.Stderr}
	command := &cobra.Command{Use: verb + " DIR SUITE", Short: about, Args: cobra.ExactArgs(2), RunE: func(command *cobra.Command, args []string) (err error) {
		if c.Sluice, err = os.Executable(); err != nil {
			return failed(err)
		}
		c.Folder, c.Suite = args[0], args[1]
		ctx, release := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer release()
		context.AfterFunc(ctx, release) // so that a second signal ends the process
		return failed(run(ctx, c))
	}}
	command.Flags().StringVar(&c.Host, "host", "", "the `name` whose overrides apply (default: this machine's)")
	return command
}

func peelInitCommand() *cobra.Command {
	var from string
	command := &cobra.Command{Use: "init DIR", Short: "Write a bundle that works as it is", Args: cobra.ExactArgs(1), RunE: func(_ *cobra.Command, args []string) error {
		if err := peel.Init(args[0], from); err != nil {
			return failed(err)
		}
		fmt.Fprintf(os.Stderr, "to run it: sluice peel run %s quick\n", args[0])
		return nil
	}}
	command.Flags().StringVar(&from, "from", "kmeans", "the `bundle` to start from: "+strings.Join(peel.Bundles(), ", "))
	return command
}

func peelArchiveCommand() *cobra.Command {
	var output string
	var overwrite bool
	command := suiteCommand("archive", "Pack a bundle with a suite's results, and print the archive's path", func(_ context.Context, c peel.Config) error {
		if output == "" {
			output = c.Suite + ".tar.gz"
		}
		err := writeWhole(filepath.Dir(output), overwrite, func(create createFunc) (err error) {
			var w io.Writer
			if w, err = create(filepath.Base(output)); err == nil {
				err = peel.Archive(c, w)
			}
			return err
		})
		if err == nil {
			fmt.Println(output)
		}
		return err
	})
	command.Flags().StringVar(&output, "output", "", "the `file` to write (default SUITE.tar.gz)")
	command.Flags().BoolVar(&overwrite, "overwrite", false, "replace that file if it exists")
	return command
}

func peelTuneCommand() *cobra.Command {
	var tuning peel.Tuning
	command := suiteCommand("tune", "Search a suite's settings, and print those that no other beats", func(ctx context.Context, c peel.Config) error {
		return peel.Tune(ctx, c, tuning, os.Stdout)
	})
	flags := command.Flags()
	flags.IntVar(&tuning.Budget, "budget", 40, "the most `runs` to make, warm-ups included")
	flags.StringSliceVar(&tuning.Objectives, "objectives", nil, "some of time, energy and cost, with commas (default: all that the bundle can measure)")
	flags.StringVar(&tuning.Meter, "meter", "", "the `name` of the meter whose energy counts, if there are several")
	flags.Uint64Var(&tuning.Seed, "seed", 1, "the same seed and results give the same search")
	return command
}

func peelSizeCommand() *cobra.Command {
	flags := flag.NewFlagSet("size", flag.ContinueOnError)
	answer := peel.DefineSize(flags)
	command := &cobra.Command{Use: "size", Short: "Find the cheapest cluster that meets a deadline, or the fastest within a budget", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		return failed(answer(os.Stdout))
	}}
	command.Flags().AddGoFlagSet(flags)
	return command
}
