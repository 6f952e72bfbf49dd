package main

import (
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

var modulus = flag.Int64("modulus", 3, "how many groups")

// report sums numbers by group, with the groups' names from standard input and a
// title from a shipped file, and returns what prints the result in the client.
func report(env *dataflow.Env) func(*dataflow.Result) {
	groups, titlePath := *modulus, env.Shipped("notes/title")
	names := op.NewBroadcastSet(files.Read(env, "-", lines.Text()))
	largest := dataflow.NewAccumulator("largest", func(total *int64, part int64) { *total = max(*total, part) })
	squares := values.Generate(env, *rows, func(i int64) int64 { return i * i })
	sums := op.Aggregate(op.KeyBy(squares, func(n int64) int64 { return n % groups }), op.Summing(func(n int64) int64 { return n }))
	named := op.MapWith(sums, func(s *dataflow.Subtask) (func(op.Pair[int64, int64]) (string, error), error) {
		title, err := os.ReadFile(titlePath)
		if err != nil {
			return nil, err
		}
		all, err := names.Records(s)
		if err != nil {
			return nil, err
		}
		most, err := largest.Part(s)
		return func(sum op.Pair[int64, int64]) (string, error) {
			s.Counter("groups").Add(1)
			*most = max(*most, sum.Value)
			return fmt.Sprintf("%s %s %d", strings.TrimSpace(string(title)), all[sum.Key], sum.Value), nil
		}, err
	}, op.Uses(names), dataflow.NewChain())
	sorted := values.Collect(op.Sort(named, op.Ascending(func(line string) string { return line })))
	return func(result *dataflow.Result) {
		most, err := largest.Total(result)
		fmt.Println(strings.Join(sorted.Records(), "\n"))
		fmt.Println("groups", result.Counters["groups"], "largest", most, err)
	}
}
