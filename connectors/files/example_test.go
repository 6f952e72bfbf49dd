package files_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

type Reading struct {
	Sensor string
	Value  float64
}

// This job copies the good rows of standard input to standard output.
func ExampleRead() {
	input := strings.NewReader("sensor,value\nroof,21.5\ncellar,unplugged\nhall,19\n")
	result, err := dataflow.Run(context.Background(), func(env *dataflow.Env) error {
		readings := files.Read(env, "-", csv.Of[Reading](), dataflow.SkipMalformed())
		files.Write(readings, "-", csv.Of[Reading]())
		return nil
	}, dataflow.WithStdin(input), dataflow.WithStdout(os.Stdout))
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Counters["malformed records skipped"], "skipped")
	// Output:
	// sensor,value
	// roof,21.5
	// hall,19
	// 1 skipped
}

func ExampleBucket() {
	dir, err := os.MkdirTemp("", "readings")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	_, err = dataflow.Run(context.Background(), func(env *dataflow.Env) error {
		readings := values.Slice(env, []Reading{{"roof", 21.5}, {"hall", 19}, {"roof", 22}})
		files.Write(readings, dir, csv.Of[Reading](), files.Bucket(func(r Reading) string { return "sensor=" + r.Sensor }))
		return nil
	}, dataflow.WithParallelism(1))
	if err != nil {
		panic(err)
	}

	parts, _ := filepath.Glob(dir + "/*/part-*.csv")
	for _, part := range parts {
		content, _ := os.ReadFile(part)
		fmt.Printf("%s: %q\n", filepath.Base(filepath.Dir(part)), content)
	}
	// Output:
	// sensor=hall: "sensor,value\nhall,19\n"
	// sensor=roof: "sensor,value\nroof,21.5\nroof,22\n"
}
