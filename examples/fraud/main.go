// Command fraud raises an alert when a card spends more than a rule allows.
package main

import (
	"flag"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func main() {
	paymentsPath := flag.String("payments", "", "the `file` or folder of payments, as card,time,cents")
	rulesPath := flag.String("rules", "", "the `file` of rules, as name,max_cents,within")
	changesPath := flag.String("changes", "", "a `folder` to watch for changes to the rules")
	watch := flag.Bool("watch", false, "go on reading files as they appear in the --payments folder")
	output := flag.String("output", "", "the `folder` for alerts (default: standard output)")
	fileFlags, csvFlags := files.Flags(flag.CommandLine), csv.Flags(flag.CommandLine)

	dataflow.Main(func(env *dataflow.Env) error {
		if *paymentsPath == "" || *rulesPath == "" || *changesPath != "" && !*watch {
			return dataflow.Usagef("--payments and --rules are required, and --changes needs --watch")
		}
		var payments dataflow.DataStream[Payment]
		if *watch {
			payments = files.Watch(env, *paymentsPath, csv.Of[Payment](csvFlags), fileFlags)
		} else {
			payments = files.Read(env, *paymentsPath, csv.Of[Payment](csvFlags), fileFlags).Stream()
		}
		// One reader keeps rules in order, so that the last of a name holds.
		inOrder := dataflow.Parallelism(1)
		var changes dataflow.DataStream[Rule]
		if *changesPath != "" {
			changes = files.Watch(env, *changesPath, csv.Of[Rule](csvFlags), fileFlags, inOrder)
		} else {
			changes = values.Slice[Rule](env, nil).Stream()
		}
		rules := files.Read(env, *rulesPath, csv.Of[Rule](csvFlags), fileFlags, inOrder)
		timed := op.EventTime(payments, func(p Payment) time.Time { return p.At }, time.Minute)
		files.Write(detect(timed, rules, changes), *output, csv.Of[Alert](csvFlags), fileFlags)
		return nil
	})
}
