package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/hosting"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/watch"
	"github.com/sluice-engine/sluice/yarn"
)

func yarnRunCommand() *cobra.Command {
	config := yarn.Config{OneJob: true}
	var taskManagers int
	command := &cobra.Command{Short: "Run a job on a cluster of its own, whose final status in YARN is the job's"}
	command.Flags().IntVar(&taskManagers, "taskmanagers", 1, "how many TaskManagers the job has the slots of, unless it is given a --parallelism")
	command.Flags().AddFlagSet(containerFlags(&config))
	withJob(command, "run", func(args []string) error {
		if command.Flags().Changed("jobmanager") {
			return errors.New("--jobmanager is for 'sluice run': this command starts a cluster")
		} else if taskManagers < 1 {
			return errors.New("--taskmanagers must be at least 1")
		} else if err := refuseZeros(command.Flags()); err != nil {
			return err
		}
		return runOnYARN(config, taskManagers, args)
	})
	command.Long += yarnHelp
	command.Flags().Lookup("slot-timeout").DefValue = hosting.SlotTimeout.String()
	parallelism := command.Flags().Lookup("parallelism")
	parallelism.Usage, parallelism.DefValue = "subtasks for each operator (default: --taskmanagers times --slots)", ""
	for _, refused := range []string{"jobmanager", "ui"} {
		command.Flags().Lookup(refused).Hidden = true
	}
	return command
}

// runOnYARN asks for no TaskManager until the job has listed its input, so that they come near that.
func runOnYARN(config yarn.Config, taskManagers int, args []string) error {
	variable := settings.Variable
	parallelism := cmp.Or(os.Getenv(variable("parallelism")), strconv.Itoa(taskManagers*max(1, config.Slots)))
	// The cluster that is to come stands in for any that the variable names.
	if err := cmp.Or(os.Setenv(variable("parallelism"), parallelism), os.Setenv(variable("jobmanager"), "yarn")); err != nil {
		return err
	}
	s := settings.Default()
	path, err := filepath.Abs(args[0])
	if s.Name = filepath.Base(path); err == nil {
		err = s.Load()
	}
	if err == nil {
		err = checkJob(args)
	}
	if err != nil {
		return failed(err)
	}
	config.Name = s.Name
	if config.MaxTaskManagers == 0 {
		config.MaxTaskManagers = max(yarn.DefaultMaxTaskManagers, taskManagers, (s.Parallelism-1)/max(1, config.Slots)+1)
	}
	started, err := startSession(config, s.TokenFile)
	if err != nil {
		return err
	}
	fmt.Fprintf(harmless{}, "running in %s; it is tracked at %s\n", started.Address, started.TrackingURL)
	showDashboard(started, s.TokenFile)
	job := ownCommand([]string{"run"}, args, variable("jobmanager")+"="+started.Address)
	job.Stdin, job.Stdout, job.Stderr = os.Stdin, os.Stdout, os.Stderr
	status, err := runObeying(job)
	if status != 0 || !s.Detach {
		token, _ := givenToken(s.TokenFile) // it has been read once
		if _, err := yarn.Stop(context.Background(), started.ID, token); err != nil {
			fmt.Fprintf(harmless{}, "%s was not stopped, and ends by itself after its job: %v\n", started.ID, err)
		}
	}
	if err == nil {
		os.Exit(status)
	}
	return failed(err)
}

// checkJob builds a job here if it can, and exits as that does if it is wrong or only wanted its help, before YARN is troubled.
func checkJob(args []string) error {
	if info, err := os.Stat(args[0]); err == nil && !info.IsDir() {
		if _, isBuiltin := findBuiltin(args[0]); !isBuiltin {
			if platform, err := blobs.Inspect(args[0]); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			} else if platform != blobs.Platform || info.Mode()&0o100 == 0 {
				return nil
			}
		}
	}
	var printed bytes.Buffer
	plan := ownCommand([]string{"plan", "--dot"}, args, settings.Variable("restore")+"=")
	plan.Stdout, plan.Stderr = &printed, &printed
	status, err := runObeying(plan)
	if err == nil && (status != 0 || !bytes.Contains(printed.Bytes(), []byte("digraph"))) {
		fmt.Fprint(os.Stderr, strings.NewReplacer("sluice plan:", "sluice yarn run:", "'sluice plan ", "'sluice yarn run ").Replace(printed.String()))
		os.Exit(status)
	}
	return err
}

// ownCommand is this program again. The engine flags are in its variables.
func ownCommand(verb, args []string, variables ...string) *exec.Cmd {
	self, err := os.Executable()
	command := exec.Command(self, slices.Concat(verb, []string{"--"}, args)...)
	command.Env, command.Err = append(os.Environ(), variables...), cmp.Or(err, command.Err)
	return command
}

// runObeying passes on signals to a command, and returns its exit status.
func runObeying(command *exec.Cmd) (status int, err error) {
	signals, release := watch.Signals()
	defer release()
	if err := command.Start(); err != nil {
		return 1, err
	}
	go func() {
		for received := range signals {
			_ = command.Process.Signal(received) // it may have exited
		}
	}()
	_ = command.Wait() // the state says all
	if ended := command.ProcessState.Sys().(syscall.WaitStatus); ended.Signaled() {
		return 128 + int(ended.Signal()), nil
	}
	return command.ProcessState.ExitCode(), nil
}
