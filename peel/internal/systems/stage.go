// Package systems starts and stops what experiments run on, as their lifespans say.
package systems

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/dataset"
	"github.com/sluice-engine/sluice/peel/internal/machine"
)

const pollEvery = 10 * time.Millisecond

// Stage has the systems that are up.
type Stage struct {
	Files *dataset.Store
	Fleet *machine.Fleet
	// Notes is a folder that outlasts Peel, for how to stop what would too.
	Notes string
	Say   func(format string, args ...any)
	// up is in the order of their starts.
	up []*Running
	// failedBuilds is by command.
	failedBuilds map[string]error
}

// Running is a system that is up.
type Running struct {
	bundle.System
	// Address is where it is reached, and Token, unless it is "", what lets a job in.
	Address, Token, Version string
	// Logs is files on this machine.
	Logs []string

	// owner is the point that it was started for.
	owner   string
	folder  string
	daemons []*machine.Daemon
	// cleanUp runs once the daemons have ended.
	cleanUp []func(context.Context) error
	// loaded has the addresses of the data sets that it holds, by their paths here.
	loaded map[string]string
}

// Prepare stops what must not outlast the point before, and starts what this one needs. It adds their addresses
// to values, and those of the data sets that they hold. A system that does not start is shown to failed before it is stopped.
func (s *Stage) Prepare(ctx context.Context, p *bundle.Point, values map[string]string, failed func(*Running)) ([]*Running, error) {
	s.Stop(func(r *Running) bool {
		return r.Lifespan == bundle.ForExperiment && r.owner != p.Folder() || r.hasDied() ||
			slices.ContainsFunc(p.Systems, func(needed bundle.System) bool { return needed.Name == r.Name && !reflect.DeepEqual(needed, r.System) })
	})
	var needed []*Running
	for _, system := range p.Systems {
		at := slices.IndexFunc(s.up, func(r *Running) bool { return r.Name == system.Name })
		if at < 0 {
			r := &Running{System: system, Address: system.Address, owner: p.Folder(), loaded: map[string]string{}}
			at, s.up = len(s.up), append(s.up, r)
			if err := s.start(ctx, r, maps.Clone(values)); err != nil {
				err = fmt.Errorf("%s did not start: %w%s", r.Name, err, r.lastWords(err.Error()))
				failed(r)
				s.Stop(func(other *Running) bool { return other == r })
				return nil, err
			}
		}
		needed, values["system."+system.Name] = append(needed, s.up[at]), s.up[at].Address
		if err := s.loadData(ctx, s.up[at], p.Data, values); err != nil {
			return nil, err
		}
	}
	return needed, nil
}

func (s *Stage) start(ctx context.Context, r *Running, values map[string]string) (err error) {
	if r.folder, err = os.MkdirTemp(s.Fleet.Scratch, r.Name+"-"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("it was not ready after %v", r.Timeout))
	defer cancel()
	switch {
	case r.Kind == bundle.Command:
		return s.startByCommands(ctx, r, values)
	case r.Lifespan == bundle.Provided:
		return nil
	case r.Kind == bundle.YARN:
		return s.startSession(ctx, r, values)
	case r.Kind == bundle.HDFS:
		return s.startHDFS(ctx, r)
	case r.Kind == bundle.Kafka:
		return s.startKafka(ctx, r)
	}
	return s.startCluster(ctx, r, values)
}

// Stop stops some systems and all that need them, the latest first. It cannot be cancelled.
func (s *Stage) Stop(ends func(*Running) bool) {
	var ending []*Running
	s.up = slices.DeleteFunc(s.up, func(r *Running) bool {
		goes := ends(r) || slices.ContainsFunc(ending, func(needed *Running) bool { return slices.Contains(r.Needs, needed.Name) })
		if goes {
			ending = append(ending, r)
		}
		return goes
	})
	for _, r := range slices.Backward(ending) {
		for _, daemon := range r.daemons {
			daemon.Stop()
		}
		ctx, cancel := context.WithTimeout(context.Background(), max(r.Timeout, time.Minute))
		var err error
		for _, step := range r.cleanUp {
			err = errors.Join(err, step(ctx))
		}
		cancel()
		if err = errors.Join(err, os.RemoveAll(r.folder)); err != nil {
			s.Say("%s was not stopped cleanly: %v", r.Name, err)
		}
	}
}

// Lost says so if one of the system's processes has ended.
func (r *Running) Lost() error {
	if r.hasDied() {
		return fmt.Errorf("a process of %s has ended%s", r.Name, r.lastWords(""))
	}
	return nil
}

func (r *Running) hasDied() bool {
	return slices.ContainsFunc(r.daemons, func(d *machine.Daemon) bool {
		select {
		case <-d.Ended:
			return true
		default:
			return false
		}
	})
}

// await asks until the system is ready, or one of its daemons has ended.
func (r *Running) await(ctx context.Context, every time.Duration, isReady func() bool) error {
	for !isReady() {
		if r.hasDied() {
			return errors.New("one of its processes has ended")
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(every):
		}
	}
	return nil
}

func (r *Running) newLog(name string) string {
	r.Logs = append(r.Logs, filepath.Join(r.folder, name+".log"))
	return r.Logs[len(r.Logs)-1]
}

// lastWords is the last line of each log that does not end in a routine one of Sluice's, or in one that has been said.
func (r *Running) lastWords(said string) (words string) {
	for _, log := range r.Logs {
		if line := LastLines(log, 1); !strings.Contains(said, line) && !strings.Contains(line, `"level":"INFO"`) {
			words += fmt.Sprintf("\n  %s: %s", filepath.Base(log), line)
		}
	}
	return words
}

// LastLines returns up to n from the end of a file, or "" if it cannot be read.
func LastLines(path string, n int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	tail := make([]byte, 2<<10)
	if info, err := file.Stat(); err == nil {
		read, _ := file.ReadAt(tail, max(0, info.Size()-int64(len(tail)))) // it may be shorter
		tail = tail[:read]
	}
	lines := strings.Split(strings.TrimSpace(string(tail)), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
