package secure

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strconv"
	"testing"
)

const right, wrong Token = "the-token-of-this-cluster", "the-token-of-some-other-one"

// disguised is a connection on loopback that says it is between other addresses.
type disguised struct{ net.Conn }

func (disguised) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func (disguised) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 2)} }

// greeter serves a greeting to one client, and returns its address.
func greeter(t *testing.T, offLoopback bool) (*Server, string) {
	server, err := right.NewServer("jobmanager", "127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	port, address, err := right.Listen("127.0.0.1:0", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { port.Close() })
	go func() {
		if conn, err := server.Listener(port).Accept(); err == nil {
			if offLoopback {
				conn = server.Secure(disguised{conn})
			}
			_, _ = io.WriteString(conn, "hello")
			conn.Close()
		}
	}()
	return server, address
}

func dial(t *testing.T, address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func greets(conn net.Conn) bool {
	heard, _ := io.ReadAll(conn)
	return string(heard) == "hello"
}

func TestLoopbackIsPlain(t *testing.T) {
	_, address := greeter(t, false)
	conn, err := Endpoint{Address: address, Token: right}.Dial(t.Context())
	if _, plain := conn.(*net.TCPConn); !plain || !greets(conn) {
		t.Fatalf("got a %T: %v", conn, err)
	}
	conn.Close()
}

func TestOffLoopbackTakesTLSWithAServerThatHasTheToken(t *testing.T) {
	_, address := greeter(t, true)
	conn, err := right.Secure(t.Context(), disguised{dial(t, address)}, false, "h2")
	if secured, ok := conn.(*tls.Conn); !ok || secured.ConnectionState().NegotiatedProtocol != "h2" || !greets(conn) {
		t.Errorf("with the right token, a %T: %v", conn, err)
	}
	_, address = greeter(t, true)
	if _, err := wrong.Secure(t.Context(), disguised{dial(t, address)}, false); !errors.Is(err, ErrWrongToken) {
		t.Errorf("with a wrong token: %v", err)
	}
	_, address = greeter(t, true)
	plain := dial(t, address)
	if _, err := io.WriteString(plain, "GET / HTTP/1.1\r\n\r\n"); err != nil || greets(plain) {
		t.Errorf("a client with no TLS is served: %v", err)
	}
}

func TestHTTPSForcesTLSOnLoopback(t *testing.T) {
	for _, offLoopback := range []bool{true, false} {
		_, address := greeter(t, offLoopback)
		endpoint, _ := NewEndpoint("https://"+address, right)
		conn, err := endpoint.Dial(t.Context())
		if served := err == nil && greets(conn); served != offLoopback {
			t.Errorf("the server has TLS: %v, and serves: %v, %v", offLoopback, served, err)
		}
	}
}

func TestOtherClientsCanTrustTheCertificate(t *testing.T) {
	for name, want := range map[string]bool{"jobmanager": true, "127.0.0.1": true, "other": false} {
		server, address := greeter(t, true)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(server.Certificate())
		if greets(tls.Client(dial(t, address), &tls.Config{RootCAs: roots, ServerName: name})) != want {
			t.Errorf("it is trusted as %s: %v", name, !want)
		}
	}
}

func TestOneCertificateVerifiesEveryServerOfItsToken(t *testing.T) {
	for token, want := range map[Token]bool{right: true, wrong: false} {
		for _, hosts := range [][]string{{"elsewhere"}, {"jobmanager", "127.0.0.1"}} {
			other, err := token.NewServer(hosts...)
			if err != nil {
				t.Fatal(err)
			}
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(other.Certificate())
			_, address := greeter(t, true)
			if greets(tls.Client(dial(t, address), &tls.Config{RootCAs: roots, ServerName: "jobmanager"})) != want {
				t.Errorf("the certificate of %s at %s verifies it: %v", token, hosts, !want)
			}
		}
	}
}

func TestAHandshakeWithASilentServerEndsWithItsContext(t *testing.T) {
	near, far := net.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = far.Read(make([]byte, 1))
		cancel()
	}()
	if _, err := right.Secure(ctx, near, false); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestAnAdvertisedAddressGetsThePortIfItHasNone(t *testing.T) {
	for advertised, want := range map[string]string{"": "127.0.0.1:", "node": "node:", "::1": "[::1]:", "[::1]": "[::1]:", "node:80": "node:80"} {
		port, got, err := right.Listen("127.0.0.1:0", advertised)
		if err != nil {
			t.Fatal(err)
		}
		if want[len(want)-1] == ':' {
			want += strconv.Itoa(port.Addr().(*net.TCPAddr).Port)
		}
		if port.Close(); got != want {
			t.Errorf("%q is reached at %q, want %q", advertised, got, want)
		}
	}
}

func TestAnEndpointIsAHostAndAPort(t *testing.T) {
	for given, want := range map[string]string{
		"node:7470": "node:7470", "http://node:7470/": "node:7470", "https://[::1]:1": "[::1]:1",
		"": "", "node": "", "node:http": "", "node:70000": "", "node:7470/jobs": "", "user@node:7470": "", "ftp://node:7470": "",
	} {
		if got, err := NewEndpoint(given, right); got.Address != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, want %q: %v", given, got.Address, want, err)
		}
	}
}
