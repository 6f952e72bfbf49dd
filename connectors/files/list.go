package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/storage"
)

// input is a file or folder as it was when it was listed.
type input struct {
	storage.Info
	store storage.Store
	path  string
	name  string // as the user would write it
}

func (in input) uri() string { return in.store.URI(in.path) }

func (in input) child(name string, info storage.Info) input {
	shown := strings.TrimSuffix(in.name, "/") + "/" + name
	if in.name == "." {
		shown = name
	}
	return input{Info: info, store: in.store, path: path.Join(in.path, name), name: shown}
}

func versionOf(info storage.Info) string {
	version := fmt.Sprintf("%d bytes, modified %s", info.Size, info.ModTime.UTC().Format(time.RFC3339Nano))
	if info.Tag != "" {
		version += ", tag " + info.Tag
	}
	return version
}

func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

// isVisiblePath reports whether reading a folder would reach this path below it.
func isVisiblePath(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if element == "" || isHidden(element) {
			return false
		}
	}
	return true
}

// locate describes the file or folder that the user named.
func locate(ctx context.Context, name string) (input, error) {
	store, path, err := storage.For(ctx, name)
	if err != nil {
		return input{}, err
	}
	info, err := store.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("input %s: %w", name, fs.ErrNotExist)
	}
	info.Link = true // Stat cannot tell, and it is safe to assume so
	return input{Info: info, store: store, path: path, name: name}, err
}

// A lister gathers input files.
type lister struct {
	ctx context.Context
	// changing says that files may vanish or be incomplete while they are listed.
	changing bool

	files         []input
	linkedFolders []string // passed over
	visited       map[string]bool
}

// list gathers the files of a file, folder or pattern, sorted by path.
func (l *lister) list(name string) error {
	root, err := locate(l.ctx, name)
	switch {
	case err != nil && root.store != nil && strings.ContainsAny(name, "*?[{"):
		err = l.glob(name)
	case err != nil:
	case root.Dir:
		err = l.walk(root)
	default:
		l.files = append(l.files, root)
	}
	slices.SortFunc(l.files, func(a, b input) int { return strings.Compare(a.path, b.path) })
	l.files = slices.CompactFunc(l.files, func(a, b input) bool { return a.path == b.path })
	return err
}

func (l *lister) walk(dir input) error {
	if err := l.ctx.Err(); err != nil || l.visited[dir.path] {
		return err
	}
	if l.visited == nil {
		l.visited = map[string]bool{}
	}
	l.visited[dir.path] = true
	infos, err := dir.store.List(l.ctx, dir.path)
	if l.changing && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(infos) && err == nil; i++ {
		if info := infos[i]; !isHidden(info.Name) {
			err = l.add(dir.child(info.Name, info))
		}
	}
	return err
}

// add takes something that was found rather than named.
func (l *lister) add(in input) error {
	switch {
	case in.Dir && in.Link:
		l.linkedFolders = append(l.linkedFolders, in.name)
	case in.Dir:
		return l.walk(in)
	case !in.Special:
		l.files = append(l.files, in)
	case in.Link && !l.changing:
		if _, err := in.store.Stat(l.ctx, in.path); err != nil {
			return fmt.Errorf("input %s is a broken link: %w", in.name, err)
		}
	}
	return nil
}
