package jobmanager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hosting"
)

// verdictPatience is how long a job that a loss has ended waits for the Host to say why.
const verdictPatience = 10 * time.Second

// hosted is the hosting.Cluster of a term.
type hosted struct{ *server }

func (h hosted) URL() string     { return h.url }
func (h hosted) Address() string { return h.address }

func (h hosted) Demand() hosting.Demand {
	scheduled := h.dispatcher.Demand()
	d := hosting.Demand{Lacking: scheduled.Lacking, Unread: scheduled.Unread, Stranded: scheduled.Stranded, Joined: map[string]bool{}}
	// A job that is being built may have counted on the slots that are free.
	building := slices.ContainsFunc(h.allJobs(), func(j *job) bool {
		j.mu.Lock()
		defer j.mu.Unlock()
		return !j.begun && !j.Job.Status.Ended()
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, m := range h.members {
		if m.number >= 0 && !m.dismissed {
			d.Joined[name] = !building && slices.Contains(scheduled.Idle, m.number)
		}
	}
	return d
}

func (h hosted) Dismiss(name string) bool {
	h.mu.Lock()
	m, number := h.members[name], -1
	if m != nil {
		number = m.number
	}
	h.mu.Unlock()
	if number < 0 || !h.dispatcher.Dismiss(number) {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	m.dismissed = true
	return true
}

func (h hosted) Ended(name, cause string) {
	h.mu.Lock()
	m := h.members[name]
	dismissed := m != nil && m.dismissed
	h.mu.Unlock()
	for _, j := range h.allJobs() {
		j.mu.Lock()
		_, used := j.verdicts[name]
		if used = used && !j.Job.Status.Ended(); used && cause == "" {
			delete(j.verdicts, name)
		} else if used {
			j.verdicts[name] = cause
		}
		j.announce()
		j.mu.Unlock()
		if used && cause != "" {
			j.logger.Warn(cause)
		}
	}
	if m != nil && (dismissed || cause == "") {
		m.link.Close()
	} else if m != nil {
		_ = m.link.Fail(errors.New(cause))
	}
}

func (h hosted) Warn(message string) {
	for _, j := range h.liveJobs() {
		if j.openTapes() == nil { // or the job says so itself
			j.logger.Warn(message)
		}
	}
}

func (h hosted) Jobs() (all []hosting.Job) {
	for _, j := range h.allJobs() {
		ended := j.hasEnded()
		j.mu.Lock()
		described := hosting.Job{Summary: j.Job.Summary, Error: j.Job.Error, Stopped: j.Job.Stopped, Attached: j.Attached, Fetched: j.fetched}
		if j.fetching > 0 {
			described.Fetched = time.Now()
		}
		j.mu.Unlock()
		if ended == described.Status.Ended() { // or its end is being recorded
			all = append(all, described)
		}
	}
	return all
}

// noteFetch tells the Host that a client wants the job's results, until done is called.
func (j *job) noteFetch() (done func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.fetching++
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.fetching, j.fetched = j.fetching-1, time.Now()
	}
}

// noteWorker has the job told if the Host ends that TaskManager.
func (j *job) noteWorker(taskManager string) {
	if j.server.host != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.verdicts[taskManager] = ""
	}
}

// withVerdict adds to a loss what the Host says of the TaskManagers that have gone.
func (j *job) withVerdict(cause error) error {
	s := j.server
	if s.host == nil || !control.IsLost(cause) {
		return cause
	}
	ctx, cancel := context.WithTimeout(s.closing, verdictPatience)
	defer cancel()
	j.pause(100 * time.Millisecond) // a worker's peers may miss it before its TaskManager's link closes
	joined := hosted{s}.Demand().Joined
	var said []string
	_ = j.await(ctx, func() bool { // or the loss stands by itself
		said = nil
		complete := true
		for name, verdict := range j.verdicts {
			if _, lives := joined[name]; verdict != "" {
				said = append(said, verdict)
			} else if !lives {
				complete = false
			}
		}
		return complete
	})
	slices.Sort(said)
	for _, verdict := range said {
		cause = fmt.Errorf("%w\n  %s", cause, verdict)
	}
	return cause
}

// room is the slots that the cluster has free and in all, counting those that its Host could add.
func (s *server) room(platforms []string) (free, all int) {
	if free, all = s.slots(platforms); s.host != nil {
		limits := s.host.Limits()
		more := max(0, limits.Slots*limits.TaskManagers-all)
		return free + more, all + more
	}
	return free, all
}

func (s *server) deleteCluster(w http.ResponseWriter, _ *http.Request) (any, error) {
	if s.host == nil {
		return nil, errors.New("only a cluster on YARN is ended this way: stop the daemons of any other")
	}
	w.WriteHeader(http.StatusNoContent)
	_ = http.NewResponseController(w).Flush() // the client has gone
	s.host.Shutdown()
	return nil, nil
}
