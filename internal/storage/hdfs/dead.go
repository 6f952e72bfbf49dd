package hdfs

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// shunFor is about as long as a NameNode takes to notice a death by itself.
const shunFor = 10 * time.Minute

// deadNodes are the DataNodes that have lately not taken a connection.
type deadNodes struct {
	mu        sync.Mutex
	byAddress map[string]deadNode
}

type deadNode struct {
	info  message
	since time.Time
}

// lookAmong finds the dead in a pipeline that has failed.
func (d *deadNodes) lookAmong(ctx context.Context, pipeline []message, byName bool) {
	for _, node := range pipeline {
		id := node.child("id")
		host := id.value("ipAddr")
		if byName {
			host = id.value("hostName")
		}
		address := net.JoinHostPort(host.String(), fmt.Sprint(id.value("xferPort").Uint()))
		if conn, err := remote.Dial(ctx, "tcp", address); err == nil {
			_ = conn.Close()
		} else if ctx.Err() == nil {
			d.add(address, node)
		}
	}
}

func (d *deadNodes) add(address string, info message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byAddress == nil {
		d.byAddress = map[string]deadNode{}
	}
	d.byAddress[address] = deadNode{info, time.Now()}
}

func (d *deadNodes) list() (nodes []message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, node := range d.byAddress {
		if time.Since(node.since) < shunFor {
			nodes = append(nodes, node.info)
		}
	}
	return nodes
}

func (d *deadNodes) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.byAddress)
}
