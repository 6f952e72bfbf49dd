package yarn

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/yarnapp"
	"github.com/sluice-engine/sluice/taskmanager"
)

const (
	jobManagerRole  = "jobmanager"
	taskManagerRole = "taskmanager"
	// YARN escapes nothing in a variable, so the rack's name is in hexadecimal.
	rackVariable = "SLUICE_CONTAINER_RACK"
	sizeVariable = "SLUICE_CONTAINER_MB"
)

// container is this process, as YARN has started it.
type container struct {
	session
	id        yarnrpc.ContainerID
	host, dir string
	virtual   limit
	logger    *slog.Logger
}

// Serve is what a session's containers run, as "sluice yarn container ROLE". Builtins are
// the jobs that this program runs when it is started as "run NAME".
func Serve(ctx context.Context, role string, builtins []string, logger *slog.Logger) error {
	c, err := enter()
	if err != nil {
		return err
	}
	switch c.logger = logger; role {
	case jobManagerRole:
		return c.runMaster(ctx, builtins)
	case taskManagerRole:
		return c.runTaskManager(ctx)
	}
	return control.Misusef("a container runs a %s or a %s, not a %q", jobManagerRole, taskManagerRole, role)
}

// enter gives this process, and so the jobs', the client's view of Hadoop.
func enter() (c container, err error) {
	if c.id, err = yarnrpc.ParseContainerID(os.Getenv("CONTAINER_ID")); err != nil {
		return c, control.Misusef("only YARN runs this command")
	}
	file, err := os.Open(sessionFile)
	if err != nil {
		return c, err
	}
	defer file.Close()
	if c.session, err = readSession(file); err != nil {
		return c, err
	} else if c.dir, err = os.Getwd(); err != nil {
		return c, err
	}
	c.host = os.Getenv("NM_HOST")
	c.virtual, err = limitOf(c.Site)
	conf, temporary := filepath.Join(c.dir, "hadoop-conf"), filepath.Join(c.dir, "tmp")
	err = errors.Join(err, os.MkdirAll(conf, 0o700), os.MkdirAll(temporary, 0o700), os.WriteFile(filepath.Join(conf, "core-site.xml"), c.Site.XML(), 0o600))
	c.Env["HADOOP_CONF_DIR"], c.Env["HADOOP_USER_NAME"], c.Env["TMPDIR"] = conf, c.User, temporary
	for name, value := range c.Env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return c, err
}

// anyPort is on the address that the NodeManager is known by.
func (c container) anyPort() string { return net.JoinHostPort(c.host, "0") }

func placeVariables(granted yarnrpc.Container, rack string) map[string]string {
	return map[string]string{rackVariable: hex.EncodeToString([]byte(rack)), sizeVariable: strconv.FormatInt(granted.Resource.MemoryMB, 10)}
}

func (c container) runTaskManager(ctx context.Context) error {
	rack, err := hex.DecodeString(os.Getenv(rackVariable))
	size, other := strconv.ParseInt(os.Getenv(sizeVariable), 10, 32)
	if err := errors.Join(err, other); err != nil {
		return fmt.Errorf("no master has started this container: %w", err)
	}
	return taskmanager.Run(ctx, taskmanager.Config{
		JobManager: yarnapp.Scheme + c.ID.String(), Token: c.Token, Dir: filepath.Join(c.dir, taskManagerRole), Listen: c.anyPort(), Advertise: c.host,
		Slots: c.Shape.Slots, Memory: c.virtual.workerMemory(size*mebibyte, c.Shape.Slots), Name: c.id.String(), Host: c.host, Rack: string(rack), Logger: c.logger,
	})
}
