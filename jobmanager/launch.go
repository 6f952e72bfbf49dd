package jobmanager

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/hosting"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/settings"
)

// launch is a job at one parallelism, in one life of the JobManager.
type launch struct {
	job         *job
	parallelism int
	shrinks     bool
	// room, if above 0, is the slots that the parallelism was chosen for.
	room int
	// ranBefore is set if an earlier JobManager had started the job.
	ranBefore bool
	// earlier is what is carried on from the launches before it.
	earlier api.Progress

	id          control.JobID
	program     protocol.Program
	plan        *graph.Plan
	rules       settings.Settings
	coordinator *coordinator
	submitted   *dispatcher.Job
}

func (l *launch) run() (progress api.Progress, err error) {
	j, s := l.job, l.job.server
	progress, l.program = l.earlier, j.Program
	l.program.Settings = maps.Clone(j.Program.Settings)
	l.program.Settings["parallelism"] = strconv.Itoa(l.parallelism)
	if l.rules, err = settings.Parse(l.program.Settings); err != nil {
		return progress, err
	}
	if l.rules.Logger = j.logger; s.host != nil && l.program.Settings["slot-timeout"] == "" {
		l.rules.SlotTimeout = hosting.SlotTimeout
	}
	if l.plan, err = l.startCoordinator(j.ctx); err != nil {
		return progress, err
	}
	config := dispatcher.JobConfig{Plan: l.plan, Coordinator: l.call, Settings: &l.rules, Spread: true, Platforms: j.platforms(), Shrinks: l.shrinks, Grows: s.host != nil, Earlier: l.earlier}
	unmet := s.checkLabels(l.plan)
	switch _, most := s.room(nil); {
	// The TaskManagers of a job that has run before may not all have come back yet.
	case unmet != nil && !l.ranBefore && j.scheduled == 0:
		err = unmet
	case s.host != nil && l.plan.Slots > most:
		err = fmt.Errorf("the job needs %d slots, and the cluster can grow to %d: lower its parallelism, or give the session more --slots or --max-taskmanagers", l.plan.Slots, most)
	case l.ranBefore && !config.CanStartAgain():
		err = errors.New("its JobManager was restarted, and the job has nothing to go on from: it needs --checkpoint-dir and streaming mode, or sinks that commit")
	case l.shrinks && l.room > 0 && l.plan.Slots > l.room:
		err = &dispatcher.TooFewSlots{Needs: l.plan.Slots, Has: l.room}
	default:
		err = j.update(func(r *record) {
			r.Job.Status, r.Job.Parallelism, r.Job.Waiting = api.Running, l.parallelism, ""
			r.Elastic = r.Elastic && (l.shrinks || l.parallelism == 1)
		})
	}
	if err != nil {
		l.coordinator.end()
		return progress, err
	}
	s.mu.Lock()
	s.lastLaunch++
	config.ID, l.id, s.launches[s.lastLaunch] = s.lastLaunch, s.lastLaunch, l
	s.mu.Unlock()
	config.Follows, j.scheduled = j.scheduled, config.ID
	j.logger.Info("the job is starting", "parallelism", l.parallelism)
	l.submitted = s.dispatcher.Submit(j.ctx, config)
	defer context.AfterFunc(j.ctx, func() { l.submitted.Cancel(context.Cause(j.ctx)) })()
	defer context.AfterFunc(s.closing, l.submitted.Abandon)()
	j.mu.Lock()
	j.current = l
	j.announce()
	j.mu.Unlock()

	stop := l.keepHistory()
	err = l.submitted.Wait()
	stop()
	l.coordinator.end()
	s.mu.Lock()
	delete(s.launches, config.ID)
	s.mu.Unlock()
	return l.status(true).Progress, err
}

func (l *launch) status(tasks bool) dispatcher.Status {
	status := l.submitted.Status(tasks)
	if l.rules.CheckpointDir == "" && l.rules.Restore == "" {
		// The folder that stands in for a --checkpoint-dir is no concern of the user's.
		status.AlreadyFinished, status.ResumedFrom, status.Checkpoints = false, "", 0
	}
	return status
}
