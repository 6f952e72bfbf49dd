// Package mobility summarises how many people of each type are present in the
// areas of a city, from counts taken every quarter of an hour.
package mobility

import (
	"flag"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

// A reading's count may be an estimate, and so need not be whole.
type reading struct {
	Area     string    `csv:"area|area_id,required,nfc"`
	At       time.Time `csv:"timestamp|time"`
	UserType string    `csv:"user_type,required,nfc"`
	Count    float64   `csv:"count,finite,unsigned"`
}

type job struct {
	input, output, query, timezone string
	areas                          areaList
	ioFlags                        dataflow.Option
	csvFlags                       csv.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags), csvFlags: csv.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `readings`, as area,timestamp,user_type,count"+endpoint.Inputs)
	flags.StringVar(&j.output, "output", "", "the `folder` for the results"+endpoint.Outputs)
	flags.StringVar(&j.query, "query", "profile", "the `name` of the query: profile, for each area's usual day, or totals, for each quarter-hour")
	flags.Var(&j.areas, "areas", "read only these `areas`, separated by commas (default: all)")
	flags.StringVar(&j.timezone, "timezone", "UTC", "the `zone` of days, slots and times that have no offset, as in Europe/Rome")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	zone, err := time.LoadLocation(j.timezone)
	switch {
	case err != nil:
		return dataflow.Usagef("--timezone: %w", err)
	case j.input == "":
		return dataflow.Usagef("--input is required")
	case j.query != "profile" && j.query != "totals":
		return dataflow.Usagef("--query must be profile or totals, not %q", j.query)
	}
	readings := endpoint.Read(env, j.input, csv.Of[reading](csv.Zone(zone), j.csvFlags), j.ioFlags)
	if len(j.areas) > 0 {
		readings = j.areas.choose(readings)
	}
	if j.query == "profile" {
		write(j, profiles(readings, zone))
	} else {
		write(j, totals(readings, zone))
	}
	return nil
}

func write[T any](j *job, rows dataflow.DataSet[T]) {
	endpoint.Write(rows, j.output, csv.Of[T](j.csvFlags), j.ioFlags)
}

func inKeyOrder[K, V any](pairs dataflow.DataSet[op.Pair[K, V]]) dataflow.DataSet[op.Pair[K, V]] {
	return op.Sort(pairs, op.Ascending(func(p op.Pair[K, V]) K { return p.Key }))
}
