//go:build services

package broker

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/services/javaclient"
)

func TestAFetcherDoesNotStayWithABrokerThatNoLongerLeads(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	java, err := javaclient.Start()
	check(err)
	defer java.Close()
	name := rand.Text()
	_, err = java.Do("create", name, 1, 2)
	check(err)
	defer func() { _, _ = java.Do("delete", name) }() // or it stays

	config := Config{Brokers: NewRoster(strings.Split(os.Getenv("KAFKA_BROKERS"), ",")...), Patience: time.Minute}
	f := Fetcher{Client: New(t.Context(), config), Partition: Partition{Topic: name}}
	defer f.Close()
	_, err = f.Fetch(0, 1)
	check(err)
	follower := 3 - f.topics[name].leaders[0]
	f.topics[name].leaders[0] = follower
	_, err = f.Fetch(0, 1)
	if check(err); f.topics[name].leaders[0] == follower {
		t.Error("it reads from a follower")
	}

	// One that is cut off reports no error, and never has a record.
	f.topics[name] = Topic{Name: name, ID: "stale", leaders: f.topics[name].leaders}
	f.TopicID, f.trustedAt = "stale", time.Now().Add(-2*doubtAfter)
	if _, err = f.Fetch(0, 1); !errors.Is(err, ErrReplaced) {
		t.Errorf("it has not asked about a quiet partition again: the error is %v", err)
	}
}
