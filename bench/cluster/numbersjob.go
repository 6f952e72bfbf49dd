package main

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const numbers = 20_000

// numbersJob sends numbers through an exchange. Each worker prints its process id
// at the first that it receives.
func numbersJob() error {
	var got *values.Collected[int64]
	dataflow.Main(func(env *dataflow.Env) error {
		announce := sync.OnceFunc(func() { fmt.Fprintln(env.Stdout(), os.Getpid()) })
		got = values.Collect(op.Map(op.Rebalance(values.Generate(env, numbers, func(i int64) int64 { return i })), func(i int64) int64 {
			announce()
			return i
		}))
		return nil
	})
	return checkEachOnce(got.Records(), numbers)
}

func checkEachOnce(got []int64, want int) error {
	if len(got) != want {
		return fmt.Errorf("%d numbers came, not %d", len(got), want)
	}
	slices.Sort(got)
	for i, number := range got {
		if number != int64(i) {
			return fmt.Errorf("%d came in place of %d", number, i)
		}
	}
	return nil
}
