// Package terasort sorts records of 100 bytes by their first 10, as TeraSort does.
package terasort

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

const keySize, recordSize = 10, 100

type record struct {
	Key  [keySize]byte
	Rest [recordSize - keySize]byte
}

type job struct {
	input, output string
	validate      bool
	ioFlags       dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `records`, of 100 bytes each"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` for the sorted records"+endpoint.Outputs)
	flags.BoolVar(&j.validate, "validate", false, "sort nothing, and check that --output holds the records of --input in order")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case j.validate && j.output == "":
		return dataflow.Usagef("--validate needs --output, the records to check")
	case j.validate && (kafka.IsAddress(j.input) || kafka.IsAddress(j.output)):
		return dataflow.Usagef("--validate checks files, not topics")
	case j.validate:
		validate(env, j.input, j.output, j.ioFlags)
		return nil
	}
	records := endpoint.Read(env, j.input, binary.Of[record](), j.ioFlags)
	sorted := op.Sort(records, op.Ascending(func(r record) [keySize]byte { return r.Key }))
	endpoint.Write(sorted, j.output, binary.Of[record](), j.ioFlags)
	return nil
}
