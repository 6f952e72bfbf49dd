// Package tpchq3 is query 3 of TPC-H, "shipping priority": the orders of one
// market segment that had most left to ship on a date.
package tpchq3

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

type row struct {
	Order        int64   `csv:"l_orderkey"`
	Revenue      float64 `csv:"revenue"`
	Date         date    `csv:"o_orderdate"`
	ShipPriority int64   `csv:"o_shippriority"`
}

type job struct {
	input, output, segment string
	date                   date
	top                    int64
	ioFlags                dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{ioFlags: endpoint.Flags(flags)}
	flags.StringVar(&j.input, "input", "", "the `folder` with customer.tbl, orders.tbl and lineitem.tbl")
	flags.StringVar(&j.output, "output", "", "the `folder` for the orders"+endpoint.Outputs)
	flags.StringVar(&j.segment, "segment", "BUILDING", "the customers' market `segment`, as the table spells it")
	flags.TextVar(&j.date, "date", date(19950315), "the `date`, as YYYY-MM-DD")
	flags.Int64Var(&j.top, "top", 10, "how many orders to list")
	return j.build
}

func (j *job) build(env *dataflow.Env) error {
	switch {
	case j.input == "" || j.input == "-" || kafka.IsAddress(j.input):
		return dataflow.Usagef("--input is required: a folder with the three tables")
	case j.top < 1:
		return dataflow.Usagef("--top must be above 0")
	}
	customers := op.FlatMap(customerTable.read(env, j.input, j.ioFlags), func(c customer, emit func(int64)) {
		if c.Segment == j.segment {
			emit(c.Key)
		}
	})
	orders := op.Filter(orderTable.read(env, j.input, j.ioFlags), func(o order) bool { return o.Date < j.date })
	orders = op.SemiJoin(op.KeyBy(orders, func(o order) int64 { return o.Customer }), op.KeyBy(customers, func(key int64) int64 { return key }))
	unshipped := op.Filter(lineItemTable.read(env, j.input, j.ioFlags), func(l lineItem) bool { return l.ShipDate > j.date })

	// The orders are now a twentieth as many as the items.
	parts := op.Join(op.KeyBy(unshipped, func(l lineItem) int64 { return l.Order }), op.KeyBy(orders, func(o order) int64 { return o.Key }), func(l lineItem, o order) row {
		return row{o.Key, l.Price * (1 - l.Discount), o.Date, o.ShipPriority}
	}, op.BroadcastRight())
	totals := op.Reduce(op.KeyBy(parts, func(r row) int64 { return r.Order }), func(total, part row) row {
		total.Revenue += part.Revenue
		return total
	})
	rows := op.Map(totals, func(total op.Pair[int64, row]) row { return total.Value })
	mostFirst := op.Descending(func(r row) float64 { return r.Revenue }).
		Then(op.Ascending(func(r row) date { return r.Date })).
		Then(op.Ascending(func(r row) int64 { return r.Order }))
	endpoint.Write(op.TopN(rows, j.top, mostFirst), j.output, csv.Of[row](), j.ioFlags)
	return nil
}
