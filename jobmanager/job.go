package jobmanager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/diagnosis"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/settings"
)

// rejoinTime is how long TaskManagers get to find a restarted JobManager, before it resumes its jobs.
const rejoinTime = time.Second

var errCancelled = errors.New("it was cancelled")

// job is a job from its submission on. It is launched again, with the same id, for each change of parallelism.
type job struct {
	server *server
	home   string
	// logger writes to the job's log.
	logger *slog.Logger
	relay
	// ctx is cancelled, by abort, to end the job.
	ctx   context.Context
	abort context.CancelCauseFunc
	// ended is closed once the record is final.
	ended chan struct{}
	// asking lets one savepoint, stop or rescale happen at a time, and saving one update.
	asking, saving sync.Mutex
	// scheduled is the scheduler's id for the latest launch. Only run's goroutine uses it.
	scheduled control.JobID

	mu sync.Mutex
	record
	// current is the latest launch that has been submitted, until the job ends.
	current *launch
	// begun is set once the job's input has been listed and its sinks have begun.
	begun bool
	// changed is closed, and replaced, when current or begun does or input is wanted.
	changed chan struct{}
	// rescaleTo is the parallelism to go on with once the job has stopped.
	rescaleTo int
	// verdicts has the hosted TaskManagers that it has had workers on, with why each has ended if it has.
	verdicts map[string]string
	// fetching counts the requests for its results, and fetched is when the last ended.
	fetching int
	fetched  time.Time
}

func (s *server) newJob(r record) *job {
	j := &job{server: s, home: filepath.Join(s.folder, r.Job.ID), record: r, ended: make(chan struct{}), changed: make(chan struct{}), verdicts: map[string]string{}}
	j.logger = api.NewLogger(func(line api.LogLine) { j.log(api.FromJobManager, line) })
	j.ctx, j.abort = context.WithCancelCause(context.Background())
	if r.Job.Status.Ended() {
		close(j.ended)
	}
	j.makeRelay()
	return j
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

func (j *job) announce() {
	close(j.changed)
	j.changed = make(chan struct{})
}

// platforms are those that the job has binaries for, or nil for a built-in one.
func (j *job) platforms() []string { return slices.Sorted(maps.Keys(j.Program.Binaries)) }

func (s *server) start(j *job, resumed bool) {
	s.running.Go(func() {
		progress, err := j.run(resumed)
		if err != nil {
			// What a deposed JobManager takes for a failure is its successor at work.
			err, _ = j.withVerdict(err), s.confirm()
		}
		// A JobManager that is stopping leaves the record as it is, for the next.
		if s.closing.Err() == nil {
			j.finish(progress, err)
			s.forgetOldJobs()
		}
	})
}

func (j *job) run(resumed bool) (progress api.Progress, err error) {
	rules, err := settings.Parse(j.Program.Settings)
	if err != nil {
		return progress, err
	}
	for err := j.openTapes(); err != nil; err = j.openTapes() {
		if j.server.Logger.Warn("a job is not resumed yet", "job", j.Program.ID, "cause", err); !j.pause(time.Second) {
			return progress, context.Cause(j.ctx)
		}
	}
	if j.server.archive != nil {
		j.server.running.Go(j.keepSavingTapes)
	}
	earlier := lasting(j.describe(false).Progress)
	if resumed {
		lost := api.Failure{Time: time.Now().UTC(), Cause: "the JobManager was started again or replaced", Reaction: "the job is resumed", Root: true}
		earlier.Failures = append(slices.Clip(earlier.Failures[max(0, len(earlier.Failures)+1-dispatcher.KeptFailures):]), lost)
		progress = earlier
		j.logger.Warn("the JobManager has been started again or replaced, and resumes the job")
		if j.ReadsInput {
			return progress, errors.New("its JobManager was restarted, and standard input cannot be read a second time")
		}
		j.pause(rejoinTime)
	}
	parallelism, room, ranBefore := j.Job.Parallelism, 0, resumed && j.Job.Status != api.Created
	if parallelism == 0 {
		if room, err = j.chooseParallelism(rules.SlotTimeout); err != nil {
			return progress, err
		}
		parallelism = room
	}
	// before is the launch that was given up for one of less parallelism.
	var before *launch
	defer func() { j.server.dispatcher.Retire(j.scheduled) }()
	for shrinks := j.Elastic && j.server.host == nil; ; room, ranBefore = 0, false {
		l := &launch{job: j, parallelism: parallelism, shrinks: shrinks && parallelism > 1, room: room, ranBefore: ranBefore, earlier: earlier}
		progress, err = l.run()
		earlier = lasting(progress)
		j.mu.Lock()
		rescaleTo := j.rescaleTo
		j.rescaleTo, j.Job.Progress = 0, earlier
		j.mu.Unlock()
		switch few, tooFew := errors.AsType[*dispatcher.TooFewSlots](err); {
		case j.server.closing.Err() != nil:
			return progress, err
		case err == nil && rescaleTo > 0 && progress.Stopped:
			parallelism, shrinks = rescaleTo, false
		case j.ctx.Err() != nil:
			return progress, err
		case !tooFew || !l.shrinks || few.Has == 0:
			return progress, err
		case before != nil && before.plan.Slots <= few.Needs:
			parallelism, shrinks = before.parallelism, false // its operators have a parallelism of their own
		default:
			before, parallelism = l, max(1, parallelism*few.Has/few.Needs)
			if l.submitted != nil {
				j.logger.Warn(fmt.Sprintf("the job needs %d slots and has %d, so it goes on with a parallelism of %d", few.Needs, few.Has, parallelism))
			}
		}
	}
}

// pause is false if the job or the JobManager is to end.
func (j *job) pause(length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-j.ctx.Done():
	case <-j.server.closing.Done():
	}
	return false
}

