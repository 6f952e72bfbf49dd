package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"

	"github.com/sluice-engine/sluice/internal/storage/s3"
)

// A staged object is a multipart upload to its final key, which publishing completes
// without moving a byte. Beside it lies a marker with a staged file's name and a ticket for
// discarding it, since listing uploads takes another permission and not every server can.
type objectTicket struct {
	Marker string
	// The upload has no ID if the marker was only listed, and no parts before a sync.
	s3.Upload
}

const objectTicketPrefix = "s3v1 "

func (t objectTicket) encode() Ticket {
	encoded, _ := json.Marshal(t) // strings and numbers cannot fail
	return append([]byte(objectTicketPrefix), encoded...)
}

func decodeObjectTicket(ticket Ticket) (t objectTicket, err error) {
	encoded, ok := bytes.CutPrefix(ticket, []byte(objectTicketPrefix))
	if !ok || json.Unmarshal(encoded, &t) != nil || !isStagedPath(t.Marker) {
		return t, fmt.Errorf("%.200q is not a ticket for a staged object", ticket)
	}
	return t, nil
}

func (o objects) Stage(ctx context.Context, path string) (Staged, error) {
	writer, err := o.bucket.Begin(ctx, keyOf(path))
	if err != nil {
		return nil, err
	}
	staged := &stagedObject{marker: keyOf(stagedPath(path, newTag())), writer: writer}
	if err := o.bucket.Create(ctx, staged.marker, staged.Ticket()); err != nil {
		_ = o.bucket.Abort(ctx, writer.Upload()) // it holds nothing
		return nil, err
	}
	return staged, nil
}

type stagedObject struct {
	marker string
	writer *s3.Writer
	ended  bool
}

func (s *stagedObject) Write(p []byte) (int, error) {
	if s.ended {
		return 0, fs.ErrClosed
	}
	return s.writer.Write(p)
}

func (s *stagedObject) Sync() error { return s.sync(false) }

func (s *stagedObject) sync(last bool) error {
	if s.ended {
		return fs.ErrClosed
	}
	return s.writer.Sync(last)
}

func (s *stagedObject) Close() error {
	defer s.Abandon()
	return s.sync(true)
}

func (s *stagedObject) Abandon() {
	s.ended = true
	s.writer.Release()
}

func (s *stagedObject) Ticket() Ticket { return objectTicket{s.marker, s.writer.Upload()}.encode() }

func (o objects) Publish(ctx context.Context, tickets ...Ticket) error {
	return o.settle(ctx, tickets, func(ctx context.Context, t objectTicket) error {
		if len(t.Parts) == 0 {
			return fmt.Errorf("the ticket of %s is good only for discarding", o.bucket.URI(t.Marker))
		}
		return o.bucket.Complete(ctx, t.Upload)
	})
}

func (o objects) Discard(ctx context.Context, tickets ...Ticket) error {
	return o.settle(ctx, tickets, o.abort)
}

// settle ends uploads one way or the other, and only then removes their markers.
func (o objects) settle(ctx context.Context, tickets []Ticket, end func(context.Context, objectTicket) error) error {
	var markers []string
	for _, ticket := range tickets {
		t, err := decodeObjectTicket(ticket)
		if err == nil {
			err = end(ctx, t)
		}
		if err != nil {
			return err
		}
		markers = append(markers, t.Marker)
	}
	return o.bucket.Remove(ctx, markers...)
}

func (o objects) abort(ctx context.Context, t objectTicket) error {
	if t.ID == "" {
		content, err := ReadFile(ctx, o, "/"+t.Marker)
		if err == nil {
			t, err = decodeObjectTicket(content)
		}
		if err != nil {
			return unlessGone(err)
		}
	}
	return o.bucket.Abort(ctx, t.Upload)
}

func (o objects) IsStaged(ctx context.Context, ticket Ticket) (bool, error) {
	t, err := decodeObjectTicket(ticket)
	if err != nil {
		return false, err
	}
	_, err = o.bucket.Head(ctx, t.Marker)
	return err == nil, unlessGone(err)
}

func (o objects) ListStaged(ctx context.Context, dir string) (found []Leftover, err error) {
	hidden, err := o.bucket.List(ctx, prefixOf(dir)+".", false)
	for _, object := range hidden {
		if name := publishedName(object.Key[len(prefixOf(dir)):]); name != "" {
			found = append(found, Leftover{Path: path.Join(dir, name), Ticket: objectTicket{Marker: object.Key}.encode()})
		}
	}
	return found, err
}
