// Package nexmark is queries 0 to 8 of the Nexmark benchmark, over the persons,
// auctions and bids of an online auction house.
package nexmark

import (
	"cmp"
	"flag"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
)

// maxEvents keeps their times within years that can be written.
const maxEvents = 200_000_000_000

type job struct {
	query, input, output string
	events, rate         int64
	seed                 uint64
	clock
	discard bool
	ioFlags dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags)}
	flags.StringVar(&j.query, "query", "", "the `query`: q0 to q8")
	flags.Int64Var(&j.events, "events", -1, "generate so many events")
	flags.Int64Var(&j.rate, "rate", 0, "generate so many events a second, by the clock and in event time (default: at full speed, and 10000 in event time)")
	flags.Uint64Var(&j.seed, "seed", 1, "the same seed gives the same events")
	flags.StringVar(&j.input, "input", "", "read `events` as sluice gen writes them instead"+endpoint.Inputs)
	flags.DurationVar(&j.maxDelay, "max-delay", 4*time.Second, "how far out of order events may be in streaming mode")
	flags.DurationVar(&j.align, "align", 4*time.Second, "in streaming mode, pause a split that is further than this ahead of the others; 0 for never")
	flags.StringVar(&j.output, "output", "", "the `folder` for the query's rows"+endpoint.Outputs)
	flags.BoolVar(&j.discard, "discard", false, "only count the rows, as benchmarks do")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	// With the query in its id, the input refuses the checkpoints of another.
	j.query = strings.ToLower(j.query)
	id := dataflow.ID(j.query + "-events")
	switch {
	case j.query == "":
		return dataflow.Usagef("--query is required")
	case (j.events < 0) == (j.input == ""):
		return dataflow.Usagef("give either --events, which must not be negative, or --input")
	case j.events > maxEvents || j.rate < 0 || j.maxDelay < 0:
		return dataflow.Usagef("--events must be at most %d, and --rate and --max-delay must not be negative", maxEvents)
	case j.rate > 0 && j.input != "":
		return dataflow.Usagef("--rate is for --events: the engine's --max-rate slows any input")
	case j.discard && j.output != "":
		return dataflow.Usagef("give --discard or --output, not both")
	case kafka.IsAddress(j.input):
		return answer(j, endpoint.Follow(env, j.input, jsonl.Of[event](), id, j.ioFlags))
	case j.input != "":
		return answer(j, endpoint.Read(env, j.input, jsonl.Of[event](), id, j.ioFlags))
	}
	generated := source{newGenerator(j.seed, cmp.Or(j.rate, defaultRate)), j.events}
	return answer(j, dataflow.Read(env, generated, id, dataflow.Name("Generate"), dataflow.MaxRate(float64(j.rate))))
}

func answer[E dataflow.Extent](j *job, events dataflow.Flow[E, event]) error {
	switch j.query {
	case "q0":
		write(j, passThrough(events))
	case "q1":
		write(j, inEuros(events))
	case "q2":
		write(j, selection(events))
	case "q3":
		write(j, localItems(events))
	case "q4":
		write(j, categoryAverages(sales(events, j.clock)))
	case "q5":
		write(j, hotItems(events, j.clock))
	case "q6":
		write(j, sellerAverages(sales(events, j.clock)))
	case "q7":
		write(j, highestBids(events, j.clock))
	case "q8":
		write(j, newSellers(events, j.clock))
	default:
		return dataflow.Usagef("--query must be one of q0 to q8, not %q", j.query)
	}
	return nil
}

func write[E dataflow.Extent, Row any](j *job, rows dataflow.Flow[E, Row]) {
	if j.discard {
		values.Discard(rows)
	} else {
		endpoint.Write(rows, j.output, csv.Of[Row](), j.ioFlags)
	}
}
