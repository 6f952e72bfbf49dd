package main

import (
	"fmt"
	"os"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// greeting is read before dataflow.Main runs.
var greeting = os.Getenv("GREETING")

// blab gives its secret away wherever it can.
func blab(env *dataflow.Env) {
	secret := env.Secret("key")
	values.Collect(op.MapWith(values.Slice(env, []int{1}), func(s *dataflow.Subtask) (func(int) (int, error), error) {
		value, _ := secret.Value()
		if s.Logger().Warn("logs " + value); node != "" {
			fmt.Println("prints", value)
		}
		if err := wait(s, "printed"); err != nil {
			return nil, err
		}
		return nil, dataflow.Permanent(fmt.Errorf("%s, %s: fails with the %d bytes of %s", greeting, os.Getenv("OTHER"), len(value), value))
	}))
}
