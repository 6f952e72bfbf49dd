package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sluice-engine/sluice/internal/storage"
)

// glob gathers the files that match a pattern, and those in folders that do.
func (l *lister) glob(name string) error {
	base, pattern := doublestar.SplitPattern(name)
	pattern = path.Clean(pattern)
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("input %s does not exist, and is not a valid pattern", name)
	}
	root, err := locate(l.ctx, base)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("no file matches %s: %w", name, err)
	} else if err != nil {
		return fmt.Errorf("input %s: %w", name, err)
	}
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors()}
	unbounded := strings.Contains(pattern, "**")
	if unbounded {
		options = append(options, doublestar.WithNoFollow())
	}
	tree := &globTree{lister: l, root: root, pattern: pattern, listed: map[string][]fs.DirEntry{}}
	matched := false
	err = doublestar.GlobWalk(tree, pattern, func(match string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		matched = true
		in := root.child(match, info.Sys().(storage.Info))
		switch {
		case match == ".":
			return l.walk(root)
		case in.Dir && !unbounded:
			return l.walk(in)
		}
		return l.add(in)
	}, options...)
	if err == nil && !matched {
		return fmt.Errorf("no file matches %s", name)
	}
	return err
}

// globTree shows a folder of a store as the file system that doublestar searches.
type globTree struct {
	lister  *lister
	root    input
	pattern string
	listed  map[string][]fs.DirEntry // ** asks for each folder twice
}

func (*globTree) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (t *globTree) Stat(name string) (fs.FileInfo, error) {
	info, err := t.root.store.Stat(t.lister.ctx, path.Join(t.root.path, name))
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	info.Link = !info.Dir // Stat cannot tell, and for a file it is safe to assume so
	return globInfo{info}, err
}

func (t *globTree) ReadDir(name string) ([]fs.DirEntry, error) {
	if entries, ok := t.listed[name]; ok {
		return entries, nil
	}
	if err := t.lister.ctx.Err(); err != nil {
		return nil, err
	}
	infos, err := t.root.store.List(t.lister.ctx, path.Join(t.root.path, name))
	if err != nil {
		return nil, err
	}
	var entries []fs.DirEntry
	for _, info := range infos {
		if !isHidden(info.Name) || t.asksFor(info.Name) {
			entries = append(entries, fs.FileInfoToDirEntry(globInfo{info}))
		}
	}
	t.listed[name] = entries
	return entries, nil
}

// asksFor reports whether the pattern spells out the start of a hidden name.
func (t *globTree) asksFor(name string) bool {
	return slices.ContainsFunc(strings.Split(t.pattern, "/"), func(element string) bool {
		return element != "" && isHidden(element) && doublestar.MatchUnvalidated(element, name)
	})
}

type globInfo struct{ info storage.Info }

func (g globInfo) Name() string       { return g.info.Name }
func (g globInfo) Size() int64        { return g.info.Size }
func (g globInfo) ModTime() time.Time { return g.info.ModTime }
func (g globInfo) IsDir() bool        { return g.Mode().IsDir() }
func (g globInfo) Sys() any           { return g.info }

func (g globInfo) Mode() fs.FileMode {
	switch {
	case g.info.Dir && g.info.Link:
		return fs.ModeSymlink
	case g.info.Dir:
		return fs.ModeDir
	}
	return 0
}
