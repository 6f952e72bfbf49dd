// Package answers reads and compares the output of experiments' jobs.
package answers

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// An Answer is as much of a job's output as comparing it needs.
type Answer interface {
	readPart(part io.Reader) error
	// Count returns the number of rows.
	Count() int
	// Compare takes an answer of the same type, and returns an error that shows
	// the first difference, if there is one.
	Compare(other Answer) error
}

// readParts reads the part files in dir by name, or dir itself if it is a file. An answer with no rows is an
// error, since it would agree with any other such.
func readParts(dir string, into Answer) error {
	parts := []string{dir}
	if entries, err := os.ReadDir(dir); err == nil {
		parts = nil
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "part-") {
				parts = append(parts, filepath.Join(dir, entry.Name()))
			}
		}
	}
	for _, part := range parts {
		if err := readFile(part, into.readPart); err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
	}
	if into.Count() == 0 {
		return fmt.Errorf("%s holds no rows", dir)
	}
	return nil
}

func readFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}
