// Command sluice runs jobs and clusters, shows jobs' plans, generates their input
// and looks into their checkpoints.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	_ "time/tzdata" // so that --timezone works on a machine with no zone files

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/vector"
)

// failure is an error of a command that was used rightly.
type failure struct{ error }

func rootCommand() *cobra.Command {
	root := &cobra.Command{Use: "sluice", Short: "Sluice runs stream and batch jobs written in Go.", SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(runCommand(), planCommand(), genCommand(), stateCommand(), versionCommand(), clusterCommand(), jobManagerCommand(), taskManagerCommand(), yarnCommand(), peelCommand())
	root.AddCommand(remoteCommands()...)
	return root
}

func main() {
	command, err := rootCommand().ExecuteC()
	if _, failed := errors.AsType[failure](err); failed {
		fmt.Fprintf(os.Stderr, "%s: %v\n", command.CommandPath(), console.Harmless(err.Error()))
		os.Exit(1)
	} else if err != nil {
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && invalid.GetFlag().Value.Type() == "duration" {
			err = fmt.Errorf("--%s must be a duration in ms, s, m or h, such as 90s or 24h, not %q", invalid.GetFlag().Name, invalid.GetValue())
		}
		fmt.Fprintf(os.Stderr, "%s: %v\nSee '%[1]s --help'.\n", command.CommandPath(), err)
		os.Exit(2)
	}
}

// failed marks an error, if there is one, as no fault of usage, unless it says that it is.
func failed(err error) error {
	if err == nil || control.IsMisuse(err) {
		return err
	}
	return failure{err}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			version := "(unknown)"
			if info, ok := debug.ReadBuildInfo(); ok {
				version = info.Main.Version
			}
			fmt.Printf("sluice %s, %s %s/%s, %s kernels\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH, vector.Implementation())
		},
	}
}

func needsSubcommand(command *cobra.Command, _ []string) error {
	var names []string
	for _, sub := range command.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return errors.New("say which: " + strings.Join(names, ", "))
}
