package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/settings"
)

// request is one use of a command that calls a JobManager.
type request struct {
	*client.Client
	ctx    context.Context
	args   []string
	asJSON bool
}

// remoteCommand takes from least to most arguments, of which the first is a job.
func remoteCommand(use, about string, least, most int, run func(request) error) *cobra.Command {
	var address, tokenFile string
	var asJSON bool
	command := &cobra.Command{Use: use, Short: about, Long: about + ".", Args: cobra.MaximumNArgs(most), RunE: func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > 0 && args[0] == "" {
			return errors.New("name a job: 'sluice list' shows them")
		}
		cluster, err := client.Connect(address, tokenFile)
		if err == nil {
			err = run(request{cluster, command.Context(), args, asJSON})
		}
		return failed(err)
	}}
	if most > 0 {
		command.Long += "\n\nJOB is a job's id, the start of one, or its name."
	}
	command.Flags().StringVar(&address, "jobmanager", secure.DefaultAddress, "the JobManager's `address`, those of several with commas, or yarn://APPLICATION_ID (or SLUICE_JOBMANAGER)")
	command.Flags().StringVar(&tokenFile, "token-file", "", tokenFileHelp)
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return configurable(command, "")
}

// say prints an answer as JSON, or else as a line, unless that is empty.
func (r request) say(answer any, err error, format string, args ...any) error {
	if line := fmt.Sprintf(format, args...); err == nil && r.asJSON {
		return printJSON(answer)
	} else if err == nil && line != "" {
		_, err = fmt.Println(console.Harmless(line))
	}
	return err
}

func remoteCommands() []*cobra.Command {
	list := remoteCommand("list", "List a cluster's jobs", 0, 0, func(r request) error {
		jobs, err := r.Jobs(r.ctx)
		if err != nil || r.asJSON {
			return r.say(api.Jobs{Jobs: jobs}, err, "")
		}
		return printJobs(jobs)
	})
	status := remoteCommand("status [JOB]", "Show a job and its tasks, or the cluster", 0, 1, func(r request) error {
		if len(r.args) == 0 {
			return showCluster(r.ctx, r.Client, r.asJSON)
		}
		job, err := r.Job(r.ctx, r.args[0])
		if err != nil || r.asJSON {
			return r.say(job, err, "")
		}
		return printJob(job)
	})
	cancel := remoteCommand("cancel JOB", "End a job at once, without a checkpoint", 1, 1, func(r request) error {
		job, err := r.Cancel(r.ctx, r.args[0])
		return r.say(job, err, "%s %s", job.ID, job.Status)
	})
	savepoint := remoteCommand("savepoint JOB [FOLDER]", "Write a new savepoint in a folder, by default the job's --savepoint, and print its path", 1, 2, func(r request) error {
		folder, err := absolute(strings.Join(r.args[1:], ""))
		if err != nil {
			return err
		}
		written, err := r.Savepoint(r.ctx, r.args[0], folder)
		return r.say(written, err, "%s", written.Location)
	})
	dashboard := remoteCommand("dashboard", "Print a link that signs a browser in to the cluster's dashboard, within ten minutes", 0, 0, func(r request) error {
		link, err := r.Dashboard(r.ctx)
		return r.say(map[string]string{"link": link}, err, "%s", link)
	})
	return []*cobra.Command{list, status, dashboard, logsCommand(), cancel, savepoint, stopCommand(), rescaleCommand()}
}

// absolute makes a relative path mean this folder, rather than the one that the job was started in.
func absolute(uri string) (string, error) {
	if uri == "" || strings.Contains(uri, "://") {
		return uri, nil
	}
	return filepath.Abs(uri)
}

func logsCommand() *cobra.Command {
	var filter client.LogFilter
	var follow, stdout bool
	var subtask uint
	var command *cobra.Command
	command = remoteCommand("logs JOB", "Print what a job's processes have logged", 1, 1, func(r request) error {
		job, err := r.Await(r.ctx, r.args[0], 0)
		if err != nil {
			return err
		} else if stdout {
			return r.Stdout(r.ctx, job.ID, follow, os.Stdout)
		}
		if command.Flags().Changed("subtask") {
			filter.Subtask = strconv.Itoa(int(subtask))
		}
		if err := checkOperator(job, filter.Operator); err != nil {
			return err
		}
		return r.Logs(r.ctx, job.ID, follow, filter, func(line api.LogLine) error { return printLogLine(line, r.asJSON) })
	})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the job ends")
	command.Flags().StringVar(&filter.Operator, "operator", "", "only the lines of operators of this `name`")
	command.Flags().UintVar(&subtask, "subtask", 0, "only the lines of subtasks of this `number`")
	command.Flags().BoolVar(&stdout, "stdout", false, "print the job's standard output instead")
	for _, other := range []string{"operator", "subtask", "json"} {
		command.MarkFlagsMutuallyExclusive("stdout", other)
	}
	return command
}

func checkOperator(job api.Job, name string) error {
	var names []string
	for _, operator := range job.Operators {
		if names = append(names, strconv.Quote(operator.Name)); operator.Name == name {
			return nil
		}
	}
	if name == "" || names == nil {
		return nil
	}
	return control.Misusef("the job has no operator %q, only %s", name, strings.Join(names, ", "))
}

func stopCommand() *cobra.Command {
	var how api.Stop
	command := remoteCommand("stop JOB", "End a streaming job with a checkpoint, and print the path of its savepoint if it gets one", 1, 1, func(r request) (err error) {
		if how.Folder, err = absolute(how.Folder); err != nil {
			return err
		}
		written, err := r.Stop(r.ctx, r.args[0], how)
		return r.say(written, err, "%s", written.Location)
	})
	command.Flags().StringVar(&how.Folder, "savepoint", "", "the `folder` that gets a new savepoint (default: the job's --savepoint)")
	command.Flags().BoolVar(&how.Drain, "drain", false, "close all windows first, as at the end of input; the job cannot then be resumed")
	return command
}

func rescaleCommand() *cobra.Command {
	var parallelism int
	command := remoteCommand("rescale JOB -p N", "Have a streaming job go on from a checkpoint with another parallelism", 1, 1, func(r request) error {
		if err := settings.CheckParallelism(parallelism); err != nil {
			return control.Misuse{Err: err}
		}
		job, err := r.Rescale(r.ctx, r.args[0], parallelism)
		return r.say(job, err, "%s %s with a parallelism of %d", job.ID, job.Status, job.Parallelism)
	})
	command.Flags().IntVarP(&parallelism, "parallelism", "p", 0, "subtasks for each operator")
	_ = command.MarkFlagRequired("parallelism") // it exists
	return command
}
