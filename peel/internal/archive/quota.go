package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// The limits keep a small archive from filling a disk.
const (
	maxBytes   = 64 << 30
	maxEntries = 1_000_000
	maxDepth   = 64
)

var errNotPlain = errors.New("an archive holds only plain files and folders, and no links or devices")

// quota is how much of the limits an archive has used so far.
type quota struct {
	bytes   int64
	entries int
}

// admit counts an entry, or says why no archive may hold it.
func (q *quota) admit(header *tar.Header) error {
	parts := strings.Split(header.Name, "/")
	switch {
	case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir:
		return errNotPlain
	case !filepath.IsLocal(header.Name) || slices.Contains(parts, ".."):
		return errors.New("a name must be relative and have no .. in it")
	case len(parts) > maxDepth:
		return fmt.Errorf("a name may have at most %d parts", maxDepth)
	case q.entries == maxEntries:
		return fmt.Errorf("an archive may hold at most %d files and folders", maxEntries)
	case header.Size > maxBytes-q.bytes:
		return fmt.Errorf("an archive may hold at most %d GiB", maxBytes>>30)
	}
	q.entries++
	q.bytes += max(header.Size, 0)
	return nil
}
