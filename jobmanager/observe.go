package jobmanager

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/metrics"
	"github.com/sluice-engine/sluice/internal/profile"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/web"
)

// lastWord is how long a job's metrics outlast it, so that its end is scraped.
const lastWord = 5 * time.Minute

func (d *daemon) collect(scrape metrics.Scrape) {
	s := d.leader()
	if scrape.Flag("jobmanager_leader", "1 if this JobManager leads its cluster.", s != nil); s == nil {
		return
	}
	members := s.taskManagers(nil)
	free, all := s.slots(nil)
	scrape.Gauge("cluster_taskmanagers", "TaskManagers that have joined.", float64(len(members)))
	for state, slots := range map[string]int{"free": free, "used": all - free} {
		scrape.With("state", state).Gauge("cluster_slots", "Slots of the TaskManagers that have joined.", float64(slots))
	}
	counts := map[api.State]int{}
	for _, j := range s.allJobs() {
		job := j.describe(false)
		if counts[job.Status]++; !job.Status.Ended() || time.Since(job.Ended) < lastWord {
			scrape.Job(&job)
		}
	}
	for _, state := range api.States {
		scrape.With("status", string(state)).Gauge("cluster_jobs", "Jobs on record.", float64(counts[state]))
	}
}

// ready is for all to see, so it does not say who leads.
func (d *daemon) ready() error {
	if d.leader() == nil {
		return errors.New("this JobManager does not lead")
	}
	return nil
}

func (s *server) getTargets(http.ResponseWriter, *http.Request) (any, error) {
	all := []api.Targets{}
	for _, m := range s.taskManagers(nil) {
		all = append(all, api.Targets{Targets: []string{m.Address}, Labels: map[string]string{"taskmanager": m.ID}})
	}
	return all, nil
}

func getProfile(j *job, w http.ResponseWriter, r *http.Request) (any, error) {
	return profile.Serve(w, r, func(ctx context.Context, request profile.Request) ([]byte, error) {
		return j.profile(ctx, r.URL.Query().Get("taskmanager"), request)
	})
}

// profile asks the job's worker on a TaskManager, or for "" its first.
func (j *job) profile(ctx context.Context, taskManager string, request profile.Request) ([]byte, error) {
	l, err := j.running(ctx)
	if err != nil {
		return nil, err
	}
	s, workers := j.server, l.status(false).WorkerOn
	names := slices.Sorted(maps.Keys(workers))
	if len(names) == 0 {
		return nil, errors.New("the job has no worker now")
	} else if taskManager == "" {
		taskManager = names[0]
	}
	answer := make(chan protocol.Profiled, 1)
	s.mu.Lock()
	s.lastProfile++
	m, number := s.members[taskManager], s.lastProfile
	s.profiles[number] = answer
	s.mu.Unlock()
	defer s.takeProfile(number)
	if m == nil || workers[taskManager] == 0 {
		return nil, web.Refuse(http.StatusNotFound, fmt.Errorf("the job has no worker on %q, only on %s", taskManager, strings.Join(names, ", ")))
	}
	m.link.Send(protocol.Message{Job: l.id, Worker: workers[taskManager], Body: protocol.Profile{Number: number, Kind: request.Kind, Length: request.Length}})
	select {
	case taken := <-answer:
		return taken.Data, taken.Err
	case <-j.ended:
		return nil, errors.New("the job ended before the profile was taken")
	case <-time.After(request.Length + s.HeartbeatTimeout):
		return nil, fmt.Errorf("the worker on %s ended before the profile was taken", taskManager)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// takeProfile returns, once, where a profile is awaited.
func (s *server) takeProfile(number int) chan<- protocol.Profiled {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.profiles, number)
	return s.profiles[number]
}
