package ipc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

func wantSaid(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func success(id int32, body []byte) []byte {
	return appendFrame(nil, wire.Builder{}.Int(1, int64(uint32(id))).Int(2, 0), body)
}

func failure(class, message string) []byte {
	return appendFrame(nil, wire.Builder{}.Int(1, 1<<32-1).Int(2, 2).Text(4, class).Text(5, message))
}

const rfcChallenge = `realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`

func TestDigestOfRFC2831(t *testing.T) {
	response, proof, err := digest{"chris", "secret", "imap/elwood.innosoft.com", "OA6MHXh6VqTrRk"}.answer(rfcChallenge)
	const want = `charset=utf-8,username="chris",realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",nc=00000001,cnonce="OA6MHXh6VqTrRk",` +
		`digest-uri="imap/elwood.innosoft.com",response=d388dad90d4bbd760a152321f2143af7,qop=auth`
	if response != want || proof != "ea40f60335c427b5527b84dbabcdfffd" || err != nil {
		t.Errorf("got %s, %s, %v", response, proof, err)
	}
}

func FuzzDirectives(f *testing.F) {
	f.Add(rfcChallenge)
	f.Add(`a="\`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _, _ = digest{}.answer(text)
		if got := directives("a=1, Name = " + quote(text))["name"]; got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}

func TestReplies(t *testing.T) {
	good := success(7, []byte("body"))
	if body, err := readReply(bytes.NewReader(good), 7); string(body) != "body" || err != nil {
		t.Errorf("got %q, %v", body, err)
	}
	for length := range good {
		if _, err := readReply(bytes.NewReader(good[:length]), 7); !errors.Is(err, errClosed) {
			t.Errorf("%d bytes give %v", length, err)
		}
	}
	for _, c := range [][2]string{
		{"HTTP/1.1 400", `the reply begins with "HTTP", and is not Hadoop RPC or is over 128 MiB long`},
		{"\x00\x00\x00\x00", "a message is malformed"},
		{"\x00\x00\x00\x02\x05\x08", "a message is malformed"},
		{string(appendFrame(nil, wire.Builder{}.Int(1, 7).Int(2, 0))), "a message is malformed"},
		{string(success(8, nil)), "the reply is to call 8 instead of 7"},
		{string(failure("a.B$Bad", "why\r\n\tat a.B.c(B.java:1)")), "Bad: why"},
		{string(failure("a.Bad", "a.Bad\n\tat a.B.c(B.java:1)")), "Bad"},
	} {
		if _, err := readReply(strings.NewReader(c[0]), 7); err == nil || err.Error() != c[1] {
			t.Errorf("%q gives %v, want %s", c[0], err, c[1])
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(success(0, []byte("body")))
	f.Add(failure("a.Bad", "why\n\tat"))
	f.Add([]byte("\x07\xff\xff\xff"))
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = readReply(bytes.NewReader(data), 0) })
}

// callScripted calls a server that sends some frames, whatever it is told, and then nothing.
func callScripted(ctx context.Context, t *testing.T, caller Caller, frames ...[]byte) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if socket, err := listener.Accept(); err == nil {
			defer socket.Close()
			_, _ = socket.Write(bytes.Join(frames, nil))
			_, _ = io.Copy(io.Discard, socket)
		}
	}()
	conn, err := Dial(ctx, listener.Addr().String(), "Protocol", caller)
	if err == nil {
		defer conn.Close()
		_, err = conn.Call(ctx, "method", nil)
	}
	return err
}

func TestAuthenticationThatCannotWork(t *testing.T) {
	offer := func(method, mechanism, challenge string) []byte {
		return success(saslCall, wire.Builder{}.Int(2, saslNegotiate).Bytes(4, wire.Builder{}.Text(1, method).Text(2, mechanism).Text(5, challenge)))
	}
	holder, sound := Caller{Token: &Token{}}, offer("TOKEN", "DIGEST-MD5", rfcChallenge)
	for _, c := range []struct {
		caller Caller
		frames [][]byte
		want   string
	}{
		{Caller{User: "u"}, [][]byte{failure("a.AccessControlException", "SIMPLE authentication is not enabled.  Available:[TOKEN, KERBEROS]")}, "insists on Kerberos"},
		{holder, [][]byte{offer("KERBEROS", "GSSAPI", "")}, "insists on Kerberos"},
		{holder, [][]byte{offer("SIMPLE", "", "")}, "takes no token"},
		{holder, [][]byte{offer("TOKEN", "DIGEST-MD5", `nonce="n",qop="auth-conf"`)}, "hadoop.rpc.protection"},
		{holder, [][]byte{sound, success(saslCall, wire.Builder{}.Int(2, saslSuccess).Text(3, "rspauth=00"))}, "did not prove"},
		{holder, [][]byte{sound, success(saslCall, wire.Builder{}.Int(2, saslSuccess))}, "did not prove"},
	} {
		err := callScripted(t.Context(), t, c.caller, c.frames...)
		if wantSaid(t, err, c.want); !errors.Is(err, ErrAuthentication) {
			t.Errorf("%v is not ErrAuthentication", err)
		}
	}
}

func TestContextEndsTheWaitForASilentServer(t *testing.T) {
	for _, caller := range []Caller{{User: "u"}, {Token: &Token{}}} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if err := callScripted(ctx, t, caller); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}
