// Package secrets reads what --secret refers to, and keeps it out of logs and errors.
package secrets

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// minHidden is the length below which a value would be found in texts that have nothing to do with it.
const minHidden = 4

const maxSize = 64 << 10

// References has "env:VARIABLE" or "file:PATH" for each secret, by name.
type References map[string]string

// Add takes NAME=REFERENCE. Its error repeats nothing, since that may be the secret itself.
func (r *References) Add(text string) error {
	name, reference, _ := strings.Cut(text, "=")
	if name == "" || !IsReference(reference) {
		return errors.New("a secret is given as NAME=env:VARIABLE or NAME=file:PATH, never as its value")
	} else if *r == nil {
		*r = References{}
	}
	(*r)[name] = reference
	return nil
}

// IsReference reports whether a text is env:VARIABLE or file:PATH.
func IsReference(text string) bool {
	kind, place, _ := strings.Cut(text, ":")
	return (kind == "env" || kind == "file") && place != ""
}

// Read returns what a reference stands for in this process. A file's last line end is not part of it.
func Read(reference string) (value string, err error) {
	if name, isVariable := strings.CutPrefix(reference, "env:"); isVariable {
		if value = os.Getenv(name); value == "" {
			return "", fmt.Errorf("the variable %s is not set (on a cluster it must be set for the daemons, which on YARN takes --pass-env)", name)
		}
		return value, nil
	}
	path := strings.TrimPrefix(reference, "file:")
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(content) > maxSize {
		return "", fmt.Errorf("%s is over %d KiB", path, maxSize>>10)
	}
	if value = strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n"); err == nil && value == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return value, err
}

// AsSeenFrom returns what a process in another folder would read, but for pipes, which can be read only once.
func (r References) AsSeenFrom(folder string) References {
	seen := References{}
	for name, reference := range r {
		if path, isFile := strings.CutPrefix(reference, "file:"); isFile {
			if !filepath.IsAbs(path) {
				path = filepath.Join(folder, path)
			}
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				continue
			}
			reference = "file:" + path
		}
		seen[name] = reference
	}
	return seen
}

// Set is a job's secrets as one process has found them. The nil Set has none.
type Set struct {
	values  map[string]string
	missing map[string]error
	hider   *strings.Replacer
}

// Load reads all that it can.
func (r References) Load() *Set {
	if len(r) == 0 {
		return nil
	}
	s := &Set{values: map[string]string{}, missing: map[string]error{}}
	var hidden [][2]string
	for name, reference := range r {
		value, err := Read(reference)
		if s.values[name] = value; err != nil {
			s.missing[name] = fmt.Errorf("the secret %s is missing: %w", name, err)
		}
		// What a process prints is taken line by line.
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minHidden {
				hidden = append(hidden, [2]string{line, "[secret " + name + "]"})
			}
		}
	}
	// One secret may start with another.
	slices.SortFunc(hidden, func(a, b [2]string) int { return cmp.Or(len(b[0])-len(a[0]), strings.Compare(a[1], b[1])) })
	var pairs []string
	for _, pair := range hidden {
		pairs = append(pairs, pair[:]...)
	}
	s.hider = strings.NewReplacer(pairs...)
	return s
}

// Check reports the first secret that could not be read.
func (s *Set) Check() error {
	if s == nil || len(s.missing) == 0 {
		return nil
	}
	return s.missing[slices.Min(slices.Collect(maps.Keys(s.missing)))]
}

// Has reports whether the job was given a secret, found or not.
func (s *Set) Has(name string) bool {
	if s == nil {
		return false
	}
	_, given := s.values[name]
	return given
}

// Value is that of a secret that the Set has.
func (s *Set) Value(name string) (string, error) { return s.values[name], s.missing[name] }
