// Package daemon is a JobManager as a process of a cluster. One port has its REST
// API and its TaskManagers' links. It runs each job's coordinator as a child, and
// keeps all that it needs to resume its jobs in one folder.
//
// It is apart from package jobmanager so that no job's binary has gRPC in it.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/jobmanager"
)

// The defaults of a Config.
const (
	DefaultHeartbeatTimeout = 10 * time.Second
	DefaultMaxUpload        = 1 << 30
)

// AddressFile is the file in Dir that has the advertised address, once the JobManager listens.
const AddressFile = "address"

const minHeartbeatTimeout = 100 * time.Millisecond

// Config describes a JobManager. Token and Dir must be set.
type Config struct {
	Token string
	// Dir holds uploads, and each job's record, log and standard output.
	Dir string
	// Listen is by default 127.0.0.1:7470. Advertise is the address that others use, with or without a port.
	Listen, Advertise string
	// HeartbeatTimeout is how long any process of the cluster may be silent before it is taken for dead.
	HeartbeatTimeout time.Duration
	// MaxUpload is the most bytes in a binary or a shipped file.
	MaxUpload int64
	// Builtins are the jobs that this program runs when it is started as "run NAME".
	Builtins []string
	Logger   *slog.Logger
}

type server struct {
	Config
	// closing is done once the JobManager is to stop.
	closing context.Context
	address string
	dir     *daemondir.Dir
	uploads *blobs.Store
	manager *jobmanager.JobManager
	// platforms has that of each binary that has been inspected, by hash.
	platforms sync.Map
	running   sync.WaitGroup

	mu      sync.Mutex
	members map[string]*member
	// jobs is oldest first, and launches has those that the scheduler knows.
	jobs       []*job
	launches   map[control.JobID]*launch
	lastLaunch control.JobID
}

// Run serves until ctx ends. Jobs that have not ended by then are resumed by the next Run with that folder.
func Run(ctx context.Context, config Config) (err error) {
	config.HeartbeatTimeout, config.MaxUpload = cmp.Or(config.HeartbeatTimeout, DefaultHeartbeatTimeout), cmp.Or(config.MaxUpload, DefaultMaxUpload)
	config.Listen, config.Logger = cmp.Or(config.Listen, secure.DefaultAddress), cmp.Or(config.Logger, slog.Default())
	if config.Token == "" || config.Dir == "" {
		return control.Misusef("a JobManager needs a token and a folder")
	} else if config.HeartbeatTimeout < minHeartbeatTimeout {
		return control.Misusef("--heartbeat-timeout must be at least %v", minHeartbeatTimeout)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{Config: config, closing: ctx, members: map[string]*member{}, launches: map[control.JobID]*launch{}}
	if s.dir, err = daemondir.Claim(s.Dir); err != nil {
		return err
	}
	defer s.dir.Close()
	if s.uploads, err = blobs.Open(filepath.Join(s.dir.Path, "files")); err != nil {
		return err
	}
	unfinished, err := s.loadJobs()
	if err != nil {
		return err
	}
	port, err := s.listen()
	if err != nil {
		return err
	}
	s.manager = jobmanager.Start()
	for _, j := range unfinished {
		s.start(j, true)
	}
	web := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		Protocols: new(http.Protocols), ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	web.Protocols.SetHTTP1(true)
	web.Protocols.SetHTTP2(true)
	web.Protocols.SetUnencryptedHTTP2(true)
	context.AfterFunc(ctx, func() { _ = web.Close() })
	s.Logger.Info("started", "address", s.address, "dir", s.dir.Path, "resumed", len(unfinished))
	if err = web.Serve(port); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	stop()
	s.running.Wait()
	s.Logger.Info("stopped")
	return err
}

func (s *server) listen() (net.Listener, error) {
	token := secure.Token(s.Token)
	port, address, err := token.Listen(s.Listen, s.Advertise)
	if err != nil {
		return nil, err
	}
	s.address = address
	host, _, _ := net.SplitHostPort(address)
	guard, err := token.NewServer(host)
	if err == nil {
		err = os.WriteFile(filepath.Join(s.dir.Path, "certificate.pem"), guard.Certificate(), 0o600)
	}
	if err == nil {
		err = daemondir.WriteFile(filepath.Join(s.dir.Path, AddressFile), []byte(address+"\n"))
	}
	if err != nil {
		return nil, errors.Join(err, port.Close())
	}
	return guard.Listener(port), nil
}
