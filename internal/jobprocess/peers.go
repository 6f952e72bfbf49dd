package jobprocess

import (
	"context"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/secure"
)

// A connection to a data port starts with a knock: KnockByte and a worker's id, signed. The
// TaskManager hands it to that worker, so the records never pass through the
// daemon. Off loopback TLS comes next, and then each worker proves the token to
// the other, since a knock can be overheard.
const (
	// KnockByte starts neither HTTP nor TLS.
	KnockByte = 0xF5
	knockSize = 8 + secure.SignatureSize
	// PeerPatience is how long a connection waits for its worker, which may still be downloading.
	PeerPatience = 2 * time.Minute
	knockTimeout = 5 * time.Second
)

func knock(token secure.Token, worker control.WorkerID) []byte {
	return append(binary.LittleEndian.AppendUint64([]byte{KnockByte}, uint64(worker)), token.Sign(fmt.Sprint("knock ", worker))...)
}

// ReadOpening returns the first byte of a new connection to a data port.
func ReadOpening(conn net.Conn) (byte, error) {
	var first [1]byte
	_ = conn.SetReadDeadline(time.Now().Add(knockTimeout)) // or else the read fails too
	_, err := io.ReadFull(conn, first[:])
	return first[0], err
}

// ReadKnock returns the worker that a connection is for, whose opening was KnockByte.
func ReadKnock(conn net.Conn, token secure.Token) (control.WorkerID, error) {
	heard := make([]byte, knockSize)
	if _, err := io.ReadFull(conn, heard); err != nil {
		return 0, err
	}
	worker := control.WorkerID(binary.LittleEndian.Uint64(heard))
	if !hmac.Equal(heard, knock(token, worker)[1:]) {
		return 0, secure.ErrWrongToken
	}
	return worker, nil
}

// Peers implements exchange.Peers for a worker.
type Peers struct {
	parent   *Parent
	token    secure.Token
	server   func() (*secure.Server, error)
	accepted chan *link.Conn
}

// Peers starts to take the connections that the TaskManager hands over.
func (p *Parent) Peers() *Peers {
	token := secure.Token(p.Token)
	peers := &Peers{p, token, sync.OnceValues(func() (*secure.Server, error) { return token.NewServer() }), make(chan *link.Conn)}
	go peers.receive()
	return peers
}

// Dial connects to another worker.
func (p *Peers) Dial(ctx context.Context, other control.Peer) (*link.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, PeerPatience)
	defer cancel()
	plain, err := (&net.Dialer{Timeout: p.parent.Timeout}).DialContext(ctx, "tcp", other.Address)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = plain.Close() })
	var conn net.Conn
	if _, err = plain.Write(knock(p.token, other.Worker)); err == nil {
		conn, err = p.token.Secure(ctx, plain, false)
	}
	if err == nil {
		err = errors.Join(p.prove(conn, "reader"), p.check(conn, "writer"))
	}
	if !stop() || err != nil {
		return nil, errors.Join(ctx.Err(), err, plain.Close())
	}
	return link.New(conn, p.parent.Timeout), nil
}

func (p *Peers) prove(conn net.Conn, role string) error {
	_, err := conn.Write(p.token.Sign(role))
	return err
}

func (p *Peers) check(conn net.Conn, role string) error {
	proof := make([]byte, secure.SignatureSize)
	if _, err := io.ReadFull(conn, proof); err != nil {
		return err
	} else if !hmac.Equal(proof, p.token.Sign(role)) {
		return secure.ErrWrongToken
	}
	return nil
}

// Accept returns the next connection from another worker.
func (p *Peers) Accept(ctx context.Context) (*link.Conn, error) {
	select {
	case conn := <-p.accepted:
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *Peers) receive() {
	rights := make([]byte, unix.CmsgSpace(4))
	for {
		_, n, _, _, err := p.parent.connections.ReadMsgUnix(make([]byte, 1), rights)
		if err != nil {
			return
		}
		// A connection that does not arrive whole is closed, which its dialler reports.
		messages, _ := unix.ParseSocketControlMessage(rights[:n])
		for i := range messages {
			descriptors, _ := unix.ParseUnixRights(&messages[i])
			for _, descriptor := range descriptors {
				if conn, err := adopt(descriptor); err == nil {
					go p.admit(conn)
				}
			}
		}
	}
}

func (p *Peers) admit(plain net.Conn) {
	server, err := p.server()
	conn := server.Secure(plain)
	if err = errors.Join(err, conn.SetDeadline(time.Now().Add(max(knockTimeout, p.parent.Timeout)))); err == nil {
		err = p.check(conn, "reader")
	}
	if err != nil || p.prove(conn, "writer") != nil || conn.SetDeadline(time.Time{}) != nil {
		_ = plain.Close()
		return
	}
	p.accepted <- link.New(conn, p.parent.Timeout)
}
