// Package coordinator is the part of a job that runs once and holds no slot. It
// has the job's code, and with it lists input, stores checkpoints and commits
// output when the JobManager says so.
package coordinator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
	"github.com/sluice-engine/sluice/internal/timings"
)

// Config is a job and where its checkpoints are.
type Config struct {
	Program *build.Program
	Logger  *slog.Logger
	// Folder is where checkpoints go, or "", and Keep how many stay there.
	Folder string
	Keep   int
	// Restore is where to start from if Folder has no checkpoint.
	Restore string
	// Drop lists the operator ids, or id/state names, whose stored state is discarded.
	Drop []string
	// Profile is the file of the job's timings, or "".
	Profile string
	// Cluster is nil in an embedded run.
	Cluster Cluster
}

// Cluster is the JobManager process that a job runs under.
type Cluster interface {
	Owner() checkpoint.Owner
	// Settle returns once the JobManager has stored all that the job has printed. It fails if another has taken over.
	Settle() error
}

func (c *Config) settle() error {
	if c.Cluster == nil {
		return nil
	}
	return c.Cluster.Settle()
}

// Coordinator implements control.Coordinator.
type Coordinator struct {
	Config
	folder *checkpoint.Folder
	run    control.Run
	// lineage is that of the checkpoint that the run goes on from.
	lineage []control.CheckpointID
	// inputs is what each source has taken, by node.
	inputs      map[int]*inputs
	discoveries int
	newest      *checkpoint.Stored
	// begun lists the sinks that have begun in this run.
	begun []*build.Node
	// committed is set once the job has committed anything, in any run.
	committed bool
	// promised is set while a stored checkpoint may need uncommitted output.
	promised bool
}

// New returns the coordinator of a job.
func New(config Config) *Coordinator { return &Coordinator{Config: config} }

// Start recovers, in this order: it checks that the newest checkpoint is whole
// and fits the job, claims an epoch, finishes the checkpoint's commits, lists the
// input, and lets the sinks clean up.
func (c *Coordinator) Start(ctx context.Context) (*control.Start, error) {
	profile, err := c.loadProfile(ctx)
	if err != nil {
		return nil, err
	}
	from, own, err := c.findCheckpoint(ctx)
	if err != nil {
		return nil, err
	}
	restored := &restored{}
	if from != nil {
		if restored, err = c.fit(ctx, from, own); err != nil {
			return nil, err
		}
	}
	c.run, c.lineage, c.committed, c.begun = control.Run{Job: strings.ToLower(rand.Text()[:8]), Epoch: 1}, nil, from != nil, nil
	if c.folder != nil {
		if c.run, err = c.folder.Claim(ctx, c.run.Job); errors.Is(err, checkpoint.ErrOvertaken) {
			return c.Start(ctx)
		} else if err != nil {
			return nil, err
		}
	}
	start := &control.Start{Run: c.run, Restores: restored.restores, Delivered: restored.delivered, Profile: profile}
	if from != nil {
		start.From, start.Finished, c.lineage = from.Path(), from.Checkpoint.Last, from.Checkpoint.Lineage
		if err := c.finishCommits(ctx, from.Checkpoint, restored, own); err != nil || start.Finished {
			return start, err
		}
	}
	if start.Splits, err = c.listAll(ctx, restored); err != nil {
		return nil, err
	}
	c.warnOfEndlessWait(start.Splits)
	return start, c.beginSinks(ctx)
}

// loadProfile returns nil for a job that has none yet.
func (c *Coordinator) loadProfile(ctx context.Context) (*timings.Profile, error) {
	if c.Profile == "" {
		return nil, nil
	}
	profile, err := timings.Load(ctx, c.Profile, c.Program.Plan.Job)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return profile, err
}

// warnOfEndlessWait is for bounded input, such as a pipe, that may not end soon.
func (c *Coordinator) warnOfEndlessWait(splits map[int][]control.Split) {
	nodes := c.Program.Plan.Nodes
	if c.Folder != "" || !slices.ContainsFunc(nodes, func(n graph.Node) bool { return n.Streaming && n.Is(graph.Commits) }) {
		return
	}
	for id := range nodes {
		if live := slices.IndexFunc(splits[id], func(s control.Split) bool { return s.Live }); live >= 0 {
			c.Logger.Warn("without --checkpoint-dir, output is committed only when the input ends", "input", splits[id][live].ID)
			return
		}
	}
}

// findCheckpoint returns what the run starts from, and whether it is the job's own.
func (c *Coordinator) findCheckpoint(ctx context.Context) (from *checkpoint.Stored, own bool, err error) {
	if c.Folder != "" && c.folder == nil {
		var owner checkpoint.Owner
		if c.Cluster != nil {
			owner = c.Cluster.Owner()
		}
		if c.folder, err = checkpoint.Lock(ctx, c.Folder, c.Program.Plan.Job, owner, c.Keep); err != nil {
			return nil, false, err
		}
	}
	if c.folder != nil {
		if from, err = c.folder.Newest(ctx); err != nil || from != nil {
			if err == nil && c.Restore != "" && c.run.Epoch == 0 {
				c.Logger.Info("--restore is passed over, since the job has a checkpoint of its own", "checkpoint", from.Path())
			}
			return from, true, err
		}
	}
	if c.Restore == "" {
		return nil, false, nil
	}
	from, err = c.readRestore(ctx)
	return from, false, err
}

func (c *Coordinator) readRestore(ctx context.Context) (*checkpoint.Stored, error) {
	from, err := checkpoint.Read(ctx, c.Restore)
	if err == nil && from.Checkpoint.Last {
		return nil, fmt.Errorf("%s is of a job that had finished its input, so there is nothing to go on from", from.Path())
	}
	return from, err
}

// call runs a source's or sink's code, and names the operator in what goes wrong.
func (c *Coordinator) call(ctx context.Context, node *build.Node, run func(*build.Call) error) error {
	planned := &c.Program.Plan.Nodes[node.Number]
	info := build.CallInfo{Context: ctx, Node: planned, Run: c.run, Lineage: c.lineage, Logger: c.Logger.With("operator", node.Name)}
	if taken := c.inputs[node.Number]; taken != nil {
		info.Taken, info.Listed = taken.versions, taken.listed
	}
	err := errors.New("user code ended the coordinator's goroutine with runtime.Goexit")
	var apart sync.WaitGroup
	apart.Go(func() { err = task.Guard(func() error { return run(build.NewCall(info)) }) })
	if apart.Wait(); err != nil {
		return &task.Failure{Operator: planned.String(), Err: err}
	}
	return nil
}

func (c *Coordinator) beginSinks(ctx context.Context) error {
	for _, node := range c.Program.Nodes {
		if node.Committer != nil {
			if err := c.call(ctx, node, node.Committer.Begin); err != nil {
				return err
			}
			c.begun = append(c.begun, node)
		}
	}
	return nil
}

// Close discards the run's uncommitted output, unless a checkpoint may need it.
func (c *Coordinator) Close(ctx context.Context, profile *timings.Profile) (err error) {
	if profile != nil {
		if err := profile.Save(ctx, c.Profile); err != nil {
			c.Logger.Warn("the profile was not saved", "cause", err)
		}
	}
	if c.folder != nil {
		defer c.folder.Unlock()
	}
	for _, node := range c.begun {
		if !c.promised {
			err = errors.Join(err, c.call(ctx, node, node.Committer.Abort))
		}
	}
	return err
}
