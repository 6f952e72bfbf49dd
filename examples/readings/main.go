// Command readings summarises each sensor's readings, five minutes at a time.
package main

import (
	"flag"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type Reading struct {
	Sensor    string
	Timestamp time.Time
	Value     float64
}

func main() {
	in, out := flag.String("input", "-", "readings"), flag.String("output", "-", "summaries")
	dataflow.Main(func(env *dataflow.Env) error {
		readings := files.Read(env, *in, csv.Of[Reading]())
		timed := op.EventTime(readings, func(r Reading) time.Time { return r.Timestamp }, 5*time.Second)
		bySensor := op.KeyBy(timed, func(r Reading) string { return r.Sensor })
		stats := op.Window(bySensor, op.Tumbling(5*time.Minute), op.Summarize(func(r Reading) float64 { return r.Value }))
		files.Write(stats, *out, csv.Of[op.Windowed[string, op.Summary]]())
		return nil
	})
}
