// Package broker makes requests of a Kafka cluster, and rides out leader changes
// and restarts. It uses kafka-go's protocol packages and not its client, which
// returns aborted records, has no transactions, and adds milliseconds to every start.
package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/segmentio/kafka-go/sasl"
)

const (
	firstPause = 5 * time.Millisecond
	maxPause   = 500 * time.Millisecond
	warnAfter  = 5 * time.Second
)

// Config is how a cluster is reached.
type Config struct {
	Brokers *Roster
	TLS     *tls.Config
	SASL    sasl.Mechanism
	// Patience is how long a request is tried again while it fails in a way that may pass.
	Patience time.Duration
	// Logger and Stall, if set, are told of a request that has been failing for some seconds.
	Logger *slog.Logger
	Stall  func(reason string) (over func())
}

// Client is for one goroutine at a time. Its requests end when its context does.
type Client struct {
	Config
	ctx   context.Context
	conns map[string]*conn
	// known is the address of each broker of the latest metadata, and topics its topics.
	known  map[int32]string
	topics map[string]Topic
	// unasked is the brokers whose turn has not come, so that one that is down or behind is not always the one.
	unasked []string
}

// New returns a Client that has not connected.
func New(ctx context.Context, config Config) *Client {
	return &Client{Config: config, ctx: ctx, conns: map[string]*conn{}, topics: map[string]Topic{}}
}

// Close drops all connections, and what is known of leaders. The Client can be used again.
func (c *Client) Close() {
	for _, open := range c.conns {
		open.close()
	}
	clear(c.conns)
	clear(c.topics)
}

// retry repeats what fails in a way that may pass, for as long as the Client's patience lasts.
func (c *Client) retry(try func() error) error {
	began, warned := time.Now(), false
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := try()
		if err == nil {
			return nil
		}
		if !errors.Is(err, ConcurrentTransactions) {
			c.Close()
		}
		switch {
		case c.ctx.Err() != nil:
			return c.ctx.Err()
		case !isPassing(err):
			return err
		case time.Since(began) >= c.Patience:
			return fmt.Errorf("after %v of trying, %w", c.Patience, err)
		case !warned && c.Logger != nil && time.Since(began) > warnAfter && c.Patience > 3*warnAfter:
			warned = true
			c.Logger.Warn(fmt.Sprintf("waiting up to %v for Kafka", c.Patience), "cause", err)
			if c.Stall != nil {
				defer c.Stall(err.Error())()
			}
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
		}
	}
}

// isPassing reports whether an error is of a kind that trying again later may cure.
func isPassing(err error) bool {
	_, broken := errors.AsType[outage](err)
	code, _ := errors.AsType[Code](err)
	return broken || meanings[code].passing
}

func (c *Client) at(address string) (_ *conn, err error) {
	if c.conns[address] == nil {
		opened, err := dial(c.ctx, address, &c.Config)
		if err != nil {
			c.Brokers.demote(address)
			return nil, err
		}
		c.conns[address] = opened
	}
	return c.conns[address], nil
}

// anyBroker returns an open connection, or tries the next of the brokers that it knows.
func (c *Client) anyBroker() (*conn, error) {
	for _, open := range c.conns {
		return open, nil
	}
	if len(c.unasked) == 0 {
		c.unasked = c.Brokers.bestFirst()
	}
	next := c.unasked[0]
	c.unasked = c.unasked[1:]
	return c.at(next)
}

func addressOf(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// The kinds of coordinator.
const (
	ofGroup = iota
	ofTransaction
)

// withCoordinator retries a request to the broker that coordinates a group or a transactional id.
func (c *Client) withCoordinator(kind int8, key string, ask func(*conn) error) error {
	return c.retry(func() error {
		asked, err := c.anyBroker()
		if err != nil {
			return err
		}
		found, err := call[*findcoordinator.Response](asked, &findcoordinator.Request{Key: key, KeyType: kind})
		if err != nil {
			return err
		} else if found.ErrorCode != 0 {
			return errorOf(found.ErrorCode)
		}
		if asked, err = c.at(addressOf(found.Host, found.Port)); err != nil {
			return err
		}
		return ask(asked)
	})
}
