//go:build services

package kafka_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

// listen is as silent as a host that is down, unless its connections are accepted.
func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestADeadHostFirstInTheAddressKeepsNoOffsetsFromTheGroup(t *testing.T) {
	t.Parallel()
	in := newTopic(t, 1)
	in.put(0, "a")
	same(t, readTexts(t, strings.Replace(in.at("group="+in.name), "//", "//"+listen(t).Addr().String()+",", 1)), []string{"a"})
	same(t, do(t, "offsets", in.name), []string{"0:1"})
}

func TestASinkWithNoTransactionsFailsAtItsFirstContactOnce(t *testing.T) {
	t.Parallel()
	result, err := run(t, func(env *dataflow.Env) {
		kafka.Write(values.Slice(env, []string{"a"}), "kafka://"+listen(t).Addr().String()+"/out?guarantee=at-least-once&timeout=100ms", asTexts)
	}, dataflow.WithRestarts(3))
	says(t, err, "cannot be reached")
	same(t, result.Retries, 0)
}

func TestARestartDoesNotWaitForASinkThatWasNeverReached(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	in, wrong := newTopic(t, 1), "kafka://"+listen(t).Addr().String()+"/out?guarantee=at-least-once"
	_, err := run(t, copying(in.at(""), wrong), onRequest(t), dataflow.WithRestarts(1), dataflow.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	if says(t, err, "after 10s of trying"); strings.Contains(log.String(), "after 2m0s") {
		t.Error(log.String())
	}
}

// misleading is a broker that gives another address for every broker.
func misleading(t *testing.T, other string) (address string) {
	encode := func(address string) []byte {
		parsed := netip.MustParseAddrPort(address)
		return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
	}
	listener, brokers := listen(t), strings.Split(os.Getenv("KAFKA_BROKERS"), ",")
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", brokers[0])
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client) // until either closes
			server.Close()
		}()
		for size := make([]byte, 4); err == nil; {
			if _, err = io.ReadFull(server, size); err != nil {
				return
			}
			answer, _ := io.ReadAll(io.LimitReader(server, int64(binary.BigEndian.Uint32(size))))
			for _, broker := range brokers {
				answer = bytes.ReplaceAll(answer, encode(broker), encode(other))
			}
			_, err = client.Write(slices.Concat(size, answer))
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

func TestABrokerThatGivesAWrongAddressIsPartOfTheFirstContact(t *testing.T) {
	t.Parallel()
	out, wrong := newTopic(t, 1), listen(t).Addr().String()
	_, err := run(t, func(env *dataflow.Env) {
		kafka.Write(values.Slice(env, []string{"a"}), "kafka://"+misleading(t, wrong)+"/"+out.name, asTexts)
	})
	says(t, err, "after 10s of trying, the broker "+wrong+" cannot be reached")
}
