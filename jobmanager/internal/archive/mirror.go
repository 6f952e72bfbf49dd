package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// pieceSize is the most bytes in a piece.
const pieceSize = 4 << 20

// Mirror is the copy of a job's local folder of files that only grow. It is for one goroutine at a time.
//
// No store can append, so a file is kept in pieces. A new piece takes in those before
// it that are not twice as large, which keeps both their number and the rewriting logarithmic.
type Mirror struct {
	archive      *Archive
	folder, home string
	// pieces has those that make up each file, in order.
	pieces map[string][]piece
}

type piece struct {
	// file is a path within the home, with slashes.
	file           string
	term, from, to int64
}

func (p piece) name() string {
	return fmt.Sprintf("%s.%d.%d.%d", url.QueryEscape(p.file), p.term, p.from, p.to)
}

func parsePiece(name string) (p piece, ok bool) {
	for _, number := range []*int64{&p.to, &p.from, &p.term} {
		dot := strings.LastIndexByte(name, '.')
		value, err := strconv.ParseUint(name[dot+1:], 10, 63)
		if dot < 0 || err != nil {
			return p, false
		}
		name, *number = name[:dot], int64(value)
	}
	var err error
	p.file, err = url.QueryUnescape(name)
	return p, err == nil && filepath.IsLocal(p.file) && p.from < p.to
}

// Restore fills a job's home with what earlier terms have saved of it.
func (a *Archive) Restore(ctx context.Context, job, home string) (*Mirror, error) {
	m := &Mirror{archive: a, folder: a.path("jobs", job, "pieces"), home: home}
	return m, untilSteady(func() error {
		files, err := a.list(ctx, m.folder)
		found := map[string][]piece{}
		for _, file := range files {
			if p, ok := parsePiece(file.Name); ok {
				found[p.file] = append(found[p.file], p)
			}
		}
		m.pieces = map[string][]piece{}
		for file, pieces := range found {
			if err == nil {
				err = m.restore(ctx, file, pieces)
			}
		}
		return err
	})
}

// restore works back from the newest piece. Any that is left over is a deposed JobManager's, or has been taken into another.
func (m *Mirror) restore(ctx context.Context, file string, found []piece) (err error) {
	slices.SortFunc(found, func(a, b piece) int {
		return cmp.Or(cmp.Compare(b.term, a.term), cmp.Compare(b.to, a.to), cmp.Compare(a.from, b.from))
	})
	name := filepath.Join(m.home, file)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	local, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, local.Close()) }()
	for end := found[0].to; end > 0; {
		at := slices.IndexFunc(found, func(p piece) bool { return p.from < end && end <= p.to })
		if at < 0 {
			return fmt.Errorf("%s lacks what comes before byte %d of %s: %w", m.archive.store.URI(m.folder), end, file, fs.ErrNotExist)
		}
		p := found[at]
		content, err := m.archive.store.Open(ctx, path.Join(m.folder, p.name()), 0)
		if err != nil {
			return err
		}
		_, err = io.CopyN(io.NewOffsetWriter(local, p.from), content, end-p.from)
		if err := errors.Join(err, content.Close()); err != nil {
			return fmt.Errorf("%s: %w", m.archive.store.URI(path.Join(m.folder, p.name())), err)
		}
		m.pieces[file], end = append(m.pieces[file], p), p.from
	}
	slices.Reverse(m.pieces[file])
	return nil
}

// Save stores what some files have gained, up to the given sizes, and confirms the term if there was anything.
func (m *Mirror) Save(ctx context.Context, sizes map[string]int64) error {
	var spent []string
	changed := false
	for file, size := range sizes {
		for ; m.size(file) < size; changed = true {
			replaced, err := m.extend(ctx, file, size)
			if err != nil {
				return err
			}
			for _, p := range replaced {
				spent = append(spent, path.Join(m.folder, p.name()))
			}
		}
	}
	if !changed {
		return nil
	} else if err := m.archive.Confirm(ctx); err != nil {
		return err
	}
	_ = m.archive.store.Remove(ctx, spent...) // or they go with the job
	return nil
}

func (m *Mirror) size(file string) int64 {
	if pieces := m.pieces[file]; len(pieces) > 0 {
		return pieces[len(pieces)-1].to
	}
	return 0
}

// extend adds one piece, and returns those that it has taken in.
func (m *Mirror) extend(ctx context.Context, file string, size int64) (replaced []piece, err error) {
	pieces, kept := m.pieces[file], len(m.pieces[file])
	next := piece{file, m.archive.Term, m.size(file), min(size, m.size(file)+pieceSize)}
	for ; kept > 0 && next.from-pieces[kept-1].from < 2*(next.to-next.from) && next.to-pieces[kept-1].from <= pieceSize; kept-- {
		next.from = pieces[kept-1].from
	}
	local, err := os.Open(filepath.Join(m.home, file))
	if err != nil {
		return nil, err
	}
	defer local.Close()
	content := make([]byte, next.to-next.from)
	if _, err := local.ReadAt(content, next.from); err != nil {
		return nil, err
	}
	// Only a try of this term that reported failure can have had the name.
	if err := m.archive.store.Create(ctx, path.Join(m.folder, next.name()), content); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	m.pieces[file] = append(pieces[:kept:kept], next)
	return pieces[kept:], nil
}

// Drop removes the files of a folder in the home, which no later Save may name.
func (m *Mirror) Drop(ctx context.Context, folder string) error {
	var names []string
	for file, pieces := range m.pieces {
		for _, p := range slices.Backward(pieces) { // so that what a crash leaves can be restored
			if path.Dir(file) == folder {
				names = append(names, path.Join(m.folder, p.name()))
			}
		}
	}
	return m.archive.store.Remove(ctx, names...)
}
