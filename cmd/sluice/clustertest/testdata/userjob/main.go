// Command userjob is a user's job. The tests build it in a module of its own.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/sluice-engine/sluice/dataflow"
)

var (
	kind   = flag.String("kind", "ledger", "ledger, loop, orders, report, filed or readers")
	rows   = flag.Int64("rows", 6000, "how many numbers")
	output = flag.String("output", "-", "a folder")
)

// node is the TaskManager that this process runs on, or "".
var node = os.Getenv("USERJOB_NODE") + os.Getenv("CONTAINER_ID")

// isClient is true of the process that submits the job.
var isClient = os.Getenv("SLUICE_JOBMANAGER") != ""

func main() {
	afterwards := func(*dataflow.Result) {}
	result := dataflow.Main(func(env *dataflow.Env) error {
		for !isClient && held("build") {
		}
		switch *kind {
		case "ledger":
			ledger(env)
		case "blab":
			blab(env)
		case "orders":
			orders(env)
		case "loop":
			loop(env)
		case "filed":
			filed(env)
		case "readers":
			readers(env)
		case "report":
			afterwards = report(env)
		default:
			return dataflow.Usagef("there is no --kind %s", *kind)
		}
		return nil
	})
	afterwards(result)
	for _, arg := range flag.Args() {
		fmt.Printf("argument %q\n", arg)
	}
}
