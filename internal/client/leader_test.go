package client

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/secure"
)

func TestAStandbyWithAnotherTokenDoesNotEndTheWaitForALeader(t *testing.T) {
	odd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer odd.Close()
	var asked atomic.Int64
	next := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(api.Leadership{Leads: asked.Add(1) > 1})
	}))
	defer next.Close()
	both := odd.Listener.Addr().String() + "," + next.Listener.Addr().String()
	connect := func() *Client {
		c, err := New(both, "token")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		return c
	}
	c := connect()
	leader, err := c.Leader(t.Context())
	if err != nil {
		t.Fatalf("during an election it got %v", err)
	}
	next.Close()
	c.Doubt(leader)
	if _, err := c.Leader(t.Context()); !errors.Is(err, ErrUnreachable) || errors.Is(err, secure.ErrWrongToken) {
		t.Errorf("a client that has lost its leader got %v", err)
	}
	if _, err := connect().Leader(t.Context()); !errors.Is(err, secure.ErrWrongToken) {
		t.Errorf("a client whose token nobody has taken got %v", err)
	}
}

func TestADeposedLeaderIsFoundWhenItLeadsAgain(t *testing.T) {
	var leader atomic.Int64
	addresses := make([]string, 3)
	for i := range addresses {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(api.Leadership{Leads: leader.Load() == int64(i), JobManagers: addresses[i : i+1]})
		}))
		addresses[i] = server.Listener.Addr().String()
		server.Start()
		defer server.Close()
	}
	c, err := New(addresses[0], "token")
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	for step, next := range []int64{1, 2, 1} {
		if leader.Store(next); step < 2 {
			c.others(addresses[next : next+1])
		}
		found, err := c.Leader(t.Context())
		if err != nil || found.Address != addresses[next] {
			t.Fatalf("step %d found %v, %v", step, found, err)
		}
		c.Doubt(found)
	}
}
