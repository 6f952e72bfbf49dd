// Package blobs keeps uploaded files in a folder, each under the SHA-256 of its content.
package blobs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// unusedFor is how long a file stays that nothing has asked for.
const unusedFor = 7 * 24 * time.Hour

// partialPrefix starts the name of a file that is still being written.
const partialPrefix = "sluice-partial-"

var hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// ErrMismatch says that content does not have the hash that it was given under.
var ErrMismatch = errors.New("the content does not have that SHA-256")

// Store is such a folder. Its methods are for any goroutine.
type Store struct{ folder string }

// Open makes the folder if need be.
func Open(folder string) (*Store, error) { return &Store{folder}, os.MkdirAll(folder, 0o700) }

// IsHash reports whether a text is a SHA-256 in lower-case hexadecimal.
func IsHash(text string) bool { return hashPattern.MatchString(text) }

// Hash returns that of some content.
func Hash(content io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// Find returns the path of a file, if the store has it, and counts that as a use.
func (s *Store) Find(hash string) (path string, found bool) {
	path = filepath.Join(s.folder, hash)
	return path, IsHash(hash) && os.Chtimes(path, time.Time{}, time.Now()) == nil
}

// Put stores content whole and executable, or not at all.
func (s *Store) Put(hash string, content io.Reader) error {
	file, err := os.CreateTemp(s.folder, partialPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	got, err := Hash(io.TeeReader(content, file))
	if err == nil && got != hash {
		err = fmt.Errorf("%w, but %s", ErrMismatch, got)
	}
	if err == nil {
		err = errors.Join(file.Chmod(0o500), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(s.folder, hash))
}

// Sweep removes the store's own files that have gone unused for a week, but for those that are needed.
func (s *Store) Sweep(needed map[string]bool) {
	entries, _ := os.ReadDir(s.folder) // whatever is missed stays until the next sweep
	for _, entry := range entries {
		own := IsHash(entry.Name()) || strings.HasPrefix(entry.Name(), partialPrefix)
		if info, err := entry.Info(); err == nil && own && !needed[entry.Name()] && time.Since(info.ModTime()) > unusedFor {
			_ = os.Remove(filepath.Join(s.folder, entry.Name()))
		}
	}
}
