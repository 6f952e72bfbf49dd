package kafka_test

import (
	"strings"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// Each value is changed, and keeps its key, headers and time.
func Example() {
	dataflow.Main(func(env *dataflow.Env) error {
		quiet := kafka.ReadStream(env, "kafka://127.0.0.1:9092/quiet?group=shouting", kafka.Records(lines.Text()))
		loud := op.Map(quiet, func(r kafka.Record[string]) kafka.Record[string] {
			r.Value = strings.ToUpper(r.Value)
			return r
		})
		kafka.Write(loud, "kafka://127.0.0.1:9092/loud", kafka.AsRecords(lines.Text()))
		return nil
	})
}
