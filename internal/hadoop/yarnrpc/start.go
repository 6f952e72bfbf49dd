package yarnrpc

import (
	"context"
	"fmt"
	"iter"
	"net"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop/ipc"
	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

func nodeAddress(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// keepNodeTokens takes NMTokenProtos, which come only with the first container on each node.
func (m *Master) keepNodeTokens(tokens iter.Seq[wire.Message]) {
	for entry := range tokens {
		node, token := entry.Required(1), ipc.DecodeToken(entry.Required(2))
		m.nodeTokens.Store(nodeAddress(node.Text(1), int(node.Int(2))), token)
	}
}

// Start has a granted container's NodeManager run it. Any goroutine may call it. It fails with
// ErrUnreachable after about ten seconds. A failure to fetch the files, or of the command, comes
// later as a Completed.
func (m *Master) Start(ctx context.Context, c Container, l Launch) error {
	if err := m.start(ctx, c, l); err != nil {
		return fmt.Errorf("starting %v on %s: %w", c.ID, c.Host, err)
	}
	return nil
}

func (m *Master) start(ctx context.Context, c Container, l Launch) error {
	launch, err := l.encode()
	if err != nil {
		return err
	}
	address := nodeAddress(c.Host, c.Port)
	kept, _ := m.nodeTokens.Load(address)
	token, ok := kept.(ipc.Token)
	if !ok {
		return fmt.Errorf("the ResourceManager has given no token for the NodeManager at %s", address)
	}
	node := newService("NodeManager", "ContainerManagementProtocolPB", []string{address}, ipc.Caller{Token: &token})
	defer node.close()
	reply, err := node.call(ctx, "startContainers", wire.Builder{}.Bytes(1, wire.Builder{}.Bytes(1, launch).Text(2, c.token)))
	if err != nil {
		return err
	}
	for failure := range reply.Children(3) {
		exception := failure.Required(2)
		// This message has no stack trace, and gives its reason after the first line.
		thrown := ipc.NewException(exception.Text(3), strings.Join(strings.Fields(exception.Text(1)), " "))
		// A container starts once, so these mean that an earlier request arrived and its reply did not.
		if said(thrown, "already is running") || said(thrown, "relaunch the same container") {
			return nil
		}
		return thrown
	}
	reply.Required(2)
	return reply.Err()
}
