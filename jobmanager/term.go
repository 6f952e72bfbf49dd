package jobmanager

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/jobmanager/internal/archive"
)

// server is the JobManager during one term as leader.
type server struct {
	*daemon
	// closing is done once the term is over, which end brings about.
	closing context.Context
	end     context.CancelCauseFunc
	// archive is nil without a SharedDir.
	archive *archive.Archive
	// folder has the jobs' homes.
	folder     string
	handler    http.Handler
	dispatcher *dispatcher.Dispatcher
	// platforms has that of each binary that has been inspected, by hash.
	platforms sync.Map
	running   sync.WaitGroup
	// filing keeps a sweep of uploads from those of a job that is being accepted.
	filing sync.RWMutex

	mu      sync.Mutex
	members map[string]*member
	// jobs is oldest first, and launches has those that the scheduler knows.
	jobs       []*job
	launches   map[control.JobID]*launch
	lastLaunch control.JobID
	// profiles has those that are awaited from workers, by number.
	profiles    map[int]chan<- protocol.Profiled
	lastProfile int
}

// lead resumes the jobs that are on record, calls ready, and returns when the term is over, with the reason.
func (d *daemon) lead(ctx context.Context, ready func() error) error {
	s := &server{daemon: d, members: map[string]*member{}, launches: map[control.JobID]*launch{}, profiles: map[int]chan<- protocol.Profiled{}}
	s.closing, s.end = context.WithCancelCause(ctx)
	defer s.end(nil)
	unfinished, release, err := s.loadJobs()
	defer release()
	if err != nil {
		return err
	}
	s.dispatcher, s.handler = dispatcher.Start(), s.newHandler()
	for _, j := range unfinished {
		s.start(j, true)
	}
	d.Logger.Info("leading", "term", s.term(), "resumed", len(unfinished))
	d.leading.Store(s)
	if err := ready(); err != nil {
		s.end(err)
	} else if d.host != nil {
		d.host.Attach(hosted{s})
	}
	<-s.closing.Done()
	d.leading.Store(nil)
	s.running.Wait()
	s.dispatcher.Close()
	return context.Cause(s.closing)
}

func (s *server) term() int64 {
	if s.archive == nil {
		return 0
	}
	return s.archive.Term
}

// heed ends the term if an error says that it is over.
func (s *server) heed(err error) error {
	if errors.Is(err, archive.ErrDeposed) {
		s.end(err)
	}
	return err
}

// confirm fails if another JobManager has taken over.
func (s *server) confirm() error {
	if s.archive == nil {
		return nil
	}
	return s.heed(s.archive.Confirm(s.closing))
}
