package tpchq3

import (
	"strings"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
)

type customer struct {
	Key     int64  `csv:"c_custkey"`
	Segment string `csv:"c_mktsegment"`
}

type order struct {
	Key          int64 `csv:"o_orderkey"`
	Customer     int64 `csv:"o_custkey"`
	Date         date  `csv:"o_orderdate"`
	ShipPriority int64 `csv:"o_shippriority"`
}

type lineItem struct {
	Order    int64   `csv:"l_orderkey"`
	Price    float64 `csv:"l_extendedprice,finite"`
	Discount float64 `csv:"l_discount,finite"`
	ShipDate date    `csv:"l_shipdate"`
}

// A table is a file of dbgen's, and the columns of it that T picks.
type table[T any] struct{ file, columns string }

var (
	customerTable = table[customer]{"customer.tbl", "c_custkey c_name c_address c_nationkey c_phone c_acctbal c_mktsegment c_comment"}
	orderTable    = table[order]{"orders.tbl",
		"o_orderkey o_custkey o_orderstatus o_totalprice o_orderdate o_orderpriority o_clerk o_shippriority o_comment"}
	lineItemTable = table[lineItem]{"lineitem.tbl",
		"l_orderkey l_partkey l_suppkey l_linenumber l_quantity l_extendedprice l_discount l_tax l_returnflag l_linestatus " +
			"l_shipdate l_commitdate l_receiptdate l_shipinstruct l_shipmode l_comment"}
)

// read takes the options of endpoint.Read.
func (t table[T]) read(env *dataflow.Env, folder string, options ...dataflow.Option) dataflow.DataSet[T] {
	named := append([]dataflow.Option{dataflow.Name("Read " + t.file)}, options...)
	// filepath.Join would damage a URI.
	return endpoint.Read(env, strings.TrimSuffix(folder, "/")+"/"+t.file, t.format(), named...)
}

func (t table[T]) format() csv.Format[T] {
	return csv.Of[T](csv.Columns(strings.Fields(t.columns)...), csv.SingleLine())
}