// chooseParallelism is the cluster's free slots, or all if none is free.
func (j *job) chooseParallelism(patience time.Duration) (int, error) {
	for began := time.Now(); ; {
		if free, all := j.server.slots(j.platforms()); free > 0 {
			return min(free, keys.GroupCount), nil
		} else if all > 0 {
			return min(all, keys.GroupCount), nil
		} else if host := j.server.host; host != nil {
			return host.Limits().Slots, nil
		}
		j.mu.Lock()
		if j.Job.Waiting == "" {
			j.Job.Waiting = "needs 1 slot, has 0"
			j.announce()
		}
		j.mu.Unlock()
		if time.Since(began) > patience {
			return 0, errors.New("the job needs 1 slot, has 0: start a TaskManager")
		} else if !j.pause(50 * time.Millisecond) {
			return 0, context.Cause(j.ctx)
		}
	}
}

func (j *job) finish(progress api.Progress, cause error) {
	state := api.Finished
	if errors.Is(cause, errCancelled) {
		state = api.Canceled
	} else if cause != nil {
		state = api.Failed
	}
	if cause != nil {
		j.logger.Info("the job has ended", "status", state, "cause", cause)
	} else {
		j.logger.Info("the job has ended", "status", state)
	}
	unsaved := j.saveTapes(nil)
	if j.server.closing.Err() != nil {
		return
	}
	err := j.update(func(r *record) {
		r.Job.Status, r.Job.Ended, r.Job.Progress, r.Job.WantsInput, j.current = state, time.Now().UTC(), progress, false, nil
		r.Job.Duration, r.Job.Waiting, r.Job.HeldBy = api.Millis(r.Job.Ended.Sub(r.Job.Submitted)), "", ""
		if cause != nil {
			r.Job.Error, r.Job.Misuse = cause.Error(), control.IsMisuse(cause)
		}
	})
	if j.server.closing.Err() != nil {
		return
	} else if unsaved != nil {
		j.logger.Error("another JobManager will lack the end of the job's log and output", "cause", unsaved)
	}
	if err != nil {
		j.logger.Error("a restarted JobManager will take the job for unfinished", "cause", err)
	}
	j.abort(nil)
	j.closeRelay()
	if close(j.ended); err == nil {
		j.dropWorkingFiles()
	}
}

// describe says how the job is doing, or how it ended.
func (j *job) describe(tasks bool) api.Job {
	j.mu.Lock()
	described, current := j.Job, j.current
	j.mu.Unlock()
	if current != nil {
		status := current.status(tasks)
		if described.Progress = status.Progress; status.Restarting {
			described.Status = api.Restarting
		}
	}
	if host := j.server.host; host != nil && strings.HasPrefix(described.Waiting, "needs ") {
		if why := host.Waiting(); why != "" {
			described.Waiting += "; " + why
		}
	}
	if !described.Status.Ended() {
		described.Duration = api.Millis(time.Since(described.Submitted))
	}
	if !tasks {
		described.Tasks, described.Timeline = nil, nil
	}
	if described.Command = j.Program.Args; j.Program.Builtin != "" {
		described.Command = append([]string{j.Program.Builtin}, j.Program.Args...)
	}
	diagnosis.Add(&described)
	return described
}

// await waits until something holds of the job, which it asks under the lock, or until the job has ended.
func (j *job) await(ctx context.Context, holds func() bool) error {
	for {
		j.mu.Lock()
		held, changed := holds(), j.changed
		j.mu.Unlock()
		if held {
			return nil
		}
		select {
		case <-changed:
		case <-j.ended:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
