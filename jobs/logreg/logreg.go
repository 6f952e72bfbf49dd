// Package logreg fits a logistic regression by full-batch gradient descent.
package logreg

import (
	"errors"
	"flag"
	"fmt"
	"math"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
	"github.com/sluice-engine/sluice/vector"
)

type job struct {
	input, test, output string
	iterations          int
	rate, lambda        float64
	ioFlags             dataflow.Option
	csvFlags            csv.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags), csvFlags: csv.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `rows` to learn from, each of features and then a label of 0 or 1"+endpoint.Inputs)
	flags.StringVar(&j.test, "test", "", "the `rows` to judge the result on, in the same form (default: the input)")
	flags.StringVar(&j.output, "output", "", "the `folder` for the weights"+endpoint.Outputs)
	flags.IntVar(&j.iterations, "iterations", 100, "the steps of the descent")
	flags.Float64Var(&j.rate, "rate", 0.1, "the size of a step, as a multiple of the gradient")
	flags.Float64Var(&j.lambda, "lambda", 0, "the strength of the L2 penalty, which leaves out the intercept")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case j.input == "-" && j.test == "-":
		return dataflow.Usagef("--input and --test cannot both be standard input")
	case j.iterations < 0:
		return dataflow.Usagef("--iterations must not be negative")
	case !isFinite(j.rate) || j.rate <= 0:
		return dataflow.Usagef("--rate must be a number above 0")
	case !isFinite(j.lambda) || j.lambda < 0:
		return dataflow.Usagef("--lambda must be a number, 0 or above")
	}
	labelled := csv.Numbers(j.csvFlags, csv.OneWidth(), csv.CheckRows(checkLabel))
	training := op.FlatMap(endpoint.Read(env, j.input, labelled, j.ioFlags), cutToCache, dataflow.Name("Cut"))
	test := training
	if j.test != "" {
		test = endpoint.Read(env, j.test, labelled, j.ioFlags)
	}

	zero := values.Slice(env, []model{{}}, dataflow.Parallelism(1))
	last := op.Iterate(zero, j.iterations, func(current dataflow.DataSet[model]) dataflow.DataSet[model] {
		return revise(current, "Step", sumOver(training, current, "Gradient", (*slope).add), j.input, j.step)
	})
	fitted := revise(last, "Check", sumOver(training, last, "Loss", (*slope).add), j.input, j.check)
	judged := revise(fitted, "Report", sumOver(test, fitted, "Predict", (*outcomes).add), j.test, report)
	endpoint.Write(op.FlatMap(judged, model.rows), j.output, csv.Of[row](), j.ioFlags)
	return nil
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func checkLabel(row []float64) (column int, err error) {
	last := len(row) - 1
	switch label := row[last]; {
	case last == 0:
		err = errors.New("the row has one number, and needs features and then a label")
	case label != 0 && label != 1:
		err = fmt.Errorf("the label, which is a row's last number, must be 0 or 1, not %v", label)
	}
	return last, err
}

// cutToCache makes blocks of about 100 KB, since a round passes over each twice.
func cutToCache(block vector.Block, emit func(vector.Block)) {
	const cacheValues, cacheLineRows = 12 << 10, 8
	vector.Cut(block, max(cacheValues/block.Dim/cacheLineRows, 1)*cacheLineRows, emit)
}
