package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/jobmanager"
	"github.com/sluice-engine/sluice/yarn"
)

const yarnHelp = "\n\nThe cluster is the one that HADOOP_CONF_DIR describes."

func yarnCommand() *cobra.Command {
	session := &cobra.Command{Use: "session", Short: "Start, list or stop clusters on YARN that take any number of jobs", Args: cobra.NoArgs, RunE: needsSubcommand}
	session.AddCommand(sessionStartCommand(), sessionListCommand(), sessionStopCommand())
	command := &cobra.Command{Use: "yarn", Short: "Run clusters on Apache Hadoop YARN", Args: cobra.NoArgs, RunE: needsSubcommand}
	command.AddCommand(session, yarnRunCommand(), &cobra.Command{
		Use: "container ROLE", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return untilSignalled(func(ctx context.Context) error {
				err := yarn.Serve(ctx, args[0], builtinNames(), daemonLogger())
				if ctx.Err() != nil {
					// YARN would report any other status in place of its reason for the signal.
					os.Exit(128 + int(syscall.SIGTERM))
				}
				return err
			})
		},
	})
	return command
}

// containerFlags are those that a session and a cluster for one job share.
func containerFlags(config *yarn.Config) *pflag.FlagSet {
	flags := pflag.NewFlagSet("containers", pflag.ContinueOnError)
	flags.IntVar(&config.MaxTaskManagers, "max-taskmanagers", 0, fmt.Sprintf("how many there can be while tasks wait (default: %d, or --taskmanagers if that is more)", yarn.DefaultMaxTaskManagers))
	flags.DurationVar(&config.IdleTimeout, "idle-timeout", yarn.DefaultIdleTimeout, "how long a TaskManager that nothing needs is kept")
	flags.IntVar(&config.Slots, "slots", yarn.DefaultSlots, "the slots of each TaskManager")
	flags.IntVar(&config.Cores, "vcores", 0, "the virtual cores of each TaskManager's container (default: its slots)")
	flags.Var(size{&config.Memory}, "memory", "the size of each TaskManager's container (default "+memory.Size(yarn.DefaultMemory)+")")
	flags.Var(size{&config.JobManagerMemory}, "jobmanager-memory", "the size of the JobManager's container, which has a process for each job (default: 1GiB, or what 4 jobs need)")
	flags.StringVar(&config.Queue, "queue", "", "YARN's `queue` (default: the one that YARN chooses)")
	flags.StringSliceVar(&config.PassEnv, "pass-env", nil, "the `names` of variables, such as credentials, that the daemons and jobs get in a private file")
	flags.StringVar(&config.Binary, "binary", "", "the `file` of a sluice that is built for the nodes (default: this one)")
	flags.DurationVar(&config.HeartbeatTimeout, "heartbeat-timeout", jobmanager.DefaultHeartbeatTimeout, "how long any process may be silent before it is taken for dead")
	flags.DurationVar(&config.Timeout, "timeout", yarn.DefaultTimeout, "how long the cluster may take to be ready, before it is given up")
	return flags
}

// refuseZeros keeps a zero that was typed from standing for the default.
func refuseZeros(flags *pflag.FlagSet) error {
	for _, name := range []string{"max-taskmanagers", "idle-timeout", "slots", "vcores", "heartbeat-timeout", "timeout"} {
		if f := flags.Lookup(name); f.Changed && strings.TrimSuffix(f.Value.String(), "s") == "0" {
			return fmt.Errorf("--%s must be above 0", name)
		}
	}
	return nil
}

// givenToken is "" unless a flag or the variable gives one.
func givenToken(file string) (string, error) {
	if !secure.IsTokenGiven(file) {
		return "", nil
	}
	token, err := secure.FindToken(file)
	return string(token), err
}

func startSession(config yarn.Config, tokenFile string) (started yarn.Session, err error) {
	if config.Token, err = givenToken(tokenFile); err != nil {
		return started, failed(err)
	}
	config.Progress = harmless{}
	err = untilSignalled(func(ctx context.Context) (err error) {
		started, err = yarn.Start(ctx, config)
		return err
	})
	return started, err
}

