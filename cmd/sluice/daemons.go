package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/jobmanager"
	"github.com/sluice-engine/sluice/taskmanager"
)

const (
	settingsHelp  = "\n\nEach flag has a variable, as --dir has SLUICE_DIR, and a key in the --config file.\nA flag outranks a variable, and that the file."
	tokenFileHelp = "the `file` with the cluster's token (default: SLUICE_TOKEN, or the user's own)"
)

func jobManagerCommand() *cobra.Command {
	config := jobmanager.Config{MaxUpload: jobmanager.DefaultMaxUpload, Builtins: builtinNames()}
	var tokenFile string
	var etcdTLS transport.TLSInfo
	command := &cobra.Command{
		Use: "jobmanager", Short: "Run a cluster's JobManager", Args: cobra.NoArgs,
		Long: "Run a cluster's JobManager. It resumes the jobs that it finds in --dir, and makes\nthe cluster's token if there is none. With --etcd and --shared-dir, several elect\na leader, and the others stand by to take over its jobs." + settingsHelp,
		RunE: func(*cobra.Command, []string) (err error) {
			if config.Dir, err = ownFolder(config.Dir, "jobmanager"); err != nil {
				return err
			}
			if !etcdTLS.Empty() || etcdTLS.TrustedCAFile != "" {
				if config.EtcdTLS, err = etcdTLS.ClientConfig(); err != nil {
					return fmt.Errorf("--etcd-ca, --etcd-cert and --etcd-key: %w", err)
				}
			}
			token, err := secure.EnsureToken(tokenFile)
			if err != nil {
				return failed(err)
			}
			config.Token, config.Logger = string(token), daemonLogger()
			return untilSignalled(func(ctx context.Context) error { return jobmanager.Run(ctx, config) })
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.Listen, "listen", secure.DefaultAddress, "the `address` of the REST API and the TaskManagers' links")
	flags.StringVar(&config.Advertise, "advertise", "", "the `address` that others reach it at, if that is another; the port is optional")
	flags.StringVar(&config.Dir, "dir", "", "the `folder` for uploads and jobs' records (default ~/.sluice/jobmanager)")
	flags.DurationVar(&config.HeartbeatTimeout, "heartbeat-timeout", jobmanager.DefaultHeartbeatTimeout, "how long any process of the cluster may be silent before it is taken for dead")
	flags.Var(size{&config.MaxUpload}, "max-upload", "the largest binary or shipped file")
	flags.StringVar(&tokenFile, "token-file", "", tokenFileHelp)
	flags.StringVar(&config.SharedDir, "shared-dir", "", "the `folder` for uploads and jobs' records that every JobManager reaches: hdfs://, s3:// or a shared mount")
	flags.StringSliceVar(&config.Etcd, "etcd", nil, "etcd's `endpoints`, with commas, through which the JobManagers elect a leader")
	flags.StringVar(&config.Cluster, "cluster", jobmanager.DefaultCluster, "the cluster's `name` in etcd")
	flags.StringVar(&config.RenamedFrom, "renamed-from", "", "the cluster's former `name`, whose --shared-dir it takes over")
	flags.DurationVar(&config.Lease, "lease", jobmanager.DefaultLease, "how long a leader may be silent before another is elected")
	flags.StringVar(&etcdTLS.TrustedCAFile, "etcd-ca", "", "the `file` of the certificates that an https:// etcd is trusted by")
	flags.StringVar(&etcdTLS.CertFile, "etcd-cert", "", "the `file` of a client's certificate for etcd")
	flags.StringVar(&etcdTLS.KeyFile, "etcd-key", "", "the `file` of its key")
	return configurable(command, "jobmanager")
}

func taskManagerCommand() *cobra.Command {
	var config taskmanager.Config
	var tokenFile string
	command := &cobra.Command{
		Use: "taskmanager", Short: "Run one of a cluster's TaskManagers", Args: cobra.NoArgs,
		Long: "Run one of a cluster's TaskManagers. It waits for its JobManager, and joins again\nwhenever it has lost it." + settingsHelp,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if config.Dir, err = ownFolder(config.Dir, "taskmanager"); err != nil {
				return err
			} else if command.Flags().Changed("slots") && config.Slots < 1 {
				return errors.New("--slots must be at least 1")
			}
			token, err := secure.FindToken(tokenFile)
			if err != nil {
				return failed(err)
			}
			config.Token, config.Logger = string(token), daemonLogger()
			return untilSignalled(func(ctx context.Context) error { return taskmanager.Run(ctx, config) })
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.JobManager, "jobmanager", secure.DefaultAddress, "the JobManager's `address`, or those of several with commas")
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:0", "the `address` of the data port")
	flags.StringVar(&config.Advertise, "advertise", "", "the `address` that other TaskManagers reach it at, if that is another; the port is optional")
	flags.StringVar(&config.Dir, "dir", "", "the `folder` for cached binaries and for spilling (default ~/.sluice/taskmanager)")
	flags.IntVar(&config.Slots, "slots", 0, "how many parallel slices run here at once (default: the cores)")
	flags.Var(size{&config.Memory}, "memory", "what the slots share evenly, as in 4GiB (default: 3/4 of the machine's)")
	flags.StringVar(&config.Host, "host", "", "the `name` by which splits know this machine (default: its host name)")
	flags.StringVar(&config.Rack, "rack", "", "the `name` of its rack")
	flags.Var(labelList{(*labels.Set)(&config.Labels)}, "label", "what operators can ask of it: `KEY` or KEY=VALUE, with commas")
	flags.StringVar(&config.Name, "name", "", "its `name` in status and logs (default: made from --host and --dir)")
	flags.StringVar(&tokenFile, "token-file", "", tokenFileHelp)
	return configurable(command, "taskmanager")
}

// daemonLogger writes JSON, unless a person is watching.
func daemonLogger() *slog.Logger {
	if console.IsTerminal(os.Stderr) {
		return slog.New(slog.NewTextHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, nil))
}

func untilSignalled(run func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal kills
	defer stop()
	memory.ShedCode()
	return failed(run(ctx))
}
