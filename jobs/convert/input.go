package convert

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
)

// soleKind is the format of an input that names one file or pipe, as far as can be
// told without looking. It is "" for a pattern, and for most folders.
func (j *job) soleKind() kind {
	if strings.ContainsAny(j.input, "*?[{") {
		return ""
	}
	return cmp.Or(j.from, kindOf(j.input))
}

func (j *job) readsStdin() bool { return j.input == "-" || j.input == "/dev/stdin" }

func (j *job) rowsOf(k kind) format.Input[row.Row] {
	switch k {
	case kindCSV:
		return csv.Rows(j.csvFlags)
	case kindJSONL:
		return jsonl.Rows()
	case kindParquet:
		return parquet.Rows()
	}
	return arrow.Rows()
}

// read reads each file of the input as its kind says.
func read[T any](env *dataflow.Env, j *job, as func(kind) format.Input[T], options ...dataflow.Option) dataflow.DataSet[T] {
	var in format.Input[T] = byKind[T]{j, as}
	if kafka.IsAddress(j.input) {
		in = as(j.from)
	} else if j.soleKind().isColumnar() {
		in = binary[T]{in}
	}
	return endpoint.Read(env, j.input, in, append(options, j.ioFlags)...)
}

type byKind[T any] struct {
	*job
	as func(kind) format.Input[T]
}

func (b byKind[T]) Check() error { return b.as(kindCSV).Check() }

func (b byKind[T]) formatOf(file format.File) (format.Input[T], error) {
	k := cmp.Or(b.from, kindOf(file.Name()), kindOf(b.input))
	if k == "" {
		return nil, dataflow.Permanent(fmt.Errorf("%s: its extension is not .csv, .jsonl, .parquet or .arrow: give --input-format, or a pattern that leaves it out", file.Name()))
	}
	return b.as(k), nil
}

func (b byKind[T]) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	f, err := b.formatOf(file)
	if err != nil {
		return nil, err
	}
	return f.Split(ctx, file, size)
}

func (b byKind[T]) Open(file format.File, part format.Part) (format.Reader[T], error) {
	f, err := b.formatOf(file)
	if err != nil {
		return nil, err
	}
	return f.Open(file, part)
}

// binary has --encoding refused.
type binary[T any] struct{ format.Input[T] }

func (binary[T]) Binary() {}
