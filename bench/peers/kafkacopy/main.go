// Command kafkacopy is the benchmark's job that copies a topic's keys, values and times to another, exactly once.
package main

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
)

func main() {
	input, output := flag.String("input", "", "the topic's address"), flag.String("output", "", "the copy's address")
	same := func(m kafka.Message) (kafka.Message, error) { return m, nil }
	dataflow.Main(func(env *dataflow.Env) error {
		kafka.Write(kafka.Read(env, *input, kafka.Decode(same)), *output, kafka.Encode(same))
		return nil
	})
}
