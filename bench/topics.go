package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/services/javaclient"
)

const (
	copyJob         = checkout.WorkDir + "/kafkacopy"
	topicPartitions = 4
)

// topics is a workload's input in Kafka, which each run must copy exactly.
type topics struct {
	java *javaclient.Client
	// input is a topic, and digest the count and a checksum of its records.
	input, digest string
}

// loadTopics writes each line of a file as a value, with its first cell as the key.
func loadTopics(ctx context.Context, file string) (_ *topics, err error) {
	_, err = checkout.Output(ctx, "go", "build", "-o", copyJob, "./bench/kafkacopy")
	if err := errors.Join(err, services.Up(ctx, "kafka")); err != nil {
		return nil, err
	}
	k := &topics{}
	if k.java, err = javaclient.Start(); err != nil {
		return nil, err
	}
	if k.input, err = k.create(); err == nil {
		log.Print("filling a topic")
		_, err = dataflow.Run(ctx, func(env *dataflow.Env) error {
			kafka.Write(files.Read(env, file, lines.Text()), addressOf(k.input)+"?guarantee=at-least-once", kafka.Encode(func(line string) (kafka.Message, error) {
				key, _, _ := strings.Cut(line, ",")
				return kafka.Message{Key: []byte(key), Value: []byte(line)}, nil
			}))
			return nil
		})
	}
	if err == nil {
		k.digest, err = k.digestOf(k.input)
	}
	if err != nil {
		return nil, errors.Join(err, k.close())
	}
	return k, nil
}

func addressOf(topic string) string { return "kafka://" + os.Getenv("KAFKA_BROKERS") + "/" + topic }

// create makes a topic with one replica, whose files go soon after it does.
func (k *topics) create() (string, error) {
	name := rand.Text()
	_, err := k.java.Do("create", name, topicPartitions, 1, "file.delete.delay.ms=0")
	return name, err
}

func (k *topics) digestOf(topic string) (string, error) {
	digest, err := k.java.Do("digest", topic)
	return strings.Join(digest, ""), err
}

func (k *topics) close() error {
	_, err := k.java.Do("delete", k.input)
	return errors.Join(err, k.java.Close())
}

// run has a system copy the input, and Java's read-committed consumer check the copy.
func (k *topics) run(ctx context.Context, t trial, s system) (measurement, error) {
	output, err := k.create()
	if err != nil {
		return measurement{}, err
	}
	t.input = addressOf(k.input)
	measured, err := t.measure(ctx, s, addressOf(output))
	if err == nil {
		var digest string
		if digest, err = k.digestOf(output); err == nil && digest != k.digest {
			err = fmt.Errorf("THE COPY DIFFERS: its count and checksum are %s, and the input's %s", digest, k.digest)
		}
	}
	_, cleaning := k.java.Do("delete", output)
	return measured, errors.Join(err, cleaning)
}
