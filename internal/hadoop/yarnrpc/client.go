package yarnrpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/hadoop/ipc"
	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// Client submits and watches applications. It is safe for concurrent use. A call fails with
// ErrUnreachable after a minute's outage, or after ten seconds if none has been answered yet.
type Client struct{ rm *service }

// NewClient does not connect.
func NewClient(site hadoop.Site, user string) (*Client, error) {
	managers, err := site.ResourceManagers()
	if err != nil {
		return nil, err
	} else if user == "" {
		return nil, errors.New("YARN needs a user's name")
	}
	var addresses []string
	for _, rm := range managers {
		addresses = append(addresses, rm.Client)
	}
	return &Client{newService("ResourceManager", "ApplicationClientProtocolPB", addresses, ipc.Caller{User: user})}, nil
}

// Close makes later calls fail. Its error is nil.
func (c *Client) Close() error {
	c.rm.close()
	return nil
}

// NewApplication gives an id to submit under, and the size of the largest container.
func (c *Client) NewApplication(ctx context.Context) (ApplicationID, Resource, error) {
	reply, err := c.rm.call(ctx, "getNewApplication", nil)
	id, maximum := decodeApplicationID(reply.Required(1)), decodeResource(reply.Child(2))
	return id, maximum, cmp.Or(err, reply.Err())
}

// Submit returns once a queue has accepted the application, or with the reason why none has.
func (c *Client) Submit(ctx context.Context, s Submission) error {
	submission, err := s.encode()
	if err != nil {
		return err
	}
	for {
		if _, err := c.rm.call(ctx, "submitApplication", wire.Builder{}.Bytes(1, submission)); err != nil {
			return err
		}
		// A ResourceManager answers before it has saved the application, so a failover may lose it.
		if err := c.awaitAcceptance(ctx, s.ID); !errors.Is(err, ErrNoApplication) {
			return err
		} else if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (c *Client) awaitAcceptance(ctx context.Context, id ApplicationID) error {
	for {
		report, err := c.Report(ctx, id)
		switch {
		case err != nil:
			return err
		case report.State == Failed && report.Attempt == 0:
			return fmt.Errorf("YARN refused the application: %s", strings.TrimSpace(report.Diagnostics))
		case report.State != New && report.State != NewSaving && report.State != Submitted:
			return nil
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// callAbout makes a call that concerns one application.
func (c *Client) callAbout(ctx context.Context, id ApplicationID, method string, request []byte) (wire.Message, error) {
	reply, err := c.rm.call(ctx, method, request)
	if threw(err, "ApplicationNotFoundException") {
		err = marked{fmt.Errorf("%s knows no %v", c.rm.outage.Name, id), ErrNoApplication}
	}
	return reply, err
}

// Report describes an application, or fails with ErrNoApplication.
func (c *Client) Report(ctx context.Context, id ApplicationID) (Report, error) {
	reply, err := c.callAbout(ctx, id, "getApplicationReport", wire.Builder{}.Bytes(1, id.encode()))
	if err != nil {
		return Report{}, err
	}
	report := decodeReport(reply.Required(1))
	return report, reply.Err()
}

// Diagnostics is what YARN says of one of an application's attempts.
func (c *Client) Diagnostics(ctx context.Context, id ApplicationID, attempt int32) (string, error) {
	reply, err := c.callAbout(ctx, id, "getApplicationAttemptReport", wire.Builder{}.Bytes(1, wire.Builder{}.Bytes(1, id.encode()).Int(2, int64(attempt))))
	if err != nil {
		return "", err
	}
	diagnostics := reply.Required(1).Text(5)
	return diagnostics, reply.Err()
}

// Applications lists those of a type (any, if it is empty) in some states (any, if there are none), oldest first.
func (c *Client) Applications(ctx context.Context, kind string, states ...State) ([]Report, error) {
	var request wire.Builder
	if kind != "" {
		request = request.Text(1, kind)
	}
	for _, state := range states {
		number, ok := stateNumbers.number(state)
		if !ok {
			return nil, fmt.Errorf("%q is not a state of a YARN application", state)
		}
		request = request.Int(2, number)
	}
	reply, err := c.rm.call(ctx, "getApplications", request)
	var reports []Report
	for report := range reply.Children(1) {
		reports = append(reports, decodeReport(report))
	}
	slices.SortFunc(reports, func(a, b Report) int {
		return cmp.Or(cmp.Compare(a.ID.Cluster, b.ID.Cluster), cmp.Compare(a.ID.Number, b.ID.Number))
	})
	return reports, cmp.Or(err, reply.Err())
}

// Kill returns once the application has ended, in whatever way, or fails with ErrNoApplication.
func (c *Client) Kill(ctx context.Context, id ApplicationID, why string) error {
	for {
		reply, err := c.callAbout(ctx, id, "forceKillApplication", wire.Builder{}.Bytes(1, id.encode()).Text(2, why))
		if done := reply.Int(1) != 0; done || err != nil || reply.Err() != nil {
			return cmp.Or(err, reply.Err())
		} else if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// Node is a NodeManager.
type Node struct {
	Host, Rack string
	Port       int
	Capacity   Resource
}

// Nodes lists those that are running, by host and port.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	const running = 2
	reply, err := c.rm.call(ctx, "getClusterNodes", wire.Builder{}.Int(1, running))
	var nodes []Node
	for m := range reply.Children(1) {
		id := m.Required(1)
		nodes = append(nodes, Node{Host: id.Text(1), Port: int(id.Int(2)), Rack: m.Text(3), Capacity: decodeResource(m.Child(5))})
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port)) })
	return nodes, cmp.Or(err, reply.Err())
}

// Queues lists the full paths of the leaf queues, such as root.default, in order.
func (c *Client) Queues(ctx context.Context) ([]string, error) {
	reply, err := c.rm.call(ctx, "getQueueInfo", wire.Builder{}.Text(1, "root").Bool(2, false).Bool(3, true).Bool(4, true))
	if err != nil || reply.Bytes(1) == nil { // which is what a user gets who may not see the root
		return nil, cmp.Or(err, reply.Err())
	}
	paths := leafQueues(reply.Child(1), "")
	slices.Sort(paths)
	return paths, reply.Err()
}

func leafQueues(queue wire.Message, prefix string) (paths []string) {
	const longest = 4096 // which bounds the recursion
	// Some schedulers give the full path as the name, and some its last part.
	path := prefix + strings.TrimPrefix(queue.Text(1), prefix)
	if len(path) > longest {
		queue.Reject()
		return nil
	}
	for child := range queue.Children(6) {
		paths = append(paths, leafQueues(child, path+".")...)
	}
	if paths == nil {
		return []string{path}
	}
	return paths
}
