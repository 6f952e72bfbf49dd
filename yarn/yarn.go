// Package yarn runs Sluice clusters as applications of Apache Hadoop YARN, on the
// cluster that HADOOP_CONF_DIR describes. Nothing is installed on its nodes.
//
// An application's master hosts the JobManager, and each other container a TaskManager.
package yarn

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/jobmanager"
)

// The defaults of a Config.
const (
	DefaultSlots           = 2
	DefaultMemory          = 2 << 30
	DefaultMaxTaskManagers = 16
	DefaultIdleTimeout     = time.Minute
	DefaultTimeout         = 5 * time.Minute
)

// maxTaskManagers guards against a slip of the finger.
const maxTaskManagers = 10_000

// Config describes a session. A field that is zero has its default, and sizes are in bytes.
type Config struct {
	// Name is the application's, and Queue by default the one that YARN chooses.
	Name, Queue string
	// TaskManagers are kept even when idle. More come while tasks wait, up to MaxTaskManagers,
	// and go after IdleTimeout.
	TaskManagers, MaxTaskManagers int
	IdleTimeout                   time.Duration
	// Slots, Cores and Memory are those of each TaskManager's container. Cores is by default Slots.
	Slots, Cores int
	Memory       int64
	// JobManagerMemory is the size of the master's container, which limits how many jobs run at once.
	// By default it is 1 GiB, or as much more as four jobs need.
	JobManagerMemory int64
	// HeartbeatTimeout is that of the session's jobmanager.Config.
	HeartbeatTimeout time.Duration
	// OneJob ends the session with its first job, and gives it that job's status.
	OneJob bool

	// Binary is the sluice that the nodes run: by default this program.
	Binary string
	// Token is by default a new one, which the user's commands fetch from HDFS.
	Token string
	// PassEnv names variables of this process that the daemons and jobs get.
	PassEnv []string
	// Timeout is how long the session may take to be ready.
	Timeout time.Duration
	// Progress, if set, gets a line for each thing that Start waits for or changes.
	Progress io.Writer
}

func (c *Config) complete() (err error) {
	c.Slots, c.Name = cmp.Or(c.Slots, DefaultSlots), cmp.Or(c.Name, "sluice session")
	c.Cores, c.MaxTaskManagers = cmp.Or(c.Cores, c.Slots), cmp.Or(c.MaxTaskManagers, max(c.TaskManagers, DefaultMaxTaskManagers))
	c.IdleTimeout, c.Timeout = cmp.Or(c.IdleTimeout, DefaultIdleTimeout), cmp.Or(c.Timeout, DefaultTimeout)
	switch c.HeartbeatTimeout = cmp.Or(c.HeartbeatTimeout, jobmanager.DefaultHeartbeatTimeout); {
	case c.TaskManagers < 0 || c.TaskManagers > c.MaxTaskManagers || c.MaxTaskManagers < 1 || c.MaxTaskManagers > maxTaskManagers:
		return fmt.Errorf("--taskmanagers must be from 0 to --max-taskmanagers, and that from 1 to %d", maxTaskManagers)
	case c.Slots < 1 || c.Slots > keys.GroupCount || c.Cores < 1 || c.Cores > keys.GroupCount:
		return fmt.Errorf("--slots and --vcores must be from 1 to %d", keys.GroupCount)
	case c.IdleTimeout < 0 || c.Timeout < 0 || c.HeartbeatTimeout < time.Second:
		return errors.New("--idle-timeout and --timeout must be above 0, and --heartbeat-timeout at least 1s")
	case c.Binary == "" && runtime.GOOS != "linux":
		return errors.New("YARN's nodes cannot run this program: give a sluice that is built for Linux as --binary")
	case c.Binary == "":
		c.Binary, err = os.Executable()
	}
	for i, name := range c.PassEnv {
		if _, set := os.LookupEnv(name); !set {
			// The text may be a secret that was given in place of its name.
			return fmt.Errorf("--pass-env takes the names of variables that are set here, and number %d of %d is not", i+1, len(c.PassEnv))
		}
	}
	return err
}

func (c *Config) say(format string, args ...any) {
	if c.Progress != nil {
		fmt.Fprintf(c.Progress, format+"\n", args...)
	}
}