// showDashboard only warns if it fails, since the session runs all the same.
func showDashboard(s yarn.Session, tokenFile string) {
	cluster, err := client.Connect(s.Address, tokenFile)
	if err == nil {
		defer cluster.Close()
		err = printDashboardLink(cluster)
	}
	if err != nil {
		fmt.Fprintf(harmless{}, "there is no link to the dashboard, but 'sluice dashboard' may give one: %v\n", err)
	}
}

func sessionStartCommand() *cobra.Command {
	var config yarn.Config
	var tokenFile string
	var asJSON bool
	const about = "Start a session, and print its address for --jobmanager once it is ready"
	command := &cobra.Command{Use: "start", Short: about, Long: about + "." + yarnHelp, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		if err := refuseZeros(command.Flags()); err != nil {
			return err
		}
		s, err := startSession(config, tokenFile)
		if err != nil {
			return err
		}
		fmt.Fprintf(harmless{}, "%s with %s ready in the queue %s; it is tracked at %s\nto use it: sluice run --jobmanager %s JOB, or export SLUICE_JOBMANAGER=%[5]s\n",
			english.Plural(config.TaskManagers, "TaskManager", ""), english.Plural(config.TaskManagers*config.Slots, "slot", ""), s.Queue, s.TrackingURL, s.Address)
		showDashboard(s, tokenFile)
		return failed(request{asJSON: asJSON}.say(s, nil, "%s", s.Address))
	}}
	flags := command.Flags()
	flags.IntVar(&config.TaskManagers, "taskmanagers", 1, "how many TaskManagers it starts with, and keeps when idle")
	flags.AddFlagSet(containerFlags(&config))
	flags.StringVar(&config.Name, "name", "sluice session", "its `name` in YARN")
	flags.StringVar(&tokenFile, "token-file", "", "the `file` with its token (default: SLUICE_TOKEN, or a new one that your commands find)")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return configurable(command, "")
}

func sessionListCommand() *cobra.Command {
	var asJSON, all bool
	const about = "List the sessions, and why any is waiting"
	command := &cobra.Command{Use: "list", Short: about, Long: about + "." + yarnHelp, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		sessions, err := yarn.List(command.Context(), all)
		if err != nil || asJSON {
			return failed(request{asJSON: asJSON}.say(map[string][]yarn.Session{"sessions": sessions}, err, ""))
		}
		return failed(printTable("ID\tNAME\tUSER\tQUEUE\tSTATE\tCONTAINERS\tSTARTED\tJOBMANAGER\tREASON", sessions, func(s yarn.Session) []any {
			reason, _, _ := strings.Cut(s.Reason, "\n")
			return []any{s.ID, s.Name, s.User, s.Queue, s.State, s.Containers, s.Started.Format(time.RFC3339), s.JobManager, reason}
		}))
	}}
	command.Flags().BoolVar(&all, "all", false, "also those that have ended")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func sessionStopCommand() *cobra.Command {
	var address, tokenFile string
	var asJSON bool
	const about = "End a session's jobs and then the session, and remove its files"
	command := &cobra.Command{
		Use: "stop [APPLICATION_ID]", Short: about, Args: cobra.MaximumNArgs(1),
		Long: about + ". A streaming job\nwith a --checkpoint-dir is stopped with a checkpoint, and any other is cancelled." + yarnHelp,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				address = args[0]
			} else if address == "" {
				return errors.New("name a session: 'sluice yarn session list' shows them")
			}
			return untilSignalled(func(ctx context.Context) error {
				token, err := givenToken(tokenFile)
				if err != nil {
					return err
				}
				s, err := yarn.Stop(ctx, address, token)
				return request{asJSON: asJSON}.say(s, err, "%s %s", s.ID, s.State)
			})
		},
	}
	command.Flags().StringVar(&address, "jobmanager", "", "the session's `address`, in place of the argument (or SLUICE_JOBMANAGER)")
	command.Flags().StringVar(&tokenFile, "token-file", "", "the `file` with its token (default: SLUICE_TOKEN, or the one among its files)")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return configurable(command, "")
}
