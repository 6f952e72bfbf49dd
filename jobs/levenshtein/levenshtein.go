// Package levenshtein finds the words of a dictionary that are nearest each word
// of a batch or a stream, by edit distance.
package levenshtein

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

type row struct {
	Word, Nearest string
	Distance      int
}

type job struct {
	dictionary, input, output string
	top                       int
	watch                     bool
	flags                     *flag.FlagSet
	ioFlags                   dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{flags: flags, ioFlags: endpoint.Flags(flags)}
	flags.StringVar(&j.dictionary, "dictionary", "", "the `file` of words to choose from, one a line")
	flags.StringVar(&j.input, "input", "", "the `words` to look up, one a line"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` for the results"+endpoint.Outputs)
	flags.IntVar(&j.top, "top", 1, "how many of the nearest words to list for each")
	flags.BoolVar(&j.watch, "watch", false, "go on reading files as they appear in the --input folder")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.dictionary == "" || j.input == "":
		return dataflow.Usagef("--dictionary and --input are required")
	case j.dictionary == "-" && j.input == "-":
		return dataflow.Usagef("only one of --dictionary and --input can be standard input")
	case j.top < 1:
		return dataflow.Usagef("--top must be at least 1, not %d", j.top)
	case j.watch && j.input == "-":
		return dataflow.Usagef("--watch is for a folder: to answer standard input as it is typed, give the engine --mode streaming")
	case j.watch || kafka.IsAddress(j.input):
		lookUp(j, endpoint.Follow(env, j.input, wordLines, j.ioFlags))
	default:
		lookUp(j, endpoint.Read(env, j.input, wordLines, j.ioFlags))
	}
	return nil
}

func lookUp[E dataflow.Extent](j *job, input dataflow.Flow[E, string]) {
	shared := j.readDictionary(input.Env())
	// A word is much work, so even one split of them is shared out.
	words := op.Rebalance(input)
	rows := op.FlatMapWith(words, func(s *dataflow.Subtask) (func(string, func(row)) error, error) {
		known, index, err := shared.open(s)
		return func(word string, emit func(row)) error {
			for _, match := range index.Nearest(word, j.top) {
				emit(row{word, known[match.Index], match.Distance})
			}
			return s.Context().Err()
		}, err
	}, op.Uses(shared.set), dataflow.Name("Look up"))
	endpoint.Write(rows, j.output, csv.Of[row](), j.ioFlags)
}
