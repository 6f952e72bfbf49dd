package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/secure"
)

const (
	// electionPatience is how long a call waits for a cluster that is between two leaders.
	electionPatience = 10 * time.Second
	searchEvery      = 200 * time.Millisecond
	// rivalPatience is how long a JobManager has to answer once another has.
	rivalPatience = time.Second
	// watchEvery is how often those that stand by are asked whether they have taken over, since a leader that hangs cannot say.
	watchEvery = time.Second
)

var errReplaced = errors.New("another has taken its place")

// vacancy is the error of a cluster that is alive, and should soon have a leader.
type vacancy struct{ error }

func (v vacancy) Unwrap() error { return v.error }

// Leader is the JobManager that a cluster has.
type Leader struct {
	secure.Endpoint
	// Tenure is done once another is known to lead.
	Tenure context.Context
	end    context.CancelCauseFunc
	term   int64
	// doubted is set, under the Client's lock, when a call to it has failed.
	doubted bool
}

// Leader finds it, unless it is known.
func (c *Client) Leader(ctx context.Context) (*Leader, error) {
	c.mu.Lock()
	known := c.leader
	trusted := known != nil && !known.doubted
	c.mu.Unlock()
	if trusted {
		return known, nil
	}
	for began := time.Now(); ; {
		found, err := c.search(ctx, nil)
		if _, vacant := errors.AsType[vacancy](err); !vacant || time.Since(began) > electionPatience {
			return found, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(searchEvery):
		}
	}
}

// Doubt has the next call look for the leader again.
func (c *Client) Doubt(l *Leader) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.doubted = true
}

type answer struct {
	from secure.Endpoint
	api.Leadership
	err error
}

// search asks every JobManager that it knows or hears of, at once. Given a leader, it looks only for a later one.
func (c *Client) search(ctx context.Context, besides *Leader) (*Leader, error) {
	listed, err := c.directory(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.askTimeout, errSilent)
	defer cancel()
	answers, asked, pending := make(chan answer), map[string]bool{}, 0
	if besides != nil {
		asked[besides.Address] = true
	}
	ask := func(to secure.Endpoint) {
		if !asked[to.Address] {
			asked[to.Address], pending = true, pending+1
			go func() { answers <- c.askLeadership(ctx, to) }()
		}
	}
	askAll := func(addresses []string) {
		for _, address := range addresses {
			ask(secure.Endpoint{Address: address, Token: listed[0].Token})
		}
	}
	for _, to := range listed {
		ask(to)
	}
	askAll(c.others(nil))
	var found *Leader
	var vacant, refused, unreachable error
	for ; pending > 0; pending-- {
		switch a := <-answers; {
		case found != nil:
		case a.Leads && (besides == nil || a.Term > besides.term):
			found = c.adopt(a)
			cancel()
		case a.err == nil:
			vacant = vacancy{fmt.Errorf("%w at %s: the JobManager at %s stands by, and none that it knows of leads", ErrUnreachable, c.address, a.from.Address)}
			askAll(c.others(a.JobManagers))
			defer time.AfterFunc(rivalPatience, cancel).Stop()
		case errors.Is(a.err, ErrUnreachable):
			unreachable = cmp.Or(unreachable, a.err)
		default:
			refused = a.err
		}
	}
	if found != nil {
		return found, nil
	}
	return nil, c.explain(vacant, unreachable, refused)
}

// explain says why no leader was found. Once any JobManager has taken the token, one
// that refuses is the odd one out, and no reason to stop waiting for the others.
func (c *Client) explain(vacant, unreachable, refused error) error {
	c.mu.Lock()
	admitted := vacant != nil || c.leader != nil
	c.mu.Unlock()
	if absent := cmp.Or(vacant, unreachable); admitted && absent != nil && refused != nil {
		return fmt.Errorf("%w; and %s", absent, refused.Error())
	}
	return cmp.Or(refused, vacant, unreachable, errReplaced)
}

// Leadership asks the JobManager at one HOST:PORT, and no other, what it knows of who leads.
func Leadership(ctx context.Context, address string, token secure.Token) (api.Leadership, error) {
	c, err := New(address, token)
	if err != nil {
		return api.Leadership{}, err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, rivalPatience, errSilent)
	defer cancel()
	a := c.askLeadership(ctx, secure.Endpoint{Address: address, Token: token})
	return a.Leadership, a.err
}

func (c *Client) askLeadership(ctx context.Context, to secure.Endpoint) answer {
	a := answer{from: to}
	response, err := c.sendTo(ctx, to, http.MethodGet, "/leader", nil, 0)
	if a.err = err; err == nil {
		defer response.Body.Close()
		encoded, err := io.ReadAll(io.LimitReader(response.Body, maxProblem))
		if err != nil {
			a.err = fmt.Errorf("%w at %s: %w", ErrUnreachable, to.Address, err)
		} else if err := json.Unmarshal(encoded, &a.Leadership); err != nil {
			a.err = fmt.Errorf("%s does not answer as a JobManager does: %w", to.Address, err)
		}
	}
	return a
}

// others adds to the addresses that JobManagers have told of, and returns them all.
func (c *Client) others(heard []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, address := range heard {
		if !slices.Contains(c.heardOf, address) {
			c.heardOf = append(c.heardOf, address)
		}
	}
	return slices.Clone(c.heardOf)
}

// adopt makes a JobManager the leader, which ends all calls to the one before.
func (c *Client) adopt(a answer) *Leader {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.leader
	if old != nil && old.Address == a.from.Address && old.term == a.Term && old.Tenure.Err() == nil {
		old.doubted, c.heardOf = false, slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.heardOf, a.JobManagers))))
		return old
	}
	if c.heardOf = a.JobManagers; old != nil {
		// One that was deposed stands again, and may lead before the client has heard of that.
		if old.end(errReplaced); a.JobManagers != nil {
			c.heardOf = append(c.heardOf, old.Address)
		}
	}
	l := &Leader{Endpoint: a.from, term: a.Term}
	if l.Tenure, l.end = context.WithCancelCause(c.open); a.JobManagers != nil {
		go c.watchRivals(l)
	}
	c.leader = l
	return l
}

// watchRivals also keeps up with who stands by, so that one address is enough to follow a cluster.
func (c *Client) watchRivals(l *Leader) {
	for {
		select {
		case <-l.Tenure.Done():
			return
		case <-time.After(watchEvery):
		}
		ctx, cancel := context.WithTimeout(l.Tenure, rivalPatience)
		go func() { c.others(c.askLeadership(ctx, l.Endpoint).JobManagers) }()
		_, _ = c.search(ctx, l) // if it finds one, that ends the tenure
		time.AfterFunc(rivalPatience, cancel)
	}
}
