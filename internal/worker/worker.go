// Package worker runs one job's tasks in one process. It is the only part of a
// TaskManager that has the job's code.
package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/source"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// Config is a job's code and its settings for one process.
type Config struct {
	Program     *build.Program
	Memory      *memory.Budget
	SpillFolder string
	Slots       int
	BatchSize   int
	// Wire encodes every exchange, as a network would need.
	Wire bool
	// MaxRate is each source's limit on records a second, or 0.
	MaxRate          float64
	CheckpointFolder string
	Badger           bool
	// ProgressEvery is how often running tasks report their counters, or 0 for never.
	ProgressEvery time.Duration
	Logger        *slog.Logger
	// Peers is how the worker meets the job's others, if it has any.
	Peers exchange.Peers
	// Resize, if set, makes Memory that of one slot, and is told the process's as that changes.
	Resize func(bytes int64)
}

// worker obeys the commands for one run. They come from one goroutine.
type worker struct {
	ctx     context.Context
	config  Config
	job     *task.Job
	id      control.WorkerID
	results *exchange.Store
	network *exchange.Network
	report  func(control.Report)

	mu      sync.Mutex // guards tasks, and orders a task's counters before its end
	tasks   map[control.TaskID]*task.Task
	running sync.WaitGroup
	closed  chan struct{}
}

func newWorker(ctx context.Context, id control.WorkerID, config Config, report func(control.Report)) *worker {
	plan := config.Program.Plan
	job := &task.Job{
		Plan: plan, BatchSize: config.BatchSize, Memory: config.Memory, Logger: config.Logger, Pacers: map[int]*rate.Limiter{},
		State: &state.Backend{Memory: config.Memory, Folder: config.CheckpointFolder, Badger: config.Badger, SpillFolder: config.SpillFolder},
		Disk:  spill.NewDisk(config.SpillFolder), Slots: config.Slots, Spread: config.Peers != nil,
	}
	for number, node := range plan.Nodes {
		if own := config.Program.Nodes[number].MaxRate; node.Is(graph.Source) && own+config.MaxRate > 0 {
			job.Pacers[number] = source.NewPacer(min(cmp.Or(own, config.MaxRate), cmp.Or(config.MaxRate, own)))
		}
		if node.ID != "" && !node.Is(graph.Source|graph.Sink) {
			job.State.Stores += min(node.Parallelism, config.Slots)
		}
	}
	w := &worker{
		ctx: ctx, id: id, config: config, job: job, results: exchange.NewStore(job), report: report,
		tasks: map[control.TaskID]*task.Task{}, closed: make(chan struct{}),
	}
	w.network = exchange.NewNetwork(id, w.results, config.Peers)
	config.Memory.OnShortage(w.reclaim)
	if config.ProgressEvery > 0 {
		w.running.Go(w.reportProgress)
	}
	return w
}

// reclaim spills results before tables, which cost more to read back.
func (w *worker) reclaim(bytes int64) error {
	freed, err := w.results.Reclaim(bytes)
	if err != nil || freed >= bytes {
		return err
	}
	return w.job.Kept.Reclaim(bytes - freed)
}

// obey carries out an action without waiting for any task.
func (w *worker) obey(action control.Action) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch action := action.(type) {
	case control.Deploy:
		w.resize(action.Share)
		w.deploy(action)
	case control.AssignSplit:
		if t := w.tasks[action.Task]; t != nil {
			t.AssignSplit(action.Split)
		}
	case control.AddSplits:
		if t := w.tasks[action.Task]; t != nil {
			t.Command(action)
		}
	case control.InjectBarrier, control.EndInput, control.ShareTime:
		for _, t := range w.tasks {
			if head := &t.Plan.Nodes[t.Chain().Nodes[0]]; head.Is(graph.Source) && head.Streaming {
				t.Command(action)
			}
		}
	case control.CancelTasks:
		for id, t := range w.tasks {
			if action.Tasks == nil || slices.Contains(action.Tasks, id) {
				t.Cancel()
			}
		}
	case control.ReleaseLoop:
		plan := w.job.Plan
		w.job.Kept.Release(func(node int) bool { return plan.Nodes[node].Loop == action.Loop })
		w.results.ReleaseAll(func(result control.ResultID) bool {
			return plan.Nodes[plan.Edges[result.Edge].From].Loop == action.Loop
		})
	case control.ReleaseResult:
		w.results.Release(action.Result)
	}
}

func (w *worker) resize(slots int) {
	if w.config.Resize == nil {
		return
	}
	budget := w.config.Memory
	before := budget.Process()
	if budget.Scale(slots); budget.Process() == before {
		return
	}
	w.config.Resize(budget.Process())
	if excess := budget.Used() - budget.Limit(); excess > 0 {
		w.running.Go(func() { _ = w.reclaim(excess) }) // the next reservation meets the same failure
	}
}

func (w *worker) deploy(deploy control.Deploy) {
	r := &region{worker: w, members: map[slice]*task.Task{}, pipes: map[exchange.Channel]*exchange.Pipe{}, slots: deploy.Slots}
	for _, spec := range deploy.Tasks {
		spec.Restores = deploy.Restores
		t := task.New(w.ctx, w.job, spec, func(news control.News) { w.pass(spec.ID, news) })
		w.tasks[spec.ID], r.members[slice{spec.ID.Chain, spec.ID.Subtask}] = t, t
	}
	r.layPipes()
	for _, t := range r.members {
		w.running.Go(func() { t.Run(func() (task.Head, error) { return r.assemble(t) }) })
	}
}

func (w *worker) pass(id control.TaskID, news control.News) {
	if _, ended := news.(control.Ended); ended {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.tasks, id)
	}
	w.report(control.Report{Worker: w.id, Task: id, News: news})
}

func (w *worker) reportProgress() {
	ticker := time.NewTicker(w.config.ProgressEvery)
	defer ticker.Stop()
	for {
		select {
		case <-w.closed:
			return
		case <-ticker.C:
		}
		process := control.Memory{Used: memory.InUse(), Limit: w.config.Memory.Process()}
		w.mu.Lock()
		for id, t := range w.tasks {
			counters := t.Counters()
			counters.Memory = process
			w.report(control.Report{Worker: w.id, Task: id, News: counters})
		}
		w.mu.Unlock()
	}
}

// close stops the job's tasks and frees all that it holds.
func (w *worker) close() {
	w.obey(control.CancelTasks{})
	close(w.closed)
	w.running.Wait()
	w.network.Close()
	w.job.Kept.Release(func(int) bool { return true })
	w.results.ReleaseAll(func(control.ResultID) bool { return true })
	if err := errors.Join(w.job.State.Close(), w.job.Disk.Close()); err != nil {
		w.config.Logger.Warn("what was spilled was not all removed", "cause", err)
	}
}
