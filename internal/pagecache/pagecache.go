// Package pagecache puts an experiment's input in memory before a run.
package pagecache

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Fill reads a file, or all in a folder. It comes before every run, since the
// system may drop what the last one read.
func Fill(input string) error {
	return filepath.WalkDir(input, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(io.Discard, file)
		return err
	})
}
