// Package dataset makes and checks a bundle's data sets.
package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
)

// Store is a bundle's data folder. It reads each file once for its checksum.
type Store struct {
	// Bundle is the bundle's folder, and Sluice the program that generates.
	Bundle, Sluice string
	Say            func(format string, args ...any)
	sums           map[string]string
}

// Set is a data set that is there.
type Set struct{ Path, SHA256 string }

var setFolder = regexp.MustCompile(`^data/[^/]+-[0-9a-f]{8}(\.partial)?$`)

// IsMade reports whether a path within a bundle is a data set's folder, and so not the user's.
func IsMade(path string) bool { return setFolder.MatchString(path) }

// Get returns a data set, which it makes if it is missing.
func (s *Store) Get(ctx context.Context, name string, d bundle.Data) (Set, error) {
	set, err := s.Find(name, d)
	if !errors.Is(err, fs.ErrNotExist) {
		return set, err
	}
	folder := filepath.Dir(set.Path)
	partial := folder + ".partial"
	if err := cmp.Or(os.RemoveAll(partial), os.RemoveAll(folder), os.MkdirAll(partial, 0o777)); err != nil {
		return set, err
	}
	defer os.RemoveAll(partial)
	s.Say("making the data set %s", name)
	if err := cmp.Or(s.make(ctx, d, filepath.Join(partial, d.Name)), ctx.Err()); err != nil {
		return set, fmt.Errorf("the data set %s: %w", name, err)
	} else if err := os.Rename(partial, folder); err != nil {
		return set, err
	}
	return s.Find(name, d)
}

// Find is Get, but fails with fs.ErrNotExist if the set has not been made.
func (s *Store) Find(name string, d bundle.Data) (set Set, err error) {
	recipe := fmt.Sprintln(d.Generate, d.Rows, d.Seed)
	if d.Copy != "" {
		// With a checksum, the copy does without its source.
		if recipe = d.SHA256; recipe == "" {
			if recipe, err = s.Checksum(d.Copy); err != nil {
				return set, control.Misusef("%s: the data set %s: %v", d.Place, name, err)
			}
		}
	}
	set.Path = filepath.Join(s.Bundle, "data", fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(recipe+d.Name))), d.Name)
	if set.SHA256, err = s.Checksum(set.Path); err == nil && d.SHA256 != "" && set.SHA256 != d.SHA256 {
		err = fmt.Errorf("the data set %s has the SHA-256 %s, and the bundle expects %s: remove %s to make it anew", name, set.SHA256, d.SHA256, filepath.Dir(set.Path))
	}
	return set, err
}

func (s *Store) make(ctx context.Context, d bundle.Data, path string) error {
	if d.Copy == "" {
		said, err := exec.CommandContext(ctx, s.Sluice, "gen", d.Generate, "--rows", strconv.FormatInt(d.Rows, 10), "--seed", strconv.FormatInt(d.Seed, 10), "--output", path).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(said)))
		}
		return nil
	}
	source, err := os.Open(s.Resolve(d.Copy))
	if err != nil {
		return err
	}
	defer source.Close()
	if info, err := source.Stat(); err == nil && info.IsDir() {
		return os.CopyFS(path, os.DirFS(source.Name()))
	}
	copied, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// Resolve makes a relative path start at the bundle.
func (s *Store) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Bundle, path)
}

// Checksum is a file's SHA-256 or, for a folder, that of a line "SHA-256  path" for each of its files in order.
func (s *Store) Checksum(path string) (sum string, err error) {
	if path = s.Resolve(path); s.sums[path] != "" {
		return s.sums[path], nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		sum, err = hashFile(path)
	} else {
		listing := sha256.New()
		err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 {
				return fmt.Errorf("%s is a link, which a folder that is checksummed cannot have", filepath.Join(path, name))
			} else if err == nil && entry.Type().IsRegular() {
				sum, err = hashFile(filepath.Join(path, name))
				fmt.Fprintf(listing, "%s  %s\n", sum, name)
			}
			return err
		})
		sum = fmt.Sprintf("%x", listing.Sum(nil))
	}
	if s.sums == nil {
		s.sums = map[string]string{}
	}
	if err == nil {
		s.sums[path] = sum
	}
	return sum, err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return blobs.Hash(file)
}
