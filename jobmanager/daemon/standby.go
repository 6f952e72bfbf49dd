package daemon

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/web"
	"github.com/sluice-engine/sluice/jobmanager/internal/archive"
	"github.com/sluice-engine/sluice/jobmanager/internal/election"
)

// standAgainAfter lets another JobManager try first.
const standAgainAfter = time.Second

// stand takes part in elections until ctx ends, and leads whenever it has won one.
func (d *daemon) stand(ctx context.Context, ready func() error) error {
	store, root, err := storage.For(ctx, d.SharedDir)
	if err == nil {
		err = archive.Check(ctx, d.SharedDir)
	}
	if err != nil {
		return fmt.Errorf("--shared-dir cannot be used: %w", err)
	}
	self := election.Candidate{Address: d.address, SharedDir: store.URI(root)}
	ballot, err := election.Open(d.Etcd, d.EtcdTLS, d.Cluster)
	if err != nil {
		return control.Misusef("--etcd: %v", err)
	}
	defer ballot.Close()
	if err := ready(); err != nil {
		return err
	}
	go ballot.Watch(ctx, func(all []election.Candidate) { d.candidates.Store(&all) })
	for said := ""; ctx.Err() == nil; {
		others, err := ballot.Candidates(ctx)
		if len(others) > 0 && others[0].SharedDir != self.SharedDir {
			return control.Misusef("the JobManager at %s has the --shared-dir %s, and this one %s: give the same, or another --cluster", others[0].Address, others[0].SharedDir, self.SharedDir)
		} else if err == nil {
			d.Logger.Info("standing by", "ahead", len(others))
			err, said = ballot.Lead(ctx, self, d.Lease, func(ctx context.Context) error { return d.lead(ctx, func() error { return nil }) }), ""
		}
		if ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			d.Logger.Warn("not leading", "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(standAgainAfter):
		}
	}
	return nil
}

// leadership is what this JobManager knows of who leads.
func (d *daemon) leadership() (l api.Leadership) {
	if all := d.candidates.Load(); all != nil {
		for _, candidate := range *all {
			l.JobManagers = append(l.JobManagers, candidate.Address)
		}
	}
	if s := d.leader(); s != nil {
		l.Leads, l.Term = true, s.term()
	}
	return l
}

func (d *daemon) getLeadership(http.ResponseWriter, *http.Request) (any, error) {
	return d.leadership(), nil
}

// standingBy answers a request that only the leader can.
func (d *daemon) standingBy(w http.ResponseWriter, _ *http.Request) (any, error) {
	w.Header().Set("Retry-After", "1")
	leader := "none leads yet"
	if all := d.leadership().JobManagers; len(all) > 0 && all[0] != d.address {
		leader = "the leader is at " + all[0]
	}
	return nil, web.Refuse(http.StatusServiceUnavailable, fmt.Errorf("this JobManager stands by, and %s", leader))
}
