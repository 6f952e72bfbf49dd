//go:build services

package kafka

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
)

// Brokers answer for an id that they never had as for one that has expired.
func TestATransactionThatTheBrokersHaveForgottenIsNotSaidToBeAborted(t *testing.T) {
	t.Parallel()
	a, _ := parseAddress("kafka://"+os.Getenv("KAFKA_BROKERS")+"/out", (*address).sinkKeys)
	client, _ := a.connect(t.Context(), nil, time.Minute)
	defer client.Close()
	s, forgotten := sink[string]{address: a}, []transaction{{ID: "forgotten", Topic: "out", Records: 2}}
	if err := s.checkWhole(client, forgotten); err != nil {
		t.Fatal(err)
	}
	if err := s.commitAll(client, dataflow.Commit[transaction]{Prepared: forgotten}); err == nil || !strings.Contains(err.Error(), "output may be lost") {
		t.Errorf("the error is %v", err)
	}
}
