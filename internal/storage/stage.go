package storage

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

func (l tree) Stage(_ context.Context, path string) (Staged, error) {
	if err := l.makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	staged := stagedPath(path, newTag())
	file, err := l.files.Create(staged)
	if err != nil {
		return nil, err
	}
	return &stagedFile{files: l.files, file: file, durable: treeTicket{staged: staged}}, nil
}

type stagedFile struct {
	files   treeFiles
	file    File
	written int64
	durable treeTicket
	named   bool // the folder's entry is durable
	// err is final: after a failed sync the system may have dropped the data, and
	// a second sync would succeed without it.
	err error
}

func (s *stagedFile) Write(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.file.Write(p)
		s.written += int64(n)
	}
	return n, s.err
}

func (s *stagedFile) Sync() error {
	if s.err == nil && s.written > s.durable.length {
		s.err = s.file.Sync()
	}
	if s.err == nil && !s.named {
		s.named, s.err = true, s.files.SyncDir(filepath.Dir(s.durable.staged))
	}
	if s.err == nil {
		s.durable.length = s.written
	}
	return s.err
}

func (s *stagedFile) Close() error {
	if err := s.Sync(); err != nil {
		s.Abandon()
		return err
	}
	err := s.file.Close()
	s.file, s.err, s.durable.closed = nil, fs.ErrClosed, err == nil
	return err
}

func (s *stagedFile) Abandon() {
	if s.file != nil {
		_ = s.file.Close() // all that matters has been synced
	}
	s.file, s.err = nil, fs.ErrClosed
}

func (s *stagedFile) Ticket() Ticket { return s.durable.encode() }

func (l tree) IsStaged(_ context.Context, ticket Ticket) (bool, error) {
	t, err := decodeTreeTicket(ticket)
	if err != nil {
		return false, err
	}
	_, err = l.files.Stat(t.staged)
	return err == nil, unlessGone(err)
}

func (l tree) ListStaged(_ context.Context, dir string) ([]Leftover, error) {
	infos, err := l.files.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var found []Leftover
	for _, info := range infos {
		if publishedName(info.Name) != "" {
			t := treeTicket{staged: filepath.Join(dir, info.Name), length: -1}
			found = append(found, Leftover{Path: t.published(), Ticket: t.encode()})
		}
	}
	slices.SortFunc(found, func(a, b Leftover) int { return strings.Compare(a.Path, b.Path) })
	return found, err
}

func (l tree) Discard(ctx context.Context, tickets ...Ticket) error {
	paths := make([]string, len(tickets))
	for i, ticket := range tickets {
		t, err := decodeTreeTicket(ticket)
		if err != nil {
			return err
		}
		paths[i] = t.staged
	}
	return l.Remove(ctx, paths...)
}
