package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/metrics"
	"github.com/sluice-engine/sluice/internal/profile"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/web"
)

const (
	// Node is the name of an embedded run's one TaskManager.
	Node = "embedded"
	// keptLines is how much of the log is shown.
	keptLines = 1000
	// farewell is how long the answers under way at the job's end may take.
	farewell = time.Second
)

// Job is an embedded run, as its server sees it.
type Job struct {
	Describe func(tasks bool) api.Job
	// Cancel returns once the job has ended, and so does a Savepoint that stops it.
	Cancel    func()
	Savepoint func(ctx context.Context, how api.Stop, stop bool) (api.Savepoint, error)
	Slots     int
	Memory    int64
}

// Server has the part of a JobManager's API that makes sense for one job in one process.
type Server struct {
	token        secure.Token
	port         net.Listener
	address, url string
	web          *http.Server
	job          Job

	mu    sync.Mutex
	lines []api.LogLine
}

// Listen opens a server's port. An address with no host is on loopback.
func Listen(address string, token secure.Token) (*Server, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--ui must be HOST:PORT or :PORT, not %q", address)
	}
	advertised := ""
	if net.ParseIP(host).IsUnspecified() {
		advertised, _ = os.Hostname() // or Listen says what is missing
	}
	s := &Server{token: token}
	if s.port, s.address, s.url, _, err = token.ListenForHTTP(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), advertised); err != nil {
		return nil, fmt.Errorf("--ui: %w", err)
	}
	return s, nil
}

// Link signs a browser in.
func (s *Server) Link() string { return s.token.Link(s.url) }

// Recording returns a logger that writes to another, and to the page.
func (s *Server) Recording(logger *slog.Logger) *slog.Logger {
	return slog.New(slog.NewMultiHandler(logger.Handler(), api.NewLogger(func(line api.LogLine) {
		s.mu.Lock()
		defer s.mu.Unlock()
		line.From = Node
		s.lines = append(s.lines[max(0, len(s.lines)+1-keptLines):], line)
	}).Handler()))
}

// Serve shows a job until Close.
func (s *Server) Serve(job Job, logger *slog.Logger) {
	s.job = job
	s.web = web.NewServer(web.Guard{Token: s.token, Page: Page(), Ready: func() error { return nil }, API: web.Mux(s.routes())}, logger)
	go func() { _ = s.web.Serve(s.port) }() // the job does without it
}

// Close ends all connections.
func (s *Server) Close() {
	if s.web != nil {
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		_, _ = s.web.Shutdown(ctx), s.web.Close() // no one is left to tell
	}
	_ = s.port.Close() // it may be closed already
}

func (s *Server) routes() map[string]web.Route {
	answer := func(value func() any) web.Route {
		return func(http.ResponseWriter, *http.Request) (any, error) { return value(), nil }
	}
	return map[string]web.Route{
		"GET /leader":       answer(func() any { return api.Leadership{Leads: true} }),
		"GET /overview":     answer(s.overview),
		"GET /taskmanagers": answer(s.taskManagers),
		"GET /jobs":         answer(func() any { return api.Jobs{Jobs: []api.Summary{s.job.Describe(false).Summary}} }),
		"GET /metrics": web.Plain(metrics.Handler(func(scrape metrics.Scrape) {
			scrape.Job(new(s.job.Describe(false)))
		})),
		"POST /jobs": func(http.ResponseWriter, *http.Request) (any, error) {
			return nil, errors.New("this is one job's embedded run, and no cluster")
		},
		"GET /jobs/{job}": s.withJob(func(_ http.ResponseWriter, r *http.Request) (any, error) {
			tasks, err := web.Parameter(r, "tasks", true, strconv.ParseBool)
			return s.job.Describe(tasks), err
		}),
		"PATCH /jobs/{job}": s.withJob(answer(func() any {
			s.job.Cancel()
			return s.job.Describe(false)
		})),
		"GET /jobs/{job}/logs":        s.withJob(s.getLogs),
		"GET /jobs/{job}/profile":     s.withJob(func(w http.ResponseWriter, r *http.Request) (any, error) { return profile.Serve(w, r, profile.Take) }),
		"POST /jobs/{job}/savepoints": s.withJob(s.postSavepoint(false)),
		"POST /jobs/{job}/stop":       s.withJob(s.postSavepoint(true)),
	}
}

func (s *Server) withJob(serve web.Route) web.Route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		if job, asked := s.job.Describe(false), r.PathValue("job"); asked != job.ID && asked != job.Name {
			return nil, web.Refuse(http.StatusNotFound, fmt.Errorf("this process runs %q, and no job %q", job.Name, asked))
		}
		return serve(w, r)
	}
}

func (s *Server) overview() any {
	return api.Overview{
		TaskManagers: 1, SlotsTotal: s.job.Slots, SlotsAvailable: s.job.Slots - s.job.Describe(false).Slots, JobsRunning: 1,
		Address: s.address, Platform: blobs.Platform, Protocol: protocol.Version, PID: os.Getpid(), Embedded: true,
	}
}

func (s *Server) taskManagers() any {
	job := s.job.Describe(false)
	host, _ := os.Hostname() // it is only shown
	for i := range job.Workers {
		job.Workers[i].Job = job.ID
	}
	return api.TaskManagers{Workers: job.Workers, TaskManagers: []api.TaskManager{{
		ID: Node, Host: host, Platform: blobs.Platform, Slots: s.job.Slots, FreeSlots: s.job.Slots - job.Slots, Memory: s.job.Memory, PID: os.Getpid(),
	}}}
}

func (s *Server) getLogs(w http.ResponseWriter, r *http.Request) (any, error) {
	s.mu.Lock()
	lines := slices.Clone(s.lines)
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/x-ndjson")
	for _, line := range lines {
		if line.Matches(r.URL.Query().Get("operator"), r.URL.Query().Get("subtask")) {
			_ = json.NewEncoder(w).Encode(line) // the client has gone
		}
	}
	return nil, nil
}

func (s *Server) postSavepoint(stop bool) web.Route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		how, err := web.ReadStop(w, r, stop)
		if err != nil {
			return nil, err
		}
		return s.job.Savepoint(r.Context(), how, stop)
	}
}
