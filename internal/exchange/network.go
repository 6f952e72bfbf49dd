package exchange

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
)

// blameAfter is how long a task waits before it fails for a broken connection.
// If the other worker has died, its TaskManager knows why and says so first.
const blameAfter = 500 * time.Millisecond

// Peers is how a worker meets the others of its job.
type Peers interface {
	Dial(context.Context, control.Peer) (*link.Conn, error)
	// Accept waits for another worker to dial this one, or for ctx to end.
	Accept(context.Context) (*link.Conn, error)
}

// Network carries a worker's channels to and from other workers. All that one
// reads from another goes over one connection, which the reader dials. Nothing is
// sent that has not been asked for, so a slow channel never holds up the rest.
type Network struct {
	self  control.WorkerID
	store *Store
	peers Peers

	ctx        context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	mu      sync.Mutex
	dialled map[control.WorkerID]*peer
	outlets map[address]*farOutlet
}

// NewNetwork serves a worker's results and channels. Peers is nil for a job's only worker.
func NewNetwork(self control.WorkerID, store *Store, peers Peers) *Network {
	n := &Network{self: self, store: store, peers: peers, dialled: map[control.WorkerID]*peer{}, outlets: map[address]*farOutlet{}}
	if n.ctx, n.stop = context.WithCancel(context.Background()); peers != nil {
		n.goroutines.Go(n.accept)
	}
	return n
}

// Close ends all connections, once the worker's tasks have ended.
func (n *Network) Close() {
	n.stop()
	n.goroutines.Wait()
}

func (n *Network) accept() {
	for {
		conn, err := n.peers.Accept(n.ctx)
		if err != nil {
			return
		}
		// The reader is the one to report a connection that breaks.
		n.goroutines.Go(func() { _ = n.listen(conn, func(f *frame) error { return n.serve(conn, f) }) })
	}
}

// listen passes on a connection's frames until it fails, and closes it.
func (n *Network) listen(conn *link.Conn, take func(*frame) error) error {
	defer context.AfterFunc(n.ctx, conn.Close)()
	defer conn.Close()
	for {
		f, err := receiveFrame(conn)
		if err == nil {
			err = take(f)
		}
		if err != nil {
			return err
		}
	}
}

func (n *Network) serve(conn *link.Conn, f *frame) error {
	defer f.recycle()
	switch asked := f.head; asked.kind {
	case giveCredit:
		n.outlet(asked.at).grant(conn, asked.number)
	case askIndex, askPiece:
		n.goroutines.Go(func() { n.store.answer(conn, asked) })
	default:
		return errMalformed
	}
	return nil
}

// peer is a worker that this one reads from.
type peer struct {
	control.Peer
	// failed is closed once err is set.
	failed chan struct{}
	err    error

	mu   sync.Mutex
	conn *link.Conn
	// unsent waits for the connection.
	unsent []head
	inlets map[address]*farInlet
	calls  map[int64]*call
	serial int64
}

// call is a question to a peer.
type call struct {
	peer     *peer
	at       address
	answered chan *frame
}

func (n *Network) peer(other control.Peer) *peer {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.dialled[other.Worker]
	if p == nil {
		p = &peer{Peer: other, failed: make(chan struct{}), inlets: map[address]*farInlet{}, calls: map[int64]*call{}}
		n.dialled[other.Worker] = p
		n.goroutines.Go(func() { n.keep(p) })
	}
	return p
}

func (n *Network) keep(p *peer) {
	conn, err := n.peers.Dial(n.ctx, p.Peer)
	if err == nil {
		p.mu.Lock()
		p.conn = conn
		for _, h := range p.unsent {
			h.send(conn, nil)
		}
		p.mu.Unlock()
		err = n.listen(conn, p.take)
	}
	select {
	case <-time.After(blameAfter):
	case <-n.ctx.Done():
	}
	p.err = p.lost(err)
	close(p.failed)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, inlet := range p.inlets {
		inlet.consumer.Wake()
	}
}

func (p *peer) lost(cause error) error {
	return &control.Lost{Worker: p.Worker, Cause: fmt.Sprintf("the job's worker at %s cannot be read from: %v", p.Address, cause)}
}

func (p *peer) send(h head) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn == nil {
		p.unsent = append(p.unsent, h)
	} else {
		h.send(p.conn, nil)
	}
}

func (p *peer) call(kind frameKind, at address) *call {
	c := &call{p, at, make(chan *frame, 1)}
	p.mu.Lock()
	p.serial++
	number := p.serial
	p.calls[number] = c
	p.mu.Unlock()
	p.send(head{kind, number, at})
	return c
}

func (p *peer) take(f *frame) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch f.kind {
	case answer, refusal:
		if c := p.calls[f.number]; c != nil {
			delete(p.calls, f.number)
			c.answered <- f
			return nil
		}
	case sendBatch, sendEvent:
		if inlet := p.inlets[f.at]; inlet != nil && inlet.put(f) {
			return nil
		}
	}
	return errMalformed
}

func (c *call) wait(ctx context.Context) (*frame, error) {
	select {
	case f := <-c.answered:
		if f.kind == refusal {
			return nil, c.peer.lost(fmt.Errorf("%s", f.body))
		}
		return f, nil
	case <-c.peer.failed:
		return nil, c.peer.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
