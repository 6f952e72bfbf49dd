package main

import (
	"flag"
	"fmt"
	"strings"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

var (
	input   = flag.String("input", "", "a file")
	rollAge = flag.Duration("roll-age", 0, "how long part files stay open")
)

// filed is the ledger of the numbers in a file, in two buckets.
func filed(env *dataflow.Env) {
	type row struct{ Number int64 }
	all := op.Map(files.Read(env, *input, csv.Of[row](), files.SplitSize(4<<10)), func(r row) int64 { return r.Number })
	count(all, files.RollAge(*rollAge), files.Bucket(func(e entry) string { return fmt.Sprint("parity=", e.Number%2) }))
}

// readers prints each line of a file that starts with a star, and the node that read it.
func readers(env *dataflow.Env) {
	starred := op.Filter(files.Read(env, *input, lines.Text()), func(line string) bool { return strings.HasPrefix(line, "*") })
	files.Write(op.Map(starred, func(line string) string { return line + " " + node }), *output, lines.Text())
}
