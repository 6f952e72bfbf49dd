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
			return job.generate(output, overwrite, rows, seed)
		},
	}
	command.Flags().StringVar(&output, "output", "-", "the `file` to write, or - for standard output; a folder if the input is several files")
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
		folder, name := filepath.Split(output)
		return failed(writeWhole(folder, overwrite, func(create createFunc) error {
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

// writeWhole makes the files that write creates appear in folder only once all are complete.
func writeWhole(folder string, overwrite bool, write func(createFunc) error) error {
	var paths []string
	var partial []*os.File
	err := write(func(name string) (io.Writer, error) {
		path := filepath.Join(folder, name)
		if name == "" {
			return nil, fmt.Errorf("%q is not the name of a file", folder)
		}
		file, err := createPartial(path, overwrite)
		if err != nil {
			return nil, err
		}
		paths, partial = append(paths, path), append(partial, file)
		return file, nil
	})
	for _, file := range partial {
		err = errors.Join(err, file.Close())
	}
	for i, file := range partial {
		if err == nil {
			err = os.Rename(file.Name(), paths[i])
		}
		if err != nil {
			os.Remove(file.Name())
		}
	}
	return err
}

// createPartial creates the hidden file that is to become path.
func createPartial(path string, overwrite bool) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	} else if err == nil && info.Size() > 0 && !overwrite {
		return nil, fmt.Errorf("%s exists; --overwrite replaces it", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.Create(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial"))
}
