package terasort

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

type verdict struct {
	Records, DuplicateKeys int64
	Checksum               string
}

// validate fails the job unless the files of output, taken by name, hold the
// records of input in order of key. It keeps one stretch for each split.
func validate(env *dataflow.Env, input, output string, ioFlags dataflow.Option) {
	whole := func(path, name string) *op.BroadcastSet[stretch] {
		blocks := endpoint.Read[stretch](env, path, stretches{}, ioFlags, dataflow.Name("Read "+name))
		return op.NewBroadcastSet(op.AggregateAll(blocks, inFileOrder, dataflow.Name("Sum up "+name)))
	}
	before, after := whole(input, "input"), whole(output, "output")
	// Empty files give no stretch, so a record of its own sets off the comparison.
	once := values.Slice(env, []bool{true}, dataflow.Parallelism(1))
	verdicts := op.MapWith(once, func(s *dataflow.Subtask) (func(bool) (verdict, error), error) {
		in, inErr := before.Records(s)
		out, outErr := after.Records(s)
		return func(bool) (verdict, error) { return judge(joined(in), joined(out)) }, cmp.Or(inErr, outErr)
	}, op.Uses(before, after), dataflow.Name("Validate"))
	files.Write(verdicts, "-", csv.Of[verdict]())
}

var inFileOrder = op.Aggregator[stretch, []stretch, stretch]{
	Add: func(all *[]stretch, next stretch) {
		if n := len(*all); n > 0 && (*all)[n-1].To == (place{next.From.File, next.From.Record - 1}) {
			(*all)[n-1].extend(next)
		} else {
			*all = append(*all, next)
		}
	},
	Merge:  func(all *[]stretch, other []stretch) { *all = append(*all, other...) },
	Result: joined,
}

func joined(pieces []stretch) (whole stretch) {
	for _, next := range slices.SortedFunc(slices.Values(pieces), func(a, b stretch) int {
		return cmp.Or(cmp.Compare(a.From.File, b.From.File), cmp.Compare(a.From.Record, b.From.Record))
	}) {
		whole.extend(next)
	}
	return whole
}

func judge(in, out stretch) (verdict, error) {
	switch {
	case out.Disorder.Record > 0:
		return verdict{}, fmt.Errorf("%s: record %d has a lower key than the record before it", out.Disorder.File, out.Disorder.Record)
	case out.Records != in.Records:
		return verdict{}, fmt.Errorf("the output has %d records, and the input has %d", out.Records, in.Records)
	case out.Checksum != in.Checksum:
		return verdict{}, fmt.Errorf("the records have changed: the output's checksum is %x, and the input's is %x", out.Checksum, in.Checksum)
	}
	return verdict{out.Records, out.Duplicates, fmt.Sprintf("%x", out.Checksum)}, nil
}
