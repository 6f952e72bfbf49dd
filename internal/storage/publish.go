package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/zeebo/xxh3"
)

func (l tree) Publish(ctx context.Context, tickets ...Ticket) error {
	var published, spent []string
	for _, ticket := range tickets {
		t, err := decodeTreeTicket(ticket)
		if err != nil {
			return err
		}
		stillStaged, err := l.publish(t)
		if err != nil {
			return fmt.Errorf("publishing %s: %w", t.published(), err)
		}
		published = append(published, t.published())
		if stillStaged {
			spent = append(spent, t.staged)
		}
	}
	// A file found published is synced too: its publisher may have died first.
	if err := l.syncParents(published); err != nil {
		return err
	}
	return l.Remove(ctx, spent...)
}

// publish puts a file in place, though not yet durably, and reports whether its
// staged form remains.
func (l tree) publish(t treeTicket) (stillStaged bool, err error) {
	info, err := l.files.Stat(t.staged)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = l.files.Stat(t.published())
		return false, err
	case err != nil:
		return false, err
	case t.length < 0:
		return false, errors.New("the ticket is good only for discarding")
	case info.Size < t.length:
		return false, fmt.Errorf("%s has %d of its %d bytes", t.staged, info.Size, t.length)
	case t.closed && info.Size == t.length:
		err = l.files.Rename(t.staged, t.published())
	default:
		// A copy is out of reach of a writer that still has the file open.
		stillStaged = true
		err = l.placeWhole(t.published(), func(w io.Writer) error { return l.copyHead(w, t.staged, t.length) })
	}
	if errors.Is(err, fs.ErrExist) && l.isPublished(t) {
		return true, nil
	}
	return stillStaged, err
}

func (l tree) copyHead(w io.Writer, path string, length int64) error {
	file, err := l.files.Open(path, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(w, file, length)
	return err
}

// isPublished reports whether the file in t's place has t's content, as it does
// after a crash that left both names.
func (l tree) isPublished(t treeTicket) bool {
	if info, err := l.files.Stat(t.published()); err != nil || info.Size != t.length {
		return false
	}
	staged, published := xxh3.New(), xxh3.New()
	return l.copyHead(staged, t.staged, t.length) == nil &&
		l.copyHead(published, t.published(), t.length) == nil &&
		staged.Sum128() == published.Sum128()
}
