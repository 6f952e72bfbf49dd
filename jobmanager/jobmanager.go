// Package jobmanager runs the JobManager of a cluster. One port has its REST
// API and its TaskManagers' links. It runs each job's coordinator as a child, and
// keeps all that it needs to resume its jobs in its own folder, or in one that it
// shares with those that can take its place.
package jobmanager

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/internal/dashboard"
	"github.com/sluice-engine/sluice/internal/hosting"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/web"
	"github.com/sluice-engine/sluice/jobmanager/internal/election"
)

// The defaults of a Config.
const (
	DefaultHeartbeatTimeout = 10 * time.Second
	DefaultMaxUpload        = 1 << 30
	DefaultLease            = 5 * time.Second
	DefaultCluster          = "default"
)

// AddressFile is the file in Dir that has the advertised address, once the JobManager listens.
const AddressFile = "address"

const (
	minHeartbeatTimeout = 100 * time.Millisecond
	minLease            = 2 * time.Second
)

// Config describes a JobManager. Token and Dir must be set.
type Config struct {
	Token string
	// Dir holds uploads, and each job's record, log and standard output.
	Dir string
	// SharedDir, if set, is the URI of a folder that holds those instead, for any JobManager that takes this one's place.
	SharedDir string
	// Etcd lists the endpoints through which the JobManagers of one Cluster elect their leader. It needs SharedDir.
	Etcd    []string
	EtcdTLS *tls.Config
	Cluster string
	// RenamedFrom is a name that the Cluster had before, and that SharedDir may still have.
	RenamedFrom string
	// Lease is how long a leader may be silent before another is elected, in whole seconds.
	Lease time.Duration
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

// daemon is the process. It leads for one term after another, or just for one.
type daemon struct {
	Config
	// host is nil unless a resource manager provides the TaskManagers.
	host         hosting.Host
	address, url string
	dir          *daemondir.Dir
	uploads      *blobs.Store
	// leading is nil while it stands by.
	leading    atomic.Pointer[server]
	candidates atomic.Pointer[[]election.Candidate]
}

// Run serves until ctx ends. Jobs that have not ended by then are resumed by the next
// Run with that folder, or by the next leader.
func Run(ctx context.Context, config Config) (err error) {
	d := &daemon{Config: config, host: hosting.From(ctx)}
	if err := d.complete(); err != nil {
		return control.Misuse{Err: err}
	}
	if d.dir, err = daemondir.Claim(d.Dir); err != nil {
		return err
	}
	defer d.dir.Close()
	if d.uploads, err = blobs.Open(filepath.Join(d.dir.Path, "files")); err != nil {
		return err
	}
	port, err := d.listen()
	if err != nil {
		return err
	}
	defer port.Close()
	front := web.NewServer(web.Guard{Token: secure.Token(d.Token), API: d.newHandler(), Ready: d.ready, Page: dashboard.Page()}, d.Logger)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	context.AfterFunc(ctx, func() { _ = front.Close() })
	broken := make(chan error, 1)
	serve := func() error {
		go func() {
			if err := front.Serve(port); !errors.Is(err, http.ErrServerClosed) {
				broken <- err
				stop(err)
			}
		}()
		d.Logger.Info("started", "address", d.address, "dir", d.dir.Path)
		return daemondir.WriteFile(filepath.Join(d.dir.Path, AddressFile), []byte(d.address+"\n"))
	}
	if d.Etcd != nil {
		err = d.stand(ctx, serve)
	} else {
		err = d.lead(ctx, serve)
	}
	if len(broken) > 0 {
		return <-broken
	} else if ctx.Err() != nil {
		d.Logger.Info("stopped")
		return nil
	}
	return err
}

func (c *Config) complete() error {
	c.HeartbeatTimeout, c.MaxUpload = cmp.Or(c.HeartbeatTimeout, DefaultHeartbeatTimeout), cmp.Or(c.MaxUpload, DefaultMaxUpload)
	c.Listen, c.Logger = cmp.Or(c.Listen, secure.DefaultAddress), cmp.Or(c.Logger, slog.Default())
	switch c.Cluster, c.Lease = cmp.Or(c.Cluster, DefaultCluster), cmp.Or(c.Lease, DefaultLease); {
	case c.Token == "" || c.Dir == "":
		return errors.New("a JobManager needs a token and a folder")
	case c.HeartbeatTimeout < minHeartbeatTimeout:
		return control.Misusef("--heartbeat-timeout must be at least %v", minHeartbeatTimeout)
	case c.Lease < minLease || c.Lease%time.Second != 0:
		return control.Misusef("--lease must be whole seconds, and at least %v", minLease)
	case c.Etcd != nil && c.SharedDir == "":
		return errors.New("--etcd needs --shared-dir, a folder that every JobManager reaches, for the jobs' records")
	case c.SharedDir != "":
		return storage.Check(c.SharedDir)
	}
	return nil
}

func (d *daemon) listen() (port net.Listener, err error) {
	var certificate []byte
	if port, d.address, d.url, certificate, err = secure.Token(d.Token).ListenForHTTP(d.Listen, d.Advertise); err != nil {
		return nil, err
	} else if err := os.WriteFile(filepath.Join(d.dir.Path, "certificate.pem"), certificate, 0o600); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	return port, nil
}
