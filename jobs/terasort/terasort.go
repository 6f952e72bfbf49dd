// Package terasort sorts records of 100 bytes by their first 10, as TeraSort does.
package terasort

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/dataflow"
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
	fileFlags     dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{fileFlags: files.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `records`, of 100 bytes each: a file, folder, glob, or - for standard input")
	flags.StringVar(&j.output, "output", "", "the `folder` for the sorted records (default: standard output)")
	flags.BoolVar(&j.validate, "validate", false, "sort nothing, and check that --output holds the records of --input in order")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case j.validate && j.output == "":
		return dataflow.Usagef("--validate needs --output, the records to check")
	case j.validate:
		validate(env, j.input, j.output, j.fileFlags)
		return nil
	}
	records := files.Read(env, j.input, binary.Of[record](), j.fileFlags)
	sorted := op.Sort(records, op.Ascending(func(r record) [keySize]byte { return r.Key }))
	files.Write(sorted, j.output, binary.Of[record](), j.fileFlags)
	return nil
}
