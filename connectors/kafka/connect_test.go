//go:build services

package kafka_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/services"
)

const withSASL = "kafka://$KAFKA_SASL_BROKERS/TOPIC?ca=$KAFKA_PEM&user=sluice&sasl="

func (o topic) within(address string) string {
	return strings.Replace(os.ExpandEnv(address), "TOPIC", o.name, 1)
}

func passwordFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "password")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return "file:" + path
}

func TestTLSAndSASLWorkBothWays(t *testing.T) {
	for name, address := range map[string]string{
		"certificate":   "kafka://$KAFKA_TLS_BROKERS/TOPIC?ca=$KAFKA_PEM&cert=$KAFKA_PEM",
		"PLAIN":         withSASL + "plain&password=env:KAFKA_PASSWORD",
		"SCRAM-SHA-256": withSASL + "SCRAM-SHA-256&password=env:KAFKA_PASSWORD",
		"SCRAM-SHA-512": withSASL + "scram-sha-512&password=" + passwordFile(t, os.Getenv("KAFKA_PASSWORD")+"\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			both, want := newTopic(t, 2), numbered("", 10)
			_, err := run(t, func(env *dataflow.Env) { kafka.Write(values.Slice(env, want), both.within(address), asTexts) })
			check(t, err)
			same(t, readTexts(t, both.within(address)), want)
		})
	}
}

func TestWhatCannotBeReachedIsNamed(t *testing.T) {
	const secret = "not-the-password"
	in, wrong := newTopic(t, 1), passwordFile(t, secret)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { silent.Close() })
	for name, c := range map[string]struct{ address, said string }{
		"no topic":         {"kafka://$KAFKA_BROKERS/absent", "the topic absent does not exist"},
		"a silent server":  {"kafka://" + silent.Addr().String() + "/TOPIC?timeout=200ms", "the broker " + silent.Addr().String() + " cannot be reached"},
		"wrong for PLAIN":  {withSASL + "plain&password=" + wrong, "signing in to the broker"},
		"wrong for SCRAM":  {withSASL + "scram-sha-256&password=" + wrong, "signing in to the broker"},
		"no variable":      {withSASL + "plain&password=env:ABSENT", "the variable ABSENT"},
		"no TLS":           {"kafka://$KAFKA_TLS_BROKERS/TOPIC", "add tls=true"},
		"an unknown CA":    {"kafka://$KAFKA_TLS_BROKERS/TOPIC?tls=true", "unknown authority"},
		"no SASL":          {"kafka://$KAFKA_SASL_BROKERS/TOPIC?ca=$KAFKA_PEM&timeout=2s", "other tls or sasl settings"},
		"no file for a CA": {"kafka://$KAFKA_TLS_BROKERS/TOPIC?ca=absent.pem", "absent.pem"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, _, reading := tryRead(t, in.within(c.address), texts)
			_, writing := run(t, func(env *dataflow.Env) { kafka.Write(values.Slice(env, []string{"a"}), in.within(c.address), asTexts) })
			for _, err := range []error{reading, writing} {
				if says(t, err, c.said); strings.Contains(err.Error(), secret) {
					t.Errorf("%v has the password", err)
				}
			}
		})
	}
}

// It is not parallel, since it kills the brokers.
func TestLeaderChangesAndBrokerRestartsAreRiddenOut(t *testing.T) {
	in, out, lone := namedTopic(t, rand.Text(), 4, 2), namedTopic(t, rand.Text(), 4, 2), newTopic(t, 1)
	job := start(t, func(env *dataflow.Env) {
		copying(in.at("group="+in.name), out.at(""))(env)
		copying(lone.at(""), out.at(""))(env)
	}, dataflow.WithCheckpoints(t.TempDir(), 50*time.Millisecond), dataflow.WithMaxRate(2000))
	var want []string
	feed := func() {
		fresh := numbered(fmt.Sprint(len(want), "-"), 2000)
		for i, text := range fresh {
			if i%500 == 0 {
				in.put(int32(i/500), fresh[i+1:i+500]...)
				lone.put(0, text)
			}
		}
		want = append(want, fresh...)
	}
	for _, broker := range []int{1, 2} {
		feed()
		do(t, "move", lone.name, 0, broker)
	}
	for _, broker := range []string{"kafka/broker-2", "kafka/broker-1"} {
		feed()
		check(t, services.Kill(broker))
		check(t, services.Start(t.Context(), broker))
		do(t, "settle", in.name, 4)
		do(t, "settle", out.name, 4)
	}
	feed()
	awaitWritten(t, job, len(want))
	same(t, stop(t, job).Restarts, 0)
	same(t, out.committed(), sorted(want))
}
