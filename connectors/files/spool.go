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
	"github.com/sluice-engine/sluice/internal/build"
)

// spoolMemory is how much of its output a subtask keeps in memory.
const spoolMemory = 4 << 20

// spooler is the [dataflow.CommittingSink] of a batch job's standard output.
type spooler[T any] struct {
	printer *printer[T]

	mu      sync.Mutex
	spools  map[string]*spool
	printed bool
}

// spooled is what a subtask has held back, and the header that it needs.
type spooled struct{ Name, Header string }

func (*spooler[T]) Begin(*dataflow.Coordinator) error { return nil }

func (s *spooler[T]) Open(subtask *dataflow.Subtask) (dataflow.PreparingWriter[T, spooled], error) {
	name := fmt.Sprintf("%d-%d-%d-%d", s.printer.number, subtask.Run().Epoch, subtask.Index(), subtask.Attempt())
	w := &spoolWriter[T]{spooler: s, name: name, spool: &spool{}}
	if relay := s.printer.relay; relay != nil {
		w.spool.older = relay.Hold(name)
	}
	var err error
	w.Writer, err = s.printer.createBody(w.spool)
	return w, err
}

func (s *spooler[T]) keep(name string, prepared *spool) error {
	if s.printer.relay != nil {
		return prepared.spill()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spools == nil {
		s.spools = map[string]*spool{}
	}
	s.spools[name] = prepared
	return nil
}

func (s *spooler[T]) Commit(_ *dataflow.Coordinator, commit dataflow.Commit[spooled]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.printed {
		return nil
	}
	defer s.discardAll()
	var bodies []io.WriterTo
	for _, piece := range commit.Prepared {
		if _, err := s.printer.agreeOn(piece.Header); err != nil {
			return err
		}
		switch {
		case s.printer.relay != nil:
			bodies = append(bodies, relayed{s.printer.relay, piece.Name})
		case s.spools[piece.Name] != nil:
			bodies = append(bodies, s.spools[piece.Name])
		default:
			return errSpoolGone
		}
	}
	err := s.printer.print(false, bodies...)
	s.printed = err == nil
	return err
}

var errSpoolGone = errors.New("the results that were held back for standard output are gone: write them to a folder instead")

// relayed is what a subtask in another process has held back.
type relayed struct {
	relay build.SharedStdout
	name  string
}

func (r relayed) WriteTo(w io.Writer) (int64, error) {
	held, err := r.relay.Held(r.name)
	if errors.Is(err, os.ErrNotExist) {
		return 0, errSpoolGone
	} else if err != nil {
		return 0, err
	}
	defer held.Close()
	return io.Copy(w, held)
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
	name    string
	spool   *spool
	ended   bool
}

// Prepare is called once, since a batch job has no barriers.
func (w *spoolWriter[T]) Prepare() ([]spooled, error) {
	w.ended = true
	if err := w.Writer.Close(); err != nil {
		return nil, err
	}
	if err := w.spooler.keep(w.name, w.spool); err != nil {
		return nil, err
	}
	w.spool = nil
	header, err := w.spooler.printer.agreeOn("")
	return []spooled{{w.name, header}}, err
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

// A spool holds its newest bytes in memory. Any before them go to a cluster's
// relay, or to a temporary file that has no name and so cannot outlive the process.
type spool struct {
	older  io.Writer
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
	if s.older == nil {
		if s.file, err = os.CreateTemp("", "sluice-stdout-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
		s.older = s.file
	}
	_, err = s.older.Write(s.recent.Bytes())
	s.recent.Reset()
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
