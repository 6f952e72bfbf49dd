// Package wordcount counts the words of a text.
package wordcount

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/text"
)

type row struct {
	Word  string
	Count int64
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	input := flags.String("input", "", "the `text`"+endpoint.Inputs)
	output := flags.String("output", "", "the `folder` for the counts"+endpoint.Outputs)
	ioFlags := endpoint.Flags(flags)

	return func(env *dataflow.Env) error {
		if *input == "" {
			return dataflow.Usagef("--input is required")
		}
		words := op.FlatMap(endpoint.Read(env, *input, lines.Text(), ioFlags), text.Words)
		counts := op.Count(op.KeyBy(words, func(word string) string { return word }))
		rows := op.Map(counts, func(p op.Pair[string, int64]) row { return row{p.Key, p.Value} })
		endpoint.Write(rows, *output, csv.Of[row](), ioFlags)
		return nil
	}
}
