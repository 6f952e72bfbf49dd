// Package convert writes the rows of CSV, JSON Lines, Parquet and Arrow files in another of these formats.
package convert

import (
	"cmp"
	"flag"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
)

type job struct {
	input, output, codec string
	from, to             kind
	ioFlags              dataflow.Option
	csvFlags             csv.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{to: kindCSV, ioFlags: endpoint.Flags(flags), csvFlags: csv.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `rows`"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` for the converted rows"+endpoint.Outputs)
	flags.Func("format", "the `format` to write: csv, jsonl, parquet, arrow, or arrows for an Arrow stream (default csv)", j.to.set)
	flags.Func("input-format", "the `format` to read: csv, jsonl, parquet or arrow (default: by each file's extension)", j.from.set)
	flags.StringVar(&j.codec, "codec", "", "the `compression` within Parquet (zstd, snappy, gzip or none; default zstd) or Arrow (zstd, lz4 or none; default none)")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case j.from == "" && j.readsStdin():
		return dataflow.Usagef("standard input has no extension, so it needs --input-format")
	case kafka.IsAddress(j.input) && j.from != kindCSV && j.from != kindJSONL:
		return dataflow.Usagef("a topic needs --input-format csv or jsonl")
	case kafka.IsAddress(j.output) && j.to.isColumnar():
		return dataflow.Usagef("a topic takes --format csv or jsonl")
	case j.codec != "" && !j.to.isColumnar():
		return dataflow.Usagef("--codec is for Parquet and Arrow, not for %s", j.to)
	case j.to == kindJSONL:
		endpoint.Write(read(env, j, j.rowsOf), j.output, jsonl.Rows(), j.ioFlags)
	case j.to == kindCSV:
		j.writeCSV(env)
	default:
		out := j.columnarOutput()
		if err := out.Check(); err != nil {
			return dataflow.Usagef("--codec: %w", err)
		}
		endpoint.Write(j.batches(env), j.output, out, j.ioFlags)
	}
	return nil
}

func (j *job) columnarOutput() format.Output[arrow.Batch] {
	if j.to == kindParquet {
		return parquet.Of[arrow.Batch](parquet.Compress(cmp.Or(j.codec, "zstd")))
	}
	options := []arrow.Option{arrow.Compress(cmp.Or(j.codec, "none"))}
	if j.to == kindArrowStream {
		options = append(options, arrow.Stream())
	}
	return arrow.Batches(options...)
}
