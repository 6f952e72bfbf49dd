// Package taskmanager runs a TaskManager of a cluster. It offers slots to a
// JobManager, and starts a worker process for each job that is given any.
package taskmanager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/rpc"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/settings"
)

// The pause between two tries to join grows from the one to the other.
const (
	firstPause = 10 * time.Millisecond
	maxPause   = 500 * time.Millisecond
)

// Config describes a TaskManager. JobManager, Token and Dir must be set.
type Config struct {
	// JobManager is its address, as HOST:PORT, or those of several with commas, or yarn://APPLICATION_ID.
	JobManager string
	Token      string
	// Dir holds the cached binaries and what jobs spill.
	Dir string
	// Listen is the address of the data port: by default any free one on loopback.
	// Advertise is the one that other TaskManagers use, with or without a port.
	Listen, Advertise string
	// Slots is by default the cores, and Memory three quarters of the machine's. The slots share it.
	Slots  int
	Memory int64
	// Name is by default made from Host and Dir, and Host is the machine's name.
	Name, Host, Rack string
	// Labels are what operators' constraints go by, beside those three and the platform.
	Labels map[string]string
	Logger *slog.Logger
}

type taskManager struct {
	Config
	self    api.TaskManager
	dir     *daemondir.Dir
	cache   *blobs.Store
	rest    *client.Client
	fetches singleflight.Group

	joined                      atomic.Bool
	workersStarted, workersLost atomic.Int64

	mu      sync.Mutex
	workers map[control.WorkerID]*worker
	// started is closed, and replaced, whenever a worker is added.
	started chan struct{}
}

// Run serves until ctx ends, joining again whenever it loses the JobManager. When
// it returns, its workers are gone.
func Run(ctx context.Context, config Config) (err error) {
	m := &taskManager{Config: config, workers: map[control.WorkerID]*worker{}, started: make(chan struct{})}
	if err := m.complete(); err != nil {
		return control.Misuse{Err: err}
	}
	if m.rest, err = client.New(m.JobManager, secure.Token(m.Token)); err != nil {
		return err
	}
	defer m.rest.Close()
	if m.dir, err = daemondir.Claim(m.Dir); err != nil {
		return err
	}
	defer m.dir.Close()
	if m.cache, err = blobs.Open(filepath.Join(m.dir.Path, "files")); err != nil {
		return err
	}
	port, address, err := secure.Token(m.Token).Listen(cmp.Or(m.Listen, "127.0.0.1:0"), m.Advertise)
	if err != nil {
		return err
	}
	defer port.Close()
	m.self = api.TaskManager{
		ID: cmp.Or(m.Name, fmt.Sprintf("%s-%08x", m.Host, crc32.ChecksumIEEE([]byte(m.dir.Path)))), Host: m.Host, Rack: m.Rack, Labels: m.Labels,
		Address: address, Platform: blobs.Platform, Slots: m.Slots, Memory: m.Memory, PID: os.Getpid(),
	}
	m.Logger = m.Logger.With("taskmanager", m.self.ID)
	m.Logger.Info("started", "data", address, "slots", m.Slots, "memory", memory.Size(m.Memory), "jobmanager", m.JobManager)
	stop, err := m.serveDataPort(port)
	if err != nil {
		return err
	}
	defer stop()
	return m.stayJoined(ctx)
}

func (m *taskManager) complete() (err error) {
	if m.Host == "" {
		m.Host, err = os.Hostname()
	}
	if m.Memory == 0 && err == nil {
		m.Memory, err = settings.DefaultMemory()
	}
	switch m.Slots, m.Logger = cmp.Or(m.Slots, runtime.GOMAXPROCS(0)), cmp.Or(m.Logger, slog.Default()); {
	case m.Token == "" || m.Dir == "":
		return errors.New("a TaskManager needs a token and a folder")
	case m.Slots < 1 || m.Slots > keys.GroupCount:
		return fmt.Errorf("--slots must be from 1 to %d", keys.GroupCount)
	case err == nil && m.Memory/int64(m.Slots) < settings.MinMemory:
		return fmt.Errorf("--memory %s leaves each of %d slots less than %s", memory.Size(m.Memory), m.Slots, memory.Size(settings.MinMemory))
	}
	return err
}

func (m *taskManager) stayJoined(ctx context.Context) error {
	var said string
	for pause, everJoined := firstPause, false; ; pause = min(2*pause, maxPause) {
		joined, err := m.serve(ctx)
		switch {
		case ctx.Err() != nil:
			m.Logger.Info("stopped")
			return nil //nolint:nilerr // to be stopped is no failure
		case joined:
			pause, everJoined, said = firstPause, true, ""
			m.Logger.Warn("the JobManager was lost, so all workers were ended", "cause", err)
		case errors.Is(err, client.ErrEnded):
			return err
		case !everJoined && (errors.Is(err, secure.ErrWrongToken) || control.IsPermanent(err)):
			return fmt.Errorf("the JobManager at %s refuses this TaskManager: %w", m.JobManager, err)
		case err.Error() != said:
			said = err.Error()
			m.Logger.Warn("waiting for the JobManager", "cause", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// serve obeys a JobManager for as long as one link to it lasts.
func (m *taskManager) serve(ctx context.Context) (joined bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	leader, err := m.rest.Leader(ctx)
	if err != nil {
		return false, err
	}
	defer m.rest.Doubt(leader)
	link, err := rpc.Dial(ctx, leader.Endpoint)
	if err != nil {
		return false, err
	}
	defer link.Close()
	defer context.AfterFunc(leader.Tenure, func() { _ = link.Fail(context.Cause(leader.Tenure)) })()
	link.Send(protocol.Message{Body: protocol.Register{Version: protocol.Version, TaskManager: m.self}})
	message, err := link.Receive()
	welcome, _ := message.Body.(protocol.Welcome)
	if err = cmp.Or(err, welcome.Refusal); err != nil {
		return false, err
	} else if welcome.Timeout <= 0 {
		return false, errors.New("it sent a malformed welcome")
	}
	link.SetTimeout(welcome.Timeout)
	m.Logger.Info("joined the JobManager", "address", leader.Address)
	m.joined.Store(true)
	defer m.joined.Store(false)
	m.cache.Sweep(nil)
	s := &session{taskManager: m, ctx: ctx, link: link, timeout: welcome.Timeout}
	for err == nil {
		if message, err = link.Receive(); err == nil {
			s.obey(message)
		}
	}
	// The JobManager has given their tasks to others by now, or soon will.
	cancel()
	s.running.Wait()
	return true, err
}
