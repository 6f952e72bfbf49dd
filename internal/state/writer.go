package state

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"path"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/storage"
)

var errAbandoned = errors.New("the state file was abandoned")

// fileWriter takes entries from one goroutine and writes them on another.
type fileWriter struct {
	blockBuilder
	store  *Store
	blocks chan []byte
	// failure is set before blocks is closed.
	failure error

	done chan struct{}
	file control.StateFile
	err  error
}

// queueLength is how many blocks may wait for storage before a barrier does.
func (b *Backend) queueLength() int { return int(min(max(b.share()/8/blockSize, 2), 256)) }

func (s *Store) newFile(name string) *fileWriter {
	w := &fileWriter{store: s, blocks: make(chan []byte, s.backend.queueLength()), done: make(chan struct{}), file: control.StateFile{Name: name}}
	w.spare = s.spareBlocks
	w.emit = func(block []byte) { w.blocks <- block }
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
	for block := []byte(fileHeader); block != nil; block = <-w.blocks {
		if _, err := staged.Write(block); err != nil {
			return err
		}
		w.file.Size += int64(len(block))
		w.file.Checksum = crc32.Update(w.file.Checksum, castagnoli, block)
		if cap(block) <= 2*blockSize {
			select {
			case w.spare <- block:
			default:
			}
		}
	}
	if w.failure != nil {
		return w.failure
	}
	return staged.Close()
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
				w.add(table, key, space, value, true)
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
