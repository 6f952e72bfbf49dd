package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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
			if rows < 0 {
				return errors.New("--rows must not be negative")
			}
			return failed(writeWhole(output, overwrite, func(w io.Writer) error { return job.generate(w, rows, seed) }))
		},
	}
	command.Flags().StringVar(&output, "output", "-", "the `file` to write, or - for standard output")
	command.Flags().Int64Var(&rows, "rows", 100_000, "how many rows or lines")
	command.Flags().Uint64Var(&seed, "seed", 1, "the same seed gives the same bytes")
	command.Flags().BoolVar(&overwrite, "overwrite", false, "replace the file if it exists")
	return command
}

// writeWhole makes a file appear only once it is complete.
func writeWhole(path string, overwrite bool, write func(io.Writer) error) error {
	if path == "-" {
		return write(os.Stdout)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	} else if err == nil && info.Size() > 0 && !overwrite {
		return fmt.Errorf("%s exists; --overwrite replaces it", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	hidden := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial")
	file, err := os.Create(hidden)
	if err != nil {
		return err
	}
	defer os.Remove(hidden)
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(hidden, path)
}
