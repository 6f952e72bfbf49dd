package dataflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/jobprocess"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/profile"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/savepoints"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/worker"
)

// submitSelf is Main in a cluster's client. The result is nil if the job is left running.
func submitSelf(program *build.Program, s *settings.Settings, out *console.Console) (*Result, error) {
	binaries := filepath.SplitList(os.Getenv(settings.BinariesVariable))
	if len(binaries) == 0 {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		binaries = []string{self}
	}
	job, err := client.Run(s, out, client.Program{Args: os.Args[1:], Binaries: binaries, Collect: func(commit api.Collected) error {
		if commit.Operator >= len(program.Nodes) || !program.Nodes[commit.Operator].Is(graph.Collects) {
			return errors.New("the cluster has built another job than this program has, from the same arguments")
		}
		return program.Nodes[commit.Operator].Committer.Commit(nil, build.Commit{Prepared: commit.Pieces})
	}})
	if s.Detach {
		return nil, err
	}
	return resultOf(job.Progress), err
}

// forwarder is a coordinator's side of a sink whose commits are made in the client.
type forwarder struct {
	build.Committer
	node int
	to   io.Writer
}

func (f forwarder) Commit(_ *build.Call, commit build.Commit) error {
	if len(commit.Prepared) == 0 {
		return nil
	}
	line, err := json.Marshal(api.Collected{Operator: f.node, Pieces: commit.Prepared})
	if err == nil {
		_, err = fmt.Fprintf(f.to, "\n%s\n", line) // apart from a line that a crash has cut short
	}
	return err
}

// serveCluster is Main in a coordinator or a worker. It returns the exit status.
func serveCluster(define func(*Env) error) int {
	parent, err := jobprocess.Attach()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	err = playRole(define, parent)
	if parent.Leave(err); err != nil {
		return 1
	}
	return 0
}

func playRole(define func(*Env) error, parent *jobprocess.Parent) error {
	s := settings.Default()
	s.Logger, s.Stdin, s.Stdout, s.Ship = parent.Logger(), parent.Stdin(), parent.Stdout(), listShipped(parent.Shipped)
	if err := s.Load(); err != nil {
		return err
	}
	s.LoadSecrets()
	slog.SetDefault(s.Logger)
	s.Detach = parent.Detached
	program, err := compile(define, s, parent)
	switch {
	case err != nil:
		return err
	case parent.Home != "":
		return coordinate(program, &s, parent)
	}
	if err := program.Plan.Match(&parent.Plan.Graph); err != nil {
		return Permanent(fmt.Errorf("a worker has built another job than the coordinator: %w; every process must build the same from the same arguments", err))
	}
	program.Plan = parent.Plan
	return work(program, &s, parent)
}

func listShipped(folder string) map[string]string {
	paths := map[string]string{}
	// There is no folder if nothing was shipped.
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths[name] = filepath.Join(folder, name)
		}
		return err
	})
	return paths
}

func coordinate(program *build.Program, s *settings.Settings, parent *jobprocess.Parent) error {
	if err := checkCheckpoints(program.Plan, s); err != nil {
		return err
	}
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	if s.Restore != "" {
		s.Restore = savepoints.Newest(ctx, s.Restore)
	}
	// With its epochs and its last checkpoint on record, any bounded job can outlive its JobManager.
	folder := s.CheckpointDir
	if folder == "" && !program.Plan.Unbounded() {
		folder = parent.Epochs
	}
	for id, node := range program.Nodes {
		if node.Is(graph.Collects) {
			node.Committer = forwarder{node.Committer, id, parent.Collected()}
		}
	}
	caller, closed := coordinatorOf(program, s, folder, parent), make(chan struct{})
	parent.Send(protocol.Planned{Plan: program.Plan})
	parent.Inbox.Serve(closed, func(message any) {
		call, isCall := message.(protocol.Call)
		if !isCall {
			interrupt()
			return
		}
		go func() {
			returned := caller(ctx, control.Call(call))
			returned.Err = control.Port(returned.Err)
			if parent.Send(protocol.Return(returned)); call.Method == control.CallClose {
				close(closed)
			}
		}()
	})
	return nil
}

func work(program *build.Program, s *settings.Settings, parent *jobprocess.Parent) error {
	if err := s.Found.Check(); err != nil {
		return Permanent(err)
	}
	given := settings.Given()
	if given["spill-dir"] == "" {
		s.SpillDir = parent.SpillDir
	} else if err := checkSpillDir(s); err != nil {
		return err
	}
	var resize func(int64)
	if s.Memory, s.Slots = min(s.Memory, parent.Memory), min(parent.Slots, program.Plan.Width()); given["memory"] == "" {
		s.Memory, s.Slots = parent.Memory/int64(parent.Slots), 1
		resize = func(process int64) { memory.SetLimit(heapOf(process, s)) }
	}
	if s.CPUProfile != "" {
		s.CPUProfile = fmt.Sprintf("%s.%d", s.CPUProfile, os.Getpid())
	}
	stop, err := tuneProcess(s)
	if err != nil {
		return err
	}
	defer stop()
	config, released := workerOf(program, s), make(chan struct{})
	config.Peers, config.Resize = parent.Peers(), resize
	tasks := worker.StartHost(context.Background(), config, hidingReports(s.Found, parent.Report))
	defer tasks.Close()
	parent.Inbox.Serve(released, func(message any) {
		if asked, is := message.(protocol.Profile); is {
			go func() {
				taken, err := profile.Take(context.Background(), profile.Request{Kind: asked.Kind, Length: asked.Length})
				parent.Send(protocol.Profiled{Number: asked.Number, Data: taken, Err: control.Port(err)})
			}()
		} else if command := message.(control.Command); command.Action == (control.ReleaseJob{}) {
			close(released)
		} else {
			tasks.Send(command)
		}
	})
	return nil
}
