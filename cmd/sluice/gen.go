package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"
)

func genCommand() *cobra.Command {
	var output string
	var rows int64
	var seed uint64
	var overwrite bool
	command := &cobra.Command{
		Use: "gen KIND", Short: "Generate seeded input for a built-in job", Args: cobra.ExactArgs(1), ValidArgs: builtinNames(),
		Long: "Generate seeded input for a built-in job. KIND is the job's name.\n\n" + describeBuiltins(),
		RunE: func(_ *cobra.Command, args []string) error {
			job, ok := findBuiltin(args[0])
			if !ok {
				return fmt.Errorf("KIND must be one of %s, not %q", strings.Join(builtinNames(), ", "), args[0])
			}
			if job.generate == nil {
				return fmt.Errorf("%s makes its own input", job.name)
			}
			if rows < 0 {
				return errors.New("--rows must not be negative")
			}
			return job.generate(output, overwrite, rows, seed)
		},
	}
	command.Flags().StringVar(&output, "output", "-", "the `file` or URI to write, or - for standard output; a folder if the input is several files")
	command.Flags().Int64Var(&rows, "rows", 100_000, "how many rows or lines")
	command.Flags().Uint64Var(&seed, "seed", 1, "the same seed gives the same bytes")
	command.Flags().BoolVar(&overwrite, "overwrite", false, "replace files that exist")
	return command
}

// generator writes a job's input to the place that --output names.
type generator func(output string, overwrite bool, rows int64, seed uint64) error

// createFunc starts the file of that name.
type createFunc = func(name string) (io.Writer, error)

func oneFile(generate func(w io.Writer, rows int64, seed uint64) error) generator {
	return func(output string, overwrite bool, rows int64, seed uint64) error {
		if output == "-" {
			return failed(generate(os.Stdout, rows, seed))
		}
		folder, name := path.Split(output)
		if name == "" || strings.HasSuffix(folder, "://") {
			return failed(errors.New("--output must name a file, not a folder"))
		}
		return failed(writeWhole(cmp.Or(folder, "."), overwrite, func(create createFunc) error {
			w, err := create(name)
			if err != nil {
				return err
			}
			return generate(w, rows, seed)
		}))
	}
}

func severalFiles(generate func(create createFunc, rows int64, seed uint64) error) generator {
	return func(output string, overwrite bool, rows int64, seed uint64) error {
		if output == "-" || output == "" {
			return errors.New("this input is several files, so --output must name a folder")
		}
		return failed(writeWhole(output, overwrite, func(create createFunc) error { return generate(create, rows, seed) }))
	}
}
