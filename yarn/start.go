package yarn

import (
	"cmp"
	"context"
	"crypto/rand"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/yarnapp"
	"github.com/sluice-engine/sluice/yarn/internal/fleet"
)

const (
	// A master may fail maxAttempts times within failuresCountFor, if the cluster allows that many.
	maxAttempts      = 10
	failuresCountFor = 10 * time.Minute
	// quietFor is how long Start waits before it says what for.
	quietFor = 3 * time.Second
	// command is the package of the one program that can be a container.
	command = "github.com/sluice-engine/sluice/cmd/sluice"
)

// Start returns a session once its JobManager listens and its TaskManagers have joined.
// If it fails, or ctx ends first, nothing of the session is left.
func Start(ctx context.Context, config Config) (Session, error) {
	if err := config.complete(); err != nil {
		return Session{}, control.Misuse{Err: err}
	} else if err := checkBinary(config.Binary); err != nil {
		return Session{}, err
	}
	c, err := connect()
	if err != nil {
		return Session{}, err
	}
	defer c.Close()
	s, err := c.plan(ctx, &config)
	if err != nil {
		return Session{}, err
	}
	swept := make(chan error, 1)
	go func() { swept <- c.sweep(ctx) }()
	report, err := c.bringUp(ctx, s, &config)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if left := c.discard(ctx, s.ID, err); left != nil {
			err = fmt.Errorf("%w\n  and %v may be left, for 'sluice yarn session stop': %w", err, s.ID, left)
		}
	} else if err := <-swept; err != nil {
		config.say("the files of earlier sessions were not removed: %v", err)
	}
	return sessionOf(report), err
}

func checkBinary(path string) error {
	if self, _ := os.Executable(); path == self {
		return nil
	}
	var platform string
	info, err := buildinfo.ReadFile(path)
	if err == nil && info.Path != command {
		err = fmt.Errorf("%s is the program %s; a job's binary is given as the JOB", path, info.Path)
	} else if err == nil {
		platform, err = blobs.Inspect(path)
	}
	if err == nil && !strings.HasPrefix(platform, "linux/") {
		err = errors.New("it is built for " + platform)
	}
	if err != nil {
		return control.Misusef("--binary must be sluice, built for Linux: %v", err)
	}
	return nil
}

func (c cluster) plan(ctx context.Context, config *Config) (s session, err error) {
	s = session{
		Version: sessionVersion, User: c.User, Token: cmp.Or(config.Token, rand.Text()), Site: c.Site, Env: map[string]string{}, HeartbeatTimeout: config.HeartbeatTimeout, OneJob: config.OneJob,
		Shape: fleet.Shape{Least: config.TaskManagers, Most: config.MaxTaskManagers, Slots: config.Slots, IdleFor: config.IdleTimeout},
	}
	for _, name := range config.PassEnv {
		s.Env[name] = os.Getenv(name)
	}
	virtual, err := limitOf(c.Site)
	if err != nil {
		return s, err
	}
	var most yarnrpc.Resource
	if s.ID, most, err = c.NewApplication(ctx); err == nil {
		s.Master, s.Shape.Resource, err = config.size(virtual, most)
	}
	return s, err
}

func (c cluster) bringUp(ctx context.Context, s session, config *Config) (report yarnrpc.Report, err error) {
	if err := c.stage(ctx, s, config.Binary); err != nil {
		return report, fmt.Errorf("the session's files were not uploaded: %w", err)
	}
	launch, err := c.launch(ctx, s.ID, jobManagerRole)
	if err != nil {
		return report, err
	}
	if err := c.Submit(ctx, yarnrpc.Submission{
		ID: s.ID, Name: config.Name, Queue: config.Queue, Type: yarnapp.Type, Master: launch, Resource: s.Master,
		MaxAttempts: maxAttempts, FailuresCountFor: failuresCountFor, KeepContainers: true,
	}); err != nil {
		if queues, _ := c.Queues(ctx); len(queues) > 0 && strings.Contains(strings.ToLower(err.Error()), "queue") {
			err = fmt.Errorf("%w\n  the queues are %s", err, strings.Join(queues, ", "))
		}
		return report, err
	}
	return c.awaitReady(ctx, s, config)
}

func (c cluster) awaitReady(ctx context.Context, s session, config *Config) (report yarnrpc.Report, err error) {
	rest, err := client.New(yarnapp.Scheme+s.ID.String(), secure.Token(s.Token))
	if err != nil {
		return report, err
	}
	defer rest.Close()
	began, said := time.Now(), ""
	for {
		var waiting string
		switch report, err = c.Running(ctx, s.ID); {
		case errors.Is(err, yarnapp.ErrNoMaster):
			waiting = fmt.Sprintf("%v is %s", s.ID, yarnapp.Outcome(report))
		case err != nil:
			return report, err
		default:
			overview, err := rest.Overview(ctx)
			if err == nil && overview.TaskManagers >= s.Shape.Least {
				return report, nil
			} else if err != nil && !errors.Is(err, client.ErrUnreachable) {
				return report, err
			}
			if waiting = fmt.Sprintf("%v has %d of its %d TaskManagers; %s", s.ID, overview.TaskManagers, s.Shape.Least, overview.Waiting); err != nil {
				waiting = err.Error()
			}
		}
		// YARN puts the time of its last look in brackets.
		waited, news := time.Since(began), waiting[strings.Index(waiting, "] ")+1:]
		if waited > config.Timeout {
			return report, fmt.Errorf("the session was not ready within its --timeout of %v: %s", config.Timeout, waiting)
		} else if waited > quietFor && news != said {
			said = news
			config.say("waiting: %s", waiting)
		}
		select {
		case <-ctx.Done():
			return report, ctx.Err()
		case <-time.After(min(25*time.Millisecond+waited/100, time.Second)):
		}
	}
}

// discard ends an application whatever its state, and removes its files.
func (c cluster) discard(ctx context.Context, id yarnrpc.ApplicationID, why error) error {
	ctx = context.WithoutCancel(ctx)
	if err := c.Kill(ctx, id, why.Error()); err != nil && !errors.Is(err, yarnrpc.ErrNoApplication) {
		return err
	}
	return c.unstage(ctx, id)
}
