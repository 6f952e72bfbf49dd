package jobmanager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/secure"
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
		_, err = archive.Check(ctx, d.SharedDir, d.claimant())
	}
	if err != nil {
		return cmp.Or(d.refusalIn(err), fmt.Errorf("--shared-dir cannot be used: %w", err))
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
	for said, hasStood := "", false; ctx.Err() == nil; {
		others, err := ballot.Candidates(ctx)
		switch {
		case err != nil:
		case len(others) == 0:
			err = d.checkHolder(ctx)
		case others[0].SharedDir != self.SharedDir:
			return control.Misusef("the JobManager at %s has the --shared-dir %s, and this one %s: give the same, or another --cluster", others[0].Address, others[0].SharedDir, self.SharedDir)
		case !hasStood: // or a newcomer could turn out one that has led
			if err := d.checkToken(ctx, others); err != nil {
				return err
			}
		}
		if err == nil {
			d.Logger.Info("standing by", "ahead", len(others))
			err, said, hasStood = ballot.Lead(ctx, self, d.Lease, func(ctx context.Context) error { return d.lead(ctx, func() error { return nil }) }), "", true
		}
		if refusal := d.refusalIn(err); refusal != nil {
			return refusal
		} else if ctx.Err() == nil && err.Error() != said {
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

func (d *daemon) claimant() archive.Claimant {
	if d.Etcd == nil {
		return archive.Claimant{Address: d.address}
	}
	return archive.Claimant{Address: d.address, Cluster: d.Cluster, Former: d.RenamedFrom}
}

// refusalIn is nil unless an error says that the shared folder is another cluster's.
func (d *daemon) refusalIn(err error) error {
	if other, is := errors.AsType[archive.OtherClusterError](err); is {
		return control.Misusef("the --shared-dir %s belongs to the --cluster %q, and this JobManager's is %q: give the same, or another folder; to rename the cluster, add --renamed-from %[2]q",
			d.SharedDir, other.Cluster, d.Cluster)
	}
	return nil
}

// checkHolder fails while the shared folder has a leader that another etcd has elected, since the two would depose each other without end.
func (d *daemon) checkHolder(ctx context.Context) error {
	holder, err := archive.Check(ctx, d.SharedDir, d.claimant())
	if err != nil || holder == "" || holder == d.address {
		return err
	}
	if l, _ := client.Leadership(ctx, holder, secure.Token(d.Token)); l.Leads && l.JobManagers != nil { // one that has gone says nothing
		return fmt.Errorf("the JobManager at %s leads with this --shared-dir, and is not in this election: give the same --etcd, or stop it", holder)
	}
	return nil
}

// checkToken goes by the first candidate that answers, so that etcd holds nothing of the token.
func (d *daemon) checkToken(ctx context.Context, others []election.Candidate) error {
	for _, other := range others {
		if other.Address == d.address { // its own, from before a restart
			continue
		}
		if _, err := client.Leadership(ctx, other.Address, secure.Token(d.Token)); err == nil {
			break
		} else if errors.Is(err, secure.ErrWrongToken) {
			return control.Misusef("the JobManager at %s has another token than this one: give the same in %s or --token-file", other.Address, secure.TokenVariable)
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
