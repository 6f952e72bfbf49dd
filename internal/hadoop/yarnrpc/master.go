package yarnrpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/hadoop/ipc"
	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// masterPatience is how long Hadoop's own masters wait for a ResourceManager.
const masterPatience = 15 * time.Minute

// Master is an application master's side of YARN. Register, Allocate and Finish are for one
// goroutine at a time. They fail with ErrUnreachable after an outage of 15 minutes, and with
// ErrAttemptOver once the ResourceManager has given up on this master.
type Master struct {
	rm         *service
	nodeTokens sync.Map // an ipc.Token by each NodeManager's address

	maximum    Resource
	responseID int64
	// unanswered is a heartbeat that the ResourceManager may or may not have taken.
	unanswered []byte
	// news has been received, and not yet returned.
	news Allocation
}

// NewMaster does not connect. The file is the one that HADOOP_TOKEN_FILE_LOCATION names in a master's container.
func NewMaster(site hadoop.Site, tokenFile string) (*Master, error) {
	managers, err := site.ResourceManagers()
	if err != nil {
		return nil, err
	}
	token, err := ipc.ReadToken(tokenFile, "YARN_AM_RM_TOKEN")
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, rm := range managers {
		addresses = append(addresses, rm.Scheduler)
	}
	rm := newService("ResourceManager", "ApplicationMasterProtocolPB", addresses, ipc.Caller{Token: &token})
	rm.answered = true // it has started this master, and the reply to Register is worth waiting for
	return &Master{rm: rm}, nil
}

// Close makes later calls to the ResourceManager fail. Its error is nil.
func (m *Master) Close() error {
	m.rm.close()
	return nil
}

func (m *Master) call(ctx context.Context, method string, request []byte) (wire.Message, error) {
	for began := time.Now(); ; {
		reply, err := m.rm.call(ctx, method, request)
		switch {
		case errors.Is(err, ErrUnreachable) && time.Since(began) < masterPatience:
			if err = pause(ctx, time.Second); err == nil {
				continue
			}
		case threw(err, "ApplicationMasterNotRegisteredException"):
			m.responseID, m.unanswered = 0, nil
			err = fmt.Errorf("%w: %w", ErrNotRegistered, err)
		case threw(err, "ApplicationAttemptNotFoundException", "InvalidToken", "SaslException"), said(err, "doesn't exist in cache"):
			err = fmt.Errorf("%w: %w", ErrAttemptOver, err)
		}
		return reply, err
	}
}

// Register tells clients where the master is. It returns the running containers of earlier
// attempts, and the size of the largest container.
//
// A ResourceManager says these things once. If it has the registration already, as after a
// lost reply, nothing is inherited and the maximum is the last one heard, or zero.
func (m *Master) Register(ctx context.Context, host string, port int, trackingURL string) (inherited []Container, maximum Resource, err error) {
	reply, err := m.call(ctx, "registerApplicationMaster", wire.Builder{}.Text(1, host).Int(2, int64(port)).Text(3, trackingURL))
	if said(err, "already registered") {
		return nil, m.maximum, nil
	} else if err != nil {
		return nil, Resource{}, err
	}
	m.responseID, m.unanswered, m.maximum = 0, nil, decodeResource(reply.Child(1))
	m.keepNodeTokens(reply.Children(6))
	for container := range reply.Children(4) {
		inherited = append(inherited, decodeContainer(container))
	}
	return inherited, m.maximum, reply.Err()
}

// Allocate sends a heartbeat. After ErrNotRegistered, which follows a restart of the
// ResourceManager, call Register, and send again all open asks and unconfirmed releases.
// If ctx ends first, the heartbeat may or may not count, but the next Allocate loses no grant.
func (m *Master) Allocate(ctx context.Context, h Heartbeat) (Allocation, error) {
	// Under a response id that it has answered, the ResourceManager would ignore the new heartbeat.
	if m.unanswered != nil {
		if err := m.deliver(ctx, m.unanswered); err != nil {
			return Allocation{}, err
		}
	}
	if err := m.deliver(ctx, h.encode(m.responseID)); err != nil {
		return Allocation{}, err
	}
	news := m.news
	m.news = Allocation{}
	return news, nil
}

func (m *Master) deliver(ctx context.Context, heartbeat []byte) error {
	reply, err := m.call(ctx, "allocate", heartbeat)
	m.unanswered = nil
	if err != nil {
		if _, refused := errors.AsType[*ipc.Exception](err); !refused {
			m.unanswered = heartbeat
		}
		return err
	}
	news, responseID, rolled := m.news, reply.Int(2), ipc.DecodeToken(reply.Child(12))
	news.add(reply)
	m.keepNodeTokens(reply.Children(9))
	if err := reply.Err(); err != nil {
		m.unanswered = heartbeat
		return err
	}
	m.news, m.responseID = news, responseID
	if rolled.Identifier != nil {
		m.rm.useToken(rolled)
	}
	return nil
}

// Finish ends the application, and returns once the ResourceManager has saved that. A master
// that exits without it has failed. It may fail with ErrNotRegistered, as Allocate does.
func (m *Master) Finish(ctx context.Context, status FinalStatus, diagnostics string) error {
	number, ok := statusNumbers.number(status)
	if !ok {
		return fmt.Errorf("%q is not a final status of a YARN application", status)
	}
	for heard := false; ; heard = true {
		reply, err := m.call(ctx, "finishApplicationMaster", wire.Builder{}.Text(1, diagnostics).Int(3, number))
		if heard && errors.Is(err, ErrAttemptOver) { // as was asked
			return nil
		} else if done := reply.Int(1) != 0; done || err != nil || reply.Err() != nil {
			return cmp.Or(err, reply.Err())
		} else if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}
