package broker

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/segmentio/kafka-go/sasl"
)

const (
	clientID    = "sluice"
	maxResponse = 256 << 20
	dialTimeout = 5 * time.Second
	// requestTimeout is how long a broker may be silent.
	requestTimeout = 30 * time.Second
	// tlsAlert starts what a TLS listener answers to a plain request.
	tlsAlert = 0x15
)

// conn is a connection to one broker. It has one request at a time.
type conn struct {
	net.Conn
	address  string
	versions map[int16]apiversions.ApiKeyResponse
	timeout  time.Duration
	release  func() bool
}

// outage is a failure of a connection, which may pass.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

func dial(ctx context.Context, address string, config *Config) (*conn, error) {
	c := &conn{address: address, timeout: min(dialTimeout, config.Patience)}
	plain, err := (&net.Dialer{Timeout: c.timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, c.broken(err)
	}
	if c.Conn, c.release = plain, context.AfterFunc(ctx, func() { _ = plain.Close() }); config.TLS != nil {
		settings := config.TLS.Clone()
		settings.ServerName, _, _ = net.SplitHostPort(address)
		c.Conn = tls.Client(plain, settings)
	}
	if err = c.learnVersions(); err == nil && config.SASL != nil {
		err = c.authenticate(ctx, config.SASL)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	c.timeout = min(requestTimeout, config.Patience)
	return c, nil
}

func (c *conn) close() {
	c.release()
	_ = c.Close() // all that was sent has been answered, or is sent again
}

func (c *conn) broken(cause error) error {
	failed, isNetwork := errors.AsType[*net.OpError](cause)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	switch {
	case untrusted || isNetwork && failed.Op == "remote error":
		return fmt.Errorf("TLS with the broker %s failed: %w", c.address, cause)
	case errors.Is(cause, io.EOF) || errors.Is(cause, syscall.ECONNRESET):
		cause = errors.New("it closed the connection, as it does when it stops or wants other tls or sasl settings")
	case isNetwork:
		cause = failed.Err
	}
	// Not %w: an io.EOF among the causes would pass for the end of the input.
	return outage{fmt.Errorf("the broker %s cannot be reached: %s", c.address, cause.Error())}
}

func (c *conn) learnVersions() error {
	answer, err := call[*apiversions.Response](c, &apiversions.Request{})
	if err != nil {
		return err
	}
	c.versions = map[int16]apiversions.ApiKeyResponse{}
	for _, offered := range answer.ApiKeys {
		c.versions[offered.ApiKey] = offered
	}
	return errorOf(answer.ErrorCode)
}

func (c *conn) authenticate(ctx context.Context, mechanism sasl.Mechanism) error {
	offer, err := call[*saslhandshake.Response](c, &saslhandshake.Request{Mechanism: mechanism.Name()})
	if err != nil {
		return err
	} else if offer.ErrorCode != 0 {
		return fmt.Errorf("the broker %s does not take %s, and offers %q", c.address, mechanism.Name(), offer.Mechanisms)
	}
	exchange, said, err := mechanism.Start(ctx)
	for done := false; !done && err == nil; {
		var answer *saslauthenticate.Response
		if answer, err = call[*saslauthenticate.Response](c, &saslauthenticate.Request{AuthBytes: said}); err != nil {
			return err
		} else if err = explained(answer.ErrorCode, answer.ErrorMessage); err == nil {
			done, said, err = exchange.Next(ctx, answer.AuthBytes)
		}
	}
	if err != nil {
		return fmt.Errorf("signing in to the broker %s failed: %w", c.address, err)
	}
	return nil
}

// call makes a request that kafka-go has, at the newest version that both sides know.
func call[Answer protocol.Message](c *conn, question protocol.Message) (answer Answer, err error) {
	key := question.ApiKey()
	version := key.SelectVersion(c.versions[int16(key)].MinVersion, c.versions[int16(key)].MaxVersion)
	var encoded bytes.Buffer
	if err := protocol.WriteRequest(&encoded, version, 0, clientID, question); err != nil {
		return answer, err
	} else if err := c.write(encoded.Bytes()); err != nil {
		return answer, err
	}
	frame, err := c.read()
	if err != nil {
		return answer, err
	}
	_, decoded, err := protocol.ReadResponse(bytes.NewReader(frame), key, version)
	if err != nil {
		return answer, fmt.Errorf("the broker %s: %w", c.address, errMalformed)
	}
	return decoded.(Answer), nil
}

func (c *conn) write(parts ...[]byte) error {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // or the write fails too
	if _, err := new(net.Buffers(parts)).WriteTo(c.Conn); err != nil {
		return c.broken(err)
	}
	return nil
}

// read returns an answer, with its length, in memory of its own.
func (c *conn) read() ([]byte, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // or the read fails too
	frame := make([]byte, 4)
	if _, err := io.ReadFull(c.Conn, frame); err != nil {
		return nil, c.broken(err)
	}
	size := binary.BigEndian.Uint32(frame)
	if frame[0] == tlsAlert {
		return nil, fmt.Errorf("the broker %s wants TLS: add tls=true to the address", c.address)
	} else if size > maxResponse {
		return nil, fmt.Errorf("%s does not answer as a Kafka broker does", c.address)
	}
	frame = append(make([]byte, 0, 4+size), frame...)[:4+size]
	if _, err := io.ReadFull(c.Conn, frame[4:]); err != nil {
		return nil, c.broken(err)
	}
	return frame, nil
}

func (c *conn) supports(a api) bool {
	offered, known := c.versions[a.key]
	return known && offered.MinVersion <= a.version && a.version <= offered.MaxVersion
}

// send sends a request, and then more of it that is not worth copying.
func (c *conn) send(r *request, more ...[]byte) error {
	if !c.supports(r.api) {
		return fmt.Errorf("the broker %s lacks version %d of request %d: Sluice needs Kafka 2.4 or later, and 3.0 to write exactly once", c.address, r.version, r.key)
	}
	parts, size := slices.Concat([][]byte{r.encoded}, more), -4
	for _, part := range parts {
		size += len(part)
	}
	binary.BigEndian.PutUint32(r.encoded, uint32(size))
	return c.write(parts...)
}

// receive passes the answer to what was sent to decode, whose error counts only if the answer is whole.
func (c *conn) receive(a api, decode func(*response) error) error {
	frame, err := c.read()
	if err != nil {
		return err
	}
	r := &response{flexible: a.flexible, rest: frame}
	r.take(8)
	if r.tags(); r.err == nil {
		err = decode(r)
	}
	if r.err != nil {
		return fmt.Errorf("the broker %s: %w", c.address, r.err)
	}
	return err
}

func (c *conn) ask(r *request, decode func(*response) error) error {
	if err := c.send(r); err != nil {
		return err
	}
	return c.receive(r.api, decode)
}
