// Package edges reads and generates the edge lists of the graph jobs.
package edges

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
)

// Edge leads from one vertex to another.
type Edge struct {
	Source int64 `csv:"source|src|from|source_id|src_id|from_id|from_node_id|start_id|node_1|id_1"`
	Target int64 `csv:"target|dst|to|dest|destination|target_id|dst_id|to_id|to_node_id|end_id|node_2|id_2"`
}

type config struct{ dialect []csv.Option }

// Flags defines the flags of [csv.Flags], which errors in the input may name.
// Once set has been parsed, pass the result to [Read].
func Flags(set *flag.FlagSet) dataflow.Option {
	given := csv.Flags(set)
	return dataflow.NewOption("edges.Flags", func(c *config) { c.dialect = append(c.dialect, given) })
}

// Read returns the edges in path, one a line, with ids separated by a comma,
// semicolon, tab, bar or blanks. They are the first two cells unless a header
// names others. Further cells and lines that start with # are passed over.
//
// Read takes [Flags] and the options of [endpoint.Read].
func Read(env *dataflow.Env, path string, options ...dataflow.Option) dataflow.DataSet[Edge] {
	c := config{[]csv.Option{csv.Leading(), csv.Comments(), csv.SingleLine()}}
	options = dataflow.ApplyOptions(&c, options)
	return endpoint.Read(env, path, csv.Of[Edge](c.dialect...), options...)
}
