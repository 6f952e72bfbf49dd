package secure

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// minExposedToken is the shortest token for a port off loopback, where its public key can be seen and tried against guesses.
const minExposedToken = 20

// ErrWrongToken is the cause of any refusal of a token.
var ErrWrongToken = errors.New("the token is not the cluster's")

func (t Token) key() *ecdsa.PrivateKey {
	// About one in 2³² of the candidates is out of range.
	for try := 0; ; try++ {
		if key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), t.Sign("key "+strconv.Itoa(try))); err == nil {
			return key
		}
	}
}

// Server is the listening side of a cluster's connections.
type Server struct {
	config    *tls.Config
	authority []byte
}

// NewServer returns a Server whose certificate names some hosts, for clients that are not Sluice's.
func (t Token) NewServer(hosts ...string) (*Server, error) {
	key, from, until := t.key(), time.Now().AddDate(0, 0, -1), time.Now().AddDate(10, 0, 0)
	// Its name and key are the same in every process, so any one's copy verifies them all.
	issuer := &x509.Certificate{
		Subject: pkix.Name{CommonName: "sluice cluster"}, NotBefore: from, NotAfter: until, SubjectKeyId: []byte("sluice"),
		KeyUsage: x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true, MaxPathLenZero: true,
	}
	authority, err := x509.CreateCertificate(rand.Reader, issuer, issuer, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "sluice"}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer, &key.PublicKey, key)
	return &Server{&tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{"h2", "http/1.1"},
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
	}, authority}, err
}

// Certificate is the one to trust, as PEM. It verifies every Server of the same token.
func (s *Server) Certificate() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.authority})
}

// Secure puts TLS on an accepted connection, unless it came to a loopback address.
func (s *Server) Secure(conn net.Conn) net.Conn {
	if isLoopback(conn.LocalAddr()) {
		return conn
	}
	return tls.Server(conn, s.config)
}

// Listener secures what another accepts.
func (s *Server) Listener(plain net.Listener) net.Listener { return listener{plain, s} }

type listener struct {
	net.Listener
	server *Server
}

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.server.Secure(conn), nil
}

// Listen opens a port, and returns the address that others reach it at: advertised,
// with the port filled in if it has none, or else the port's own.
func (t Token) Listen(address, advertised string) (_ net.Listener, reachedAt string, err error) {
	opened, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", err
	}
	own := opened.Addr().(*net.TCPAddr)
	switch _, port, _ := net.SplitHostPort(advertised); {
	case !own.IP.IsLoopback() && len(t) < minExposedToken:
		err = fmt.Errorf("a token needs at least %d characters to guard a port off loopback", minExposedToken)
	case advertised == "" && own.IP.IsUnspecified():
		err = fmt.Errorf("%s is every address of this machine: say with --advertise which one others use", address)
	case advertised == "":
		return opened, own.String(), nil
	case port == "":
		return opened, net.JoinHostPort(strings.Trim(advertised, "[]"), strconv.Itoa(own.Port)), nil
	default:
		return opened, advertised, nil
	}
	return nil, "", errors.Join(err, opened.Close())
}

// ListenForHTTP is Listen for a port that Server secures. It also returns the port's URL, and the certificate to trust.
func (t Token) ListenForHTTP(address, advertised string) (_ net.Listener, reachedAt, url string, certificate []byte, err error) {
	port, reachedAt, err := t.Listen(address, advertised)
	if err != nil {
		return nil, "", "", nil, err
	}
	host, _, _ := net.SplitHostPort(reachedAt)
	guard, err := t.NewServer(host)
	if err != nil {
		return nil, "", "", nil, errors.Join(err, port.Close())
	}
	return guard.Listener(port), reachedAt, urlOf(reachedAt, !isLoopback(port.Addr())), guard.Certificate(), nil
}

func urlOf(address string, secured bool) string {
	if secured {
		return "https://" + address
	}
	return "http://" + address
}

// Secure puts TLS on a dialled connection if that is forced, or it is to an address
// off loopback. It trusts only a server that has the token.
func (t Token) Secure(ctx context.Context, conn net.Conn, forced bool, protocols ...string) (net.Conn, error) {
	if !forced && isLoopback(conn.RemoteAddr()) {
		return conn, nil
	}
	secured := tls.Client(conn, &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: protocols,
		InsecureSkipVerify: true, // the key is checked instead of a chain and a name
		VerifyConnection: func(state tls.ConnectionState) error {
			if !t.key().PublicKey.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongToken
			}
			return nil
		},
	})
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}
