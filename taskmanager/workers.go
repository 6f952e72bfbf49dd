package taskmanager

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/jobprocess"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/secure"
)

// leaveTimeout is how long a worker has to clear up and exit once its job is over.
const leaveTimeout = 30 * time.Second

// session is a TaskManager's time on one link. No worker outlasts it.
type session struct {
	*taskManager
	ctx     context.Context
	link    *protocol.Link
	timeout time.Duration
	running sync.WaitGroup
}

type worker struct {
	*jobprocess.Process
	// dismissed is set once the JobManager has told it to end.
	dismissed atomic.Bool
	// overdue kills it. It is stopped when the worker ends, or it would keep all of that in memory.
	overdue *time.Timer
}

func (s *session) obey(message protocol.Message) {
	if launch, ok := message.Body.(protocol.Launch); ok {
		s.launch(message.Job, message.Worker, launch)
		return
	}
	w, _ := s.find(message.Worker)
	if w == nil {
		return // it has ended, and the JobManager will hear of that
	}
	command, _ := message.Body.(control.Command)
	switch command.Action.(type) {
	case control.KillWorker:
		w.dismissed.Store(true)
		w.Kill()
		return
	case control.ReleaseJob:
		w.dismissed.Store(true)
		w.overdue.Reset(leaveTimeout)
	}
	w.Send(message)
}

func (m *taskManager) find(id control.WorkerID) (_ *worker, started <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.workers[id], m.started
}

func (s *session) launch(job control.JobID, id control.WorkerID, launch protocol.Launch) {
	logger := s.Logger.With("job", launch.ID, "worker", id)
	pass := func(message protocol.Message) {
		message.Job, message.Worker = job, id
		s.link.WaitForRoom()
		s.link.Send(message)
	}
	process, err := jobprocess.New("the worker on " + s.self.ID)
	if err != nil {
		go pass(protocol.Message{Body: protocol.Failed{Err: control.Port(err)}})
		return
	}
	w := &worker{Process: process, overdue: time.AfterFunc(math.MaxInt64, process.Kill)}
	s.mu.Lock()
	s.workers[id] = w
	close(s.started)
	s.started = make(chan struct{})
	s.mu.Unlock()
	s.running.Go(func() {
		defer context.AfterFunc(s.ctx, w.Kill)()
		defer w.overdue.Stop()
		s.workersStarted.Add(1)
		logger.Info("starting a worker", "name", launch.Name)
		begin := protocol.Begin{Timeout: s.timeout, Plan: launch.Plan, Token: s.Token, Slots: s.Slots, Memory: s.Memory, SpillDir: s.dir.Scratch}
		cause := w.Run(jobprocess.Site{Find: s.fetch, Scratch: s.dir.Scratch}, launch.Program, begin, pass)
		s.mu.Lock()
		delete(s.workers, id)
		s.mu.Unlock()
		if w.dismissed.Load() || s.ctx.Err() != nil {
			logger.Info("a worker has ended")
			return
		}
		s.workersLost.Add(1)
		logger.Warn("a worker was lost", "cause", cause)
		if !control.IsLost(cause) {
			cause = fmt.Errorf("%w\n  on %s", cause, s.self.ID)
		}
		pass(protocol.Message{Body: protocol.Failed{Err: control.Port(cause)}})
	})
}

// fetch returns the path of an uploaded file, downloading it unless it is cached.
func (s *session) fetch(hash string) (string, error) {
	_, err, _ := s.fetches.Do(hash, func() (any, error) {
		if _, cached := s.cache.Find(hash); cached {
			return nil, nil
		}
		content, err := s.rest.Open(s.ctx, http.MethodGet, "/files/"+hash, nil, 0)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		s.Logger.Info("downloading a file", "hash", hash)
		s.cache.Sweep(nil)
		return nil, s.cache.Put(hash, content)
	})
	path, _ := s.cache.Find(hash)
	return path, err
}

func (m *taskManager) hand(conn *net.TCPConn) error {
	id, err := jobprocess.ReadKnock(conn, secure.Token(m.Token))
	if err != nil {
		return err
	}
	// The other worker may have had its tasks before this TaskManager has.
	for patience := time.After(jobprocess.PeerPatience); ; {
		w, started := m.find(id)
		if w != nil {
			return w.Hand(conn)
		}
		select {
		case <-started:
		case <-patience:
			return errors.New("its worker does not run here")
		}
	}
}
