package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/jobmanager"
)

const (
	readyTimeout = 30 * time.Second
	stopTimeout  = 10 * time.Second
	pollEvery    = 5 * time.Millisecond
	// maxLocalTaskManagers guards against a slip of the finger.
	maxLocalTaskManagers = 256
)

// localCluster is daemons on this machine, each with a folder and a log in dir.
type localCluster struct {
	dir, tokenFile string
	// started are those that this command has started, and exits gets the name of any that ends.
	started []*os.Process
	exits   chan string
}

func clusterCommand() *cobra.Command {
	command := &cobra.Command{Use: "cluster", Short: "Start, stop or look at a cluster on this machine", Args: cobra.NoArgs, RunE: needsSubcommand}
	var asJSON bool
	status := new(localCluster).command("status", "Show the cluster; the exit status is 1 if it is not running", func(c *localCluster, _ *cobra.Command) error {
		return failed(c.status(asJSON))
	})
	status.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	stop := new(localCluster).command("stop", "Stop the cluster; its jobs are resumed at the next start", func(c *localCluster, _ *cobra.Command) error {
		return failed(c.stop())
	})
	command.AddCommand(clusterStartCommand(), stop, status)
	return command
}

func (c *localCluster) command(name, about string, run func(*localCluster, *cobra.Command) error) *cobra.Command {
	command := &cobra.Command{Use: name, Short: about, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) (err error) {
		if c.dir, err = ownFolder(c.dir, "cluster"); err != nil {
			return err
		}
		return run(c, command)
	}}
	command.Flags().StringVar(&c.dir, "dir", "", "the `folder` of the daemons' folders and logs (default ~/.sluice/cluster)")
	command.Flags().StringVar(&c.tokenFile, "token-file", "", tokenFileHelp)
	return configurable(command, "cluster")
}

// shape is what a cluster is started with.
type shape struct {
	taskManagers, slots int
	memory              int64
	listen              string
	// passed are flags for every daemon, and forJobManager for that alone.
	passed, forJobManager []string
}

func clusterStartCommand() *cobra.Command {
	var s shape
	command := new(localCluster).command("start", "Start the daemons that are not running, and print the JobManager's address once all are ready", func(c *localCluster, command *cobra.Command) (err error) {
		if s.taskManagers < 0 || s.taskManagers > maxLocalTaskManagers || s.slots < 1 && command.Flags().Changed("slots") {
			return fmt.Errorf("--taskmanagers must be from 0 to %d, and --slots at least 1", maxLocalTaskManagers)
		}
		for name, to := range map[string]*[]string{"config": &s.passed, "token-file": &s.passed, "heartbeat-timeout": &s.forJobManager} {
			if f := command.Flags().Lookup(name); f.Changed {
				*to = append(*to, "--"+name+"="+f.Value.String())
			}
		}
		if err = c.start(s); err != nil {
			for _, process := range c.started {
				_ = process.Kill() // it may have exited
			}
		}
		return failed(err)
	})
	flags := command.Flags()
	flags.IntVar(&s.taskManagers, "taskmanagers", 1, "how many TaskManagers")
	flags.IntVar(&s.slots, "slots", 0, "the slots of each (default: its share of the cores)")
	flags.Var(size{&s.memory}, "memory", "the memory of each (default: its share of 3/4 of the machine's)")
	flags.StringVar(&s.listen, "listen", "", "the JobManager's `address` (default: the one it had, or "+secure.DefaultAddress+", or any free port)")
	flags.Duration("heartbeat-timeout", jobmanager.DefaultHeartbeatTimeout, "how long any process may be silent before it is taken for dead")
	return command
}

func (c *localCluster) start(s shape) error {
	if _, err := secure.EnsureToken(c.tokenFile); err != nil {
		return err
	}
	c.exits = make(chan string, s.taskManagers+1)
	address, err := c.startJobManager(s)
	if err != nil {
		return err
	}
	all, err := settings.DefaultMemory()
	if err != nil && s.memory == 0 {
		return err
	}
	var names []string
	for i := range s.taskManagers {
		name := "taskmanager-" + strconv.Itoa(i+1)
		slots, memory := cmp.Or(s.slots, max(1, runtime.GOMAXPROCS(0)/s.taskManagers)), cmp.Or(s.memory, all/int64(s.taskManagers))
		args := []string{"taskmanager", "--name", name, "--jobmanager", address, "--listen", "127.0.0.1:0", "--advertise=", "--slots", strconv.Itoa(slots), "--memory", strconv.FormatInt(memory, 10)}
		if err := c.ensure(name, append(args, s.passed...)); err != nil {
			return err
		}
		names = append(names, name)
	}
	cluster, err := client.Connect(address, c.tokenFile)
	if err != nil {
		return err
	}
	var joined []api.TaskManager
	if err := c.await(func() (ready bool, err error) {
		joined, err = cluster.TaskManagers(context.Background())
		return err == nil && !slices.ContainsFunc(names, func(name string) bool {
			return !slices.ContainsFunc(joined, func(m api.TaskManager) bool { return m.ID == name })
		}), err
	}); err != nil {
		return err
	}
	slots := 0
	for _, m := range joined {
		slots += m.Slots
	}
	fmt.Fprintf(os.Stderr, "%s with %s ready, %s started; logs are in %s\nto use it: sluice run --jobmanager %s JOB, or export SLUICE_JOBMANAGER=%[5]s\n",
		english.Plural(len(joined), "TaskManager", ""), english.Plural(slots, "slot", ""), english.Plural(len(c.started), "daemon", ""), c.dir, address)
	if err := printDashboardLink(cluster); err != nil {
		return err
	}
	fmt.Println(address)
	return nil
}

