package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"path"
	"runtime"
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/storage"
)

var errAbandoned = errors.New("the state file was abandoned")

// fileWriter takes entries from one goroutine and writes them on another.
type fileWriter struct {
	store *Store
	// open is the block being filled, and blocks has those that are full.
	open   block
	blocks chan block
	// failure is set before blocks is closed.
	failure error

	done chan struct{}
	file control.StateFile
	err  error
}

// block is some of one table's entries on their way to a file.
type block struct {
	table string
	bytes []byte
	// copiesOf is set if the bytes are copies of that table's entries, yet to be encoded.
	copiesOf *table
}

// queueLength is how many blocks may wait for storage before a barrier does.
func (b *Backend) queueLength() int { return int(min(max(b.share()/8/blockSize, 2), 256)) }

func (s *Store) newFile(name string) *fileWriter {
	w := &fileWriter{store: s, blocks: make(chan block, s.backend.queueLength()), done: make(chan struct{}), file: control.StateFile{Name: name}}
	s.writers.Go(func() {
		defer close(w.done)
		w.err = w.write(s.ctx)
		for range w.blocks { // after a failure, so that the sender never waits
		}
	})
	return w
}

func (w *fileWriter) write(ctx context.Context) error {
	store, root, err := storage.For(ctx, w.store.backend.Folder)
	if err != nil {
		return err
	}
	staged, err := store.Stage(ctx, path.Join(root, w.file.Name))
	if err != nil {
		return err
	}
	if err = w.copyTo(staged); err == nil {
		err = store.Publish(ctx, staged.Ticket())
	}
	if err != nil {
		staged.Abandon()
		_ = store.Discard(context.WithoutCancel(ctx), staged.Ticket()) // or the next run does
	}
	return err
}

func (w *fileWriter) copyTo(staged storage.Staged) error {
	put := func(bytes []byte) error {
		w.file.Size += int64(len(bytes))
		w.file.Checksum = crc32.Update(w.file.Checksum, castagnoli, bytes)
		_, err := staged.Write(bytes)
		return err
	}
	if err := put([]byte(fileHeader)); err != nil {
		return err
	}
	var encoded []byte
	for b := range w.blocks {
		// Go would let this goroutine keep a core for 10 ms while tasks wait for one.
		runtime.Gosched()
		bytes := b.bytes
		if b.copiesOf != nil {
			encoded = b.copiesOf.encodeCopies(beginBlock(slices.Grow(encoded[:0], len(b.bytes)), b.table), b.bytes)
			bytes = encoded
		}
		seal(bytes)
		if err := put(bytes); err != nil {
			return err
		}
		if cap(b.bytes) <= 2*blockSize {
			select {
			case w.store.spareBlocks <- b.bytes:
			default:
			}
		}
	}
	if w.failure != nil {
		return w.failure
	}
	return staged.Close()
}

// addCached adds entries of a table's cache as they are now, or else their deletions.
func (w *fileWriter) addCached(t *table, ids []int32, present bool) {
	for t.plain && len(ids) > 0 {
		w.open.bytes, ids = t.appendCopies(w.room(t.Name, t), ids, present)
	}
	for _, id := range ids {
		var value unsafe.Pointer
		if present {
			value = t.values.at(id)
		}
		var err error
		if w.open.bytes, err = (entryEncoder{t.form, t.Values}).append(w.room(t.Name, nil), t.index.Key(id), t.index.Space(id), value); err != nil {
			w.fail(fmt.Errorf("state %q: %w", t.Name, err))
		}
	}
}

// room opens a block of the given kind unless one is open and not full, and returns its bytes.
func (w *fileWriter) room(table string, copiesOf *table) []byte {
	full := len(w.open.bytes) >= blockSize
	if w.open.bytes != nil && !full && table == w.open.table && copiesOf == w.open.copiesOf {
		return w.open.bytes
	}
	w.flush()
	var bytes []byte
	select {
	case bytes = <-w.store.spareBlocks: // fresh memory would lengthen a barrier's pause
	default:
	}
	if bytes = bytes[:0]; full && cap(bytes) < blockSize {
		bytes = make([]byte, 0, blockSize+blockSize/16)
	}
	if copiesOf == nil {
		bytes = beginBlock(bytes, table)
	}
	w.open = block{table, bytes, copiesOf}
	return bytes
}

func (w *fileWriter) flush() {
	if len(w.open.bytes) > 0 {
		w.blocks <- w.open
	}
	w.open = block{}
}

func (w *fileWriter) fail(err error) { w.failure = cmp.Or(w.failure, err) }

func (w *fileWriter) finish() {
	w.flush()
	close(w.blocks)
}

func (w *fileWriter) abandon() {
	w.fail(errAbandoned)
	close(w.blocks)
}

// copyFrom fills and finishes the file in the background.
func (w *fileWriter) copyFrom(scans []scan) {
	ctx := w.store.ctx
	w.store.writers.Go(func() {
		defer w.finish()
		for _, scan := range scans {
			w.fail(scan(func(table string, key []byte, space int64, value []byte) bool {
				w.open.bytes = appendEncoded(w.room(table, nil), key, space, value)
				return ctx.Err() == nil
			}))
		}
		w.fail(ctx.Err())
	})
}

func (w *fileWriter) wait() (control.StateFile, error) {
	<-w.done
	return w.file, w.err
}
