package systems

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
)

var kafkaVersion = regexp.MustCompile(`Kafka version: (\S+)`)

// startKafka formats and starts a broker for each worker. The first is the controller too.
func (s *Stage) startKafka(ctx context.Context, r *Running) error {
	controller, err := freeAddress(cmp.Or(r.Hosts[0].Address, r.System.Address, "127.0.0.1"))
	brokers := make([]string, len(r.Hosts))
	for node := 0; node < len(brokers) && err == nil; node++ {
		brokers[node], err = s.startBroker(ctx, r, node, controller)
	}
	if err != nil {
		return err
	}
	r.Address = "kafka://" + strings.Join(brokers, ",")
	err = r.await(ctx, 10*pollEvery, func() bool {
		return r.administer(func(client *kafkago.Client) error {
			cluster, err := client.Metadata(ctx, &kafkago.MetadataRequest{})
			if err == nil && len(cluster.Brokers) < len(brokers) {
				return errors.New("some have not joined")
			}
			return err
		}) == nil
	})
	r.Version = versionIn(r.Logs[0], kafkaVersion)
	return err
}

func (s *Stage) startBroker(ctx context.Context, r *Running, node int, controller string) (address string, err error) {
	server, err := s.newJavaServer(ctx, r, r.Hosts[node], fmt.Sprint("broker-", node+1))
	if err != nil {
		return "", err
	} else if address, err = freeAddress(server.address); err != nil {
		return "", err
	}
	replicas := strconv.Itoa(min(3, r.Workers))
	settings := map[string]string{
		"node.id": strconv.Itoa(node + 1), "process.roles": "broker", "listeners": "PLAINTEXT://" + address, "log.dirs": server.home + "/data",
		"controller.quorum.voters": "1@" + controller, "controller.listener.names": "CONTROLLER", "group.initial.rebalance.delay.ms": "0",
		"offsets.topic.replication.factor": replicas, "transaction.state.log.replication.factor": replicas, "transaction.state.log.min.isr": "1",
		"log.segment.delete.delay.ms": "0",
	}
	if node == 0 {
		settings["process.roles"] += ",controller"
		settings["listeners"] += ",CONTROLLER://" + controller
	}
	maps.Copy(settings, r.Settings)
	var properties strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&properties, "%s=%s\n", key, strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(settings[key]))
	}
	path, err := server.write(ctx, "server.properties", properties.String())
	if err == nil {
		_, err = server.Output(ctx, server.command("kafka.tools.StorageTool", "format", "--cluster-id", "SluicePeelSluicePeelAA", "--config", path)...)
	}
	if err != nil {
		return "", err
	}
	// Kafka's own distribution logs through Log4j 2, which without a file shows only errors.
	return address, s.startDaemon(r, server.host, r.newLog(server.name), server.command("-Dlog4j2.level=INFO", "kafka.Kafka", path)...)
}

// administer lends a client that knows nothing from before.
func (r *Running) administer(use func(*kafkago.Client) error) error {
	transport := &kafkago.Transport{}
	defer transport.CloseIdleConnections()
	return use(&kafkago.Client{Addr: kafkago.TCP(strings.Split(strings.TrimPrefix(r.Address, "kafka://"), ",")...), Transport: transport})
}

// createTopic gives it the brokers' default partitions and replicas.
func (r *Running) createTopic(ctx context.Context, topic string) error {
	err := r.administer(func(client *kafkago.Client) error {
		created, err := client.CreateTopics(ctx, &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{Topic: topic, NumPartitions: -1, ReplicationFactor: -1}}})
		if err != nil {
			return err
		}
		return created.Errors[topic]
	})
	if err != nil {
		return err
	}
	return r.await(ctx, pollEvery, func() bool {
		return r.administer(func(client *kafkago.Client) error {
			known, err := client.Metadata(ctx, &kafkago.MetadataRequest{Topics: []string{topic}})
			if err != nil {
				return err
			}
			return known.Topics[0].Error
		}) == nil
	})
}

func (r *Running) deleteTopic(ctx context.Context, topic string) error {
	return r.administer(func(client *kafkago.Client) error {
		deleted, err := client.DeleteTopics(ctx, &kafkago.DeleteTopicsRequest{Topics: []string{topic}})
		if err != nil {
			return err
		}
		return deleted.Errors[topic]
	})
}

// produce writes each line of some files as a message, with what is before its first comma as the key.
func produce(ctx context.Context, from, topic string) error {
	_, err := dataflow.Run(ctx, func(env *dataflow.Env) error {
		kafka.Write(files.Read(env, from, lines.Text()), topic+"?guarantee=at-least-once", kafka.Encode(func(line string) (kafka.Message, error) {
			key, _, _ := strings.Cut(line, ",")
			return kafka.Message{Key: []byte(key), Value: []byte(line)}, nil
		}))
		return nil
	}, dataflow.WithParallelism(1))
	return err
}
