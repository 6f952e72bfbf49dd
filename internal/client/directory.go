package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/yarnapp"
)

// ErrEnded is the cause of an error from a cluster that will never have a JobManager again.
var ErrEnded = errors.New("the cluster has ended")

type ended struct{ error }

func (ended) Is(target error) bool { return target == ErrEnded }

// directory lists the JobManagers that may lead a cluster.
type directory func(context.Context) ([]secure.Endpoint, error)

// Connect returns a Client for a command: with the default address if it has none, and the
// user's token. A session on YARN has a token of its own, which is fetched unless one is given.
func Connect(address, tokenFile string) (_ *Client, err error) {
	if address = strings.TrimSpace(address); address == "" {
		address = secure.DefaultAddress
	}
	var token secure.Token
	if !strings.HasPrefix(address, yarnapp.Scheme) || secure.IsTokenGiven(tokenFile) {
		token, err = secure.FindToken(tokenFile)
	}
	c, wrong := New(address, token)
	if wrong != nil {
		return nil, wrong
	}
	return c, err
}

func directoryOf(address string, token secure.Token) (directory, error) {
	if strings.HasPrefix(address, yarnapp.Scheme) {
		return onYARN(address, token)
	}
	var all []secure.Endpoint
	for one := range strings.SplitSeq(address, ",") {
		to, err := secure.NewEndpoint(one, token)
		if err != nil {
			return nil, control.Misuse{Err: err}
		}
		all = append(all, to)
	}
	return func(context.Context) ([]secure.Endpoint, error) { return all, nil }, nil
}

func onYARN(address string, token secure.Token) (directory, error) {
	id, err := yarnapp.ParseID(address)
	if err != nil {
		return nil, control.Misuse{Err: err}
	}
	cluster, err := yarnapp.Open()
	var fetching sync.Mutex
	return func(ctx context.Context) ([]secure.Endpoint, error) {
		fetching.Lock()
		defer fetching.Unlock()
		report, err := cluster.Running(ctx, id)
		switch {
		case errors.Is(err, yarnapp.ErrNoMaster):
			err = vacancy{fmt.Errorf("%w at %s: %w", ErrUnreachable, address, err)}
		case errors.Is(err, yarnrpc.ErrUnreachable) || err != nil && ctx.Err() != nil:
			err = fmt.Errorf("%w at %s: %w", ErrUnreachable, address, err)
		case report.State.Ended() || errors.Is(err, yarnrpc.ErrNoApplication):
			err = ended{err}
		case err == nil && token == "":
			token, err = cluster.Token(ctx, report)
		}
		return []secure.Endpoint{{Address: net.JoinHostPort(report.Host, strconv.Itoa(report.Port)), Token: token}}, err
	}, err
}
