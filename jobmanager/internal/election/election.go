// Package election has JobManagers choose a leader through etcd. It only decides who
// is to try: what keeps a deposed leader from doing harm is the term in package archive.
package election

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"
)

// askTimeout bounds a question to etcd.
const askTimeout = 5 * time.Second

// errLapsed ends a candidacy that etcd has not heard from in time.
var errLapsed = errors.New("its lease in etcd has lapsed")

// Candidate is a JobManager as the others know it.
type Candidate struct {
	Address   string `json:"address"`
	SharedDir string `json:"shared_dir"`
}

// Election is that of one cluster.
type Election struct {
	client *etcd.Client
	prefix string
}

// Open does not connect. Security is for https:// endpoints, and may be nil.
func Open(endpoints []string, security *tls.Config, cluster string) (*Election, error) {
	client, err := etcd.New(etcd.Config{
		Endpoints: endpoints, TLS: security, Logger: zap.NewNop(),
		// A member that is cut off must be given up well within a lease.
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 2 * time.Second, PermitWithoutStream: false,
	})
	return &Election{client, "/sluice/v1/" + url.PathEscape(cluster)}, err
}

// Close drops the connections.
func (e *Election) Close() { _ = e.client.Close() }

func (e *Election) explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %v", askTimeout)
	}
	return fmt.Errorf("etcd at %s: %w", strings.Join(e.client.Endpoints(), ","), err)
}

// Candidates lists those that stand, in the order in which they will lead.
func (e *Election) Candidates(ctx context.Context) (all []Candidate, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	found, err := e.client.Get(ctx, e.prefix+"/", etcd.WithPrefix(), etcd.WithSort(etcd.SortByCreateRevision, etcd.SortAscend))
	if err != nil {
		return nil, e.explain(err)
	}
	for _, entry := range found.Kvs {
		if c := (Candidate{}); json.Unmarshal(entry.Value, &c) == nil {
			all = append(all, c)
		}
	}
	return all, nil
}

// Watch passes on the candidates now and whenever they change, until ctx ends.
func (e *Election) Watch(ctx context.Context, take func([]Candidate)) {
	for ctx.Err() == nil {
		watching, cancel := context.WithCancel(etcd.WithRequireLeader(ctx))
		for range e.client.Watch(watching, e.prefix+"/", etcd.WithPrefix(), etcd.WithCreatedNotify()) {
			all, err := e.Candidates(ctx)
			if err != nil {
				break
			}
			take(all)
		}
		cancel()
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// Lead stands for election, calls lead once it has won, and then resigns. The context of
// lead ends if etcd has not been heard from for a lease.
func (e *Election) Lead(ctx context.Context, self Candidate, lease time.Duration, lead func(context.Context) error) error {
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	granted, err := e.client.Grant(asking, int64(lease/time.Second))
	if err != nil {
		return e.explain(err)
	}
	session, err := concurrency.NewSession(e.client, concurrency.WithLease(granted.ID), concurrency.WithTTL(int(granted.TTL)))
	if err != nil {
		return e.explain(err)
	}
	defer session.Close() // which revokes the lease, so that the next leads at once
	ctx, lapse := context.WithCancelCause(ctx)
	defer lapse(nil)
	go func() {
		<-session.Done()
		lapse(errLapsed)
	}()
	value, _ := json.Marshal(self) // it cannot fail
	ballot, won := concurrency.NewElection(session, e.prefix), make(chan error, 1)
	// A campaign that is cancelled withdraws with no time limit, which must hold nothing up.
	go func() { won <- ballot.Campaign(ctx, string(value)) }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err = <-won:
	}
	if err != nil {
		return e.explain(err)
	}
	// A campaign also ends when those ahead are gone and its own lease has lapsed.
	asking, cancel = context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if err := ballot.Proclaim(asking, string(value)); err != nil {
		return e.explain(err)
	}
	return lead(ctx)
}