func (c *localCluster) startJobManager(s shape) (address string, err error) {
	if holder, err := daemondir.Holder(filepath.Join(c.dir, "jobmanager")); err != nil || holder != 0 {
		return c.address(), err
	}
	for _, candidate := range []string{c.address(), secure.DefaultAddress, "127.0.0.1:0"} {
		if s.listen == "" && isLoopback(candidate) {
			if port, err := net.Listen("tcp", candidate); err == nil && port.Close() == nil {
				s.listen = candidate
			}
		}
	}
	if err := os.RemoveAll(c.addressFile()); err != nil {
		return "", err
	}
	if err = c.ensure("jobmanager", slices.Concat([]string{"jobmanager", "--listen", s.listen}, s.passed, s.forJobManager)); err == nil {
		err = c.await(func() (bool, error) { return c.address() != "", nil })
	}
	return c.address(), err
}

func isLoopback(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err == nil && parsed.Addr().IsLoopback()
}

func (c *localCluster) addressFile() string {
	return filepath.Join(c.dir, "jobmanager", jobmanager.AddressFile)
}

// address is the JobManager's, or "" if it has never listened.
func (c *localCluster) address() string {
	address, _ := os.ReadFile(c.addressFile())
	return strings.TrimSpace(string(address))
}

// ensure starts a daemon in a session of its own, unless one has its folder.
func (c *localCluster) ensure(name string, args []string) error {
	folder := filepath.Join(c.dir, name)
	if holder, err := daemondir.Holder(folder); err != nil || holder != 0 {
		return err
	}
	self, err := os.Executable()
	if err := cmp.Or(err, os.MkdirAll(c.dir, 0o700)); err != nil {
		return err
	}
	log, err := os.OpenFile(folder+".log", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	daemon := exec.Command(self, append(args, "--dir", folder)...)
	daemon.Stdout, daemon.Stderr, daemon.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		return err
	}
	c.started = append(c.started, daemon.Process)
	go func() {
		_ = daemon.Wait() // its log says why
		c.exits <- name
	}()
	return nil
}

func (c *localCluster) await(ready func() (bool, error)) error {
	for timeout := time.After(readyTimeout); ; {
		if isReady, err := ready(); isReady || err != nil {
			return err
		}
		select {
		case name := <-c.exits:
			log, _ := os.ReadFile(filepath.Join(c.dir, name+".log"))
			return fmt.Errorf("%s did not start: %s", name, strings.TrimSpace(string(log[max(0, strings.LastIndex("\n"+string(log), "\nsluice ")):])))
		case <-timeout:
			return fmt.Errorf("the cluster was not ready after %v: see the logs in %s", readyTimeout, c.dir)
		case <-time.After(pollEvery):
		}
	}
}

// stop ends the JobManager first, so that it takes no TaskManager's end for a failure of its jobs.
func (c *localCluster) stop() error {
	entries, _ := os.ReadDir(c.dir) // then nothing runs there
	stopped := 0
	for _, prefix := range []string{"jobmanager", "taskmanager-"} {
		var folders []string
		for _, entry := range entries {
			if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
				folders = append(folders, filepath.Join(c.dir, entry.Name()))
			}
		}
		running, err := signalHolders(folders, syscall.SIGTERM)
		stopped += running
		for began := time.Now(); running > 0 && err == nil; time.Sleep(pollEvery) {
			if time.Since(began) < stopTimeout {
				running, err = signalHolders(folders, syscall.SIGCONT)
			} else {
				running, err = signalHolders(folders, syscall.SIGKILL)
			}
		}
		if err != nil {
			return err
		}
	}
	fmt.Fprintf(os.Stderr, "%s in %s stopped\n", english.Plural(stopped, "daemon", ""), c.dir)
	return nil
}

func signalHolders(folders []string, signal syscall.Signal) (running int, err error) {
	for _, folder := range folders {
		holder, err := daemondir.Holder(folder)
		if holder > 0 {
			running, err = running+1, syscall.Kill(holder, signal)
		}
		if err != nil && !errors.Is(err, syscall.ESRCH) {
			return running, fmt.Errorf("stopping the daemon in %s: %w", folder, err)
		}
	}
	return running, nil
}

func (c *localCluster) status(asJSON bool) error {
	if holder, err := daemondir.Holder(filepath.Join(c.dir, "jobmanager")); err != nil || holder == 0 {
		return cmp.Or(err, fmt.Errorf("no cluster is running in %s", c.dir))
	}
	cluster, err := client.Connect(c.address(), c.tokenFile)
	if err != nil {
		return err
	}
	return showCluster(context.Background(), cluster, asJSON)
}
