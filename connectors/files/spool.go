package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
)

// spoolMemory is how much of its output a subtask keeps in memory.
const spoolMemory = 4 << 20

// spooler is the [dataflow.CommittingSink] of a batch job's standard output.
type spooler[T any] struct {
	printer *printer[T]

	mu      sync.Mutex
	spools  map[spoolID]*spool
	printed bool
}

type spoolID struct {
	Epoch   int64
	Subtask int
}

func (*spooler[T]) Begin(*dataflow.Coordinator) error { return nil }

func (s *spooler[T]) Open(subtask *dataflow.Subtask) (dataflow.PreparingWriter[T, spoolID], error) {
	w := &spoolWriter[T]{spooler: s, id: spoolID{subtask.Run().Epoch, subtask.Index()}, spool: &spool{}}
	var err error
	w.Writer, err = s.printer.createBody(w.spool)
	return w, err
}

func (s *spooler[T]) keep(id spoolID, prepared *spool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spools == nil {
		s.spools = map[spoolID]*spool{}
	}
	if earlier := s.spools[id]; earlier != nil {
		earlier.discard()
	}
	s.spools[id] = prepared
}

func (s *spooler[T]) Commit(_ *dataflow.Coordinator, commit dataflow.Commit[spoolID]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.printed {
		return nil
	}
	defer s.discardAll()
	var bodies []io.WriterTo
	for _, id := range commit.Prepared {
		if s.spools[id] == nil {
			return errors.New("the results that were held back for standard output are gone: write them to a folder instead")
		}
		bodies = append(bodies, s.spools[id])
	}
	err := s.printer.print(bodies...)
	s.printed = err == nil
	return err
}

func (s *spooler[T]) Abort(*dataflow.Coordinator) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discardAll()
	return nil
}

func (s *spooler[T]) discardAll() {
	for _, prepared := range s.spools {
		prepared.discard()
	}
	s.spools = nil
}

type spoolWriter[T any] struct {
	format.Writer[T]
	spooler *spooler[T]
	id      spoolID
	spool   *spool
	ended   bool
}

// Prepare is called once, since a batch job has no barriers.
func (w *spoolWriter[T]) Prepare() ([]spoolID, error) {
	w.ended = true
	if err := w.Writer.Close(); err != nil {
		return nil, err
	}
	w.spooler.keep(w.id, w.spool)
	w.spool = nil
	return []spoolID{w.id}, nil
}

func (w *spoolWriter[T]) Close() error {
	if !w.ended {
		_ = w.Writer.Close() // only to free what the format holds
	}
	if w.spool != nil {
		w.spool.discard()
	}
	return nil
}

// A spool holds its newest bytes in memory, and any before them in a temporary
// file that has no name and so cannot outlive the process.
type spool struct {
	file   *os.File
	recent bytes.Buffer
}

func (s *spool) Write(p []byte) (int, error) {
	if s.recent.Len()+len(p) > spoolMemory {
		if err := s.spill(); err != nil {
			return 0, fmt.Errorf("holding back standard output until the job succeeds: %w", err)
		}
	}
	return s.recent.Write(p)
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "sluice-stdout-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	_, err = s.recent.WriteTo(s.file)
	return err
}

func (s *spool) WriteTo(w io.Writer) (int64, error) {
	if s.file == nil {
		return s.recent.WriteTo(w)
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	return io.Copy(w, io.MultiReader(s.file, &s.recent))
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
}
