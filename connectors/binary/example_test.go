package binary_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

func ExampleOf() {
	type flight struct{ From, To [3]byte }
	var flights *values.Collected[flight]
	_, err := dataflow.Run(context.Background(), func(env *dataflow.Env) error {
		flights = values.Collect(files.Read(env, "-", binary.Of[flight]()))
		return nil
	}, dataflow.WithStdin(strings.NewReader("OSLLISLISGRU")))
	if err != nil {
		panic(err)
	}
	for _, f := range flights.Records() {
		fmt.Printf("%s to %s\n", f.From, f.To)
	}
	// Output:
	// OSL to LIS
	// LIS to GRU
}
