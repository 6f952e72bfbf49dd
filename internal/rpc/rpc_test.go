package rpc

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/secure"
)

const token secure.Token = "right"

// serving puts the Handler behind a check of the token, and returns its address.
func serving(t *testing.T, serve func(*protocol.Link)) string {
	handler := Handler(serve)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if IsCall(r) && token.Admits(r.Header.Get("Authorization")) {
			handler.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func dial(ctx context.Context, t *testing.T, address string, token secure.Token) *protocol.Link {
	conn, err := Dial(ctx, secure.Endpoint{Address: address, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func TestAMessageAboveGRPCsLimitTravelsBothWaysBeforeTheLinkCloses(t *testing.T) {
	conn := dial(t.Context(), t, serving(t, func(conn *protocol.Link) {
		message, _ := conn.Receive()
		conn.Send(message)
		conn.Flush()
	}), token)
	sent := protocol.Message{Job: 7, Body: protocol.Hello{Mark: strings.Repeat("x", 5<<20)}}
	conn.Send(sent)
	if got, err := conn.Receive(); got != sent {
		t.Fatalf("another message came back: %v", err)
	}
	if _, err := conn.Receive(); !errors.Is(err, link.ErrClosed) {
		t.Fatalf("after the server has returned: %v", err)
	}
}

func TestAWrongTokenIsRefusedAsSuch(t *testing.T) {
	conn := dial(t.Context(), t, serving(t, func(*protocol.Link) { t.Error("it is served") }), "wrong")
	if _, err := conn.Receive(); !errors.Is(err, secure.ErrWrongToken) {
		t.Fatalf("got %v", err)
	}
}

func TestBothEndsLearnThatTheCallersContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	conn := dial(ctx, t, serving(t, func(conn *protocol.Link) {
		_, _ = conn.Receive()
		cancel()
		_, err := conn.Receive()
		served <- err
	}), token)
	conn.Send(protocol.Message{})
	_, err := conn.Receive()
	if atServer := <-served; !errors.Is(err, link.ErrClosed) || !errors.Is(atServer, link.ErrClosed) {
		t.Fatalf("the caller gets %v, and the server %v", err, atServer)
	}
}
