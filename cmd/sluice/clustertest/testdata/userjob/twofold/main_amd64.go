// Twofold is a job that the test gives a stand-in for arm64.
package main

import (
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

func main() {
	dataflow.Main(func(env *dataflow.Env) error {
		values.Discard(values.Endless(env, func(i int64) int64 { return i }, dataflow.MaxRate(10)))
		return nil
	})
}
