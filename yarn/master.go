package yarn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/hosting"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/jobmanager"
	"github.com/sluice-engine/sluice/yarn/internal/fleet"
)

// master is an application's master, and the hosting.Host of its JobManager.
type master struct {
	container
	cluster     cluster
	manager     *yarnrpc.Master
	jobManager  hosting.Cluster
	trackingURL string
	attached    chan struct{}
	// shutdown is closed by askToEnd.
	shutdown chan struct{}
	askToEnd func()

	mu    sync.Mutex
	fleet *fleet.Fleet
}

// ending is how an application is to finish.
type ending struct {
	status yarnrpc.FinalStatus
	reason string
}

func (m *master) Attach(jobManager hosting.Cluster) {
	m.jobManager = jobManager
	close(m.attached)
}

func (m *master) Limits() hosting.Limits {
	size := m.Master.MemoryMB * mebibyte
	l := hosting.Limits{
		Slots: m.Shape.Slots, TaskManagers: m.Shape.Most, Jobs: m.virtual.jobs(size),
		Remedy: fmt.Sprintf("each has a process in the JobManager's container of %s, so start a session with more --jobmanager-memory", memory.Size(size)),
	}
	if m.OneJob {
		l.Jobs, l.Remedy = 1, "it is for one job, so start a session"
	}
	return l
}

func (m *master) Wants(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.fleet.Has(name)
}

func (m *master) Waiting() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.fleet.Waiting()
}

func (m *master) Shutdown() { m.askToEnd() }

// runMaster finishes the application only on purpose. After any other end YARN starts another attempt.
func (c container) runMaster(ctx context.Context, builtins []string) (err error) {
	// Asks are numbered apart from those of earlier attempts.
	m := &master{container: c, attached: make(chan struct{}), shutdown: make(chan struct{}), fleet: fleet.New(c.Shape, int64(c.id.Attempt)<<32)}
	m.askToEnd = sync.OnceFunc(func() { close(m.shutdown) })
	if m.cluster, err = connect(); err != nil {
		return err
	} else if m.manager, err = yarnrpc.NewMaster(c.Site, os.Getenv("HADOOP_TOKEN_FILE_LOCATION")); err != nil {
		return err
	}
	serving, stop := context.WithCancelCause(ctx)
	var jobManager sync.WaitGroup
	defer jobManager.Wait()
	// This comes first, since YARN leaves a master that it kills a quarter of a second.
	defer m.tidyIfEnded(context.WithoutCancel(ctx))
	defer stop(nil)
	jobManager.Go(func() {
		stop(jobmanager.Run(hosting.With(serving, m), jobmanager.Config{
			Token: c.Token, Dir: filepath.Join(c.dir, jobManagerRole), SharedDir: m.cluster.files.URI(path.Join(m.cluster.staging(c.ID), sharedFolder)),
			Listen: c.anyPort(), Advertise: c.host, HeartbeatTimeout: c.HeartbeatTimeout, Builtins: builtins, Logger: c.logger,
		}))
	})
	end, err := m.serve(serving)
	if serving.Err() != nil {
		return fmt.Errorf("the JobManager has stopped: %w", context.Cause(serving))
	} else if err != nil {
		return err
	}
	stop(nil)
	jobManager.Wait()
	c.logger.Info("finishing the application", "status", end.status, "reason", end.reason)
	return m.registered(ctx, func() error { return m.manager.Finish(ctx, end.status, end.reason) })
}

func (m *master) serve(ctx context.Context) (end ending, err error) {
	select {
	case <-m.attached:
	case <-ctx.Done():
		return end, ctx.Err()
	}
	if m.trackingURL, err = m.putUpSignpost(ctx); err != nil {
		return end, err
	}
	most, err := m.register(ctx)
	if asked := m.Shape.Resource; err == nil && most.MemoryMB > 0 && (asked.MemoryMB > most.MemoryMB || asked.Cores > most.Cores) {
		return ending{yarnrpc.StatusFailed, fmt.Sprintf("a TaskManager needs %s and %d virtual cores, and the queue's largest container has %s and %d",
			memory.Size(asked.MemoryMB*mebibyte), asked.Cores, memory.Size(most.MemoryMB*mebibyte), most.Cores)}, nil
	} else if err != nil {
		return end, err
	}
	if m.id.Attempt > 1 {
		go m.explainTakeover(ctx)
	}
	return m.provide(ctx)
}

func (m *master) explainTakeover(ctx context.Context) {
	if diagnostics, err := m.cluster.Diagnostics(ctx, m.ID, m.id.Attempt-1); err == nil && diagnostics != "" {
		cause := fleet.ExplainAttempt(diagnostics)
		m.logger.Warn(cause)
		m.jobManager.Warn(cause)
	}
}

func (m *master) register(ctx context.Context) (most yarnrpc.Resource, err error) {
	_, digits, _ := net.SplitHostPort(m.jobManager.Address())
	port, _ := strconv.Atoi(digits)
	inherited, most, err := m.manager.Register(ctx, m.host, port, m.trackingURL)
	if err != nil {
		return most, err
	}
	m.logger.Info("registered with the ResourceManager", "attempt", m.id.Attempt, "inherited", len(inherited))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fleet.Registered(time.Now(), inherited)
	return most, nil
}

// registered repeats a call for a ResourceManager that has been restarted.
func (m *master) registered(ctx context.Context, call func() error) error {
	for {
		if err := call(); !errors.Is(err, yarnrpc.ErrNotRegistered) {
			return err
		} else if _, err := m.register(ctx); err != nil {
			return err
		}
	}
}

func (m *master) tidyIfEnded(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, endPatience)
	defer cancel()
	if report, err := m.cluster.Report(ctx, m.ID); err == nil && report.State.Ended() {
		if err := m.cluster.unstage(ctx, m.ID); err != nil {
			m.logger.Warn("the staging folder was not removed", "cause", err)
		}
	}
}
