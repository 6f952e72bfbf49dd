package source

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/task"
)

// maxOpenSplits bounds the readers kept open while alignment takes turns among them.
const maxOpenSplits = 64

// stepStored reads a batch from a split that is not live, if one may be read.
func (s *stream[T]) stepStored() (bool, error) {
	if len(s.unpeeked) > 0 {
		return true, s.peek()
	}
	if s.current != nil && !s.current.exhausted && s.ahead(s.current) {
		at, _ := slices.BinarySearchFunc(s.queue, s.current, laterFirst)
		s.queue, s.current = slices.Insert(s.queue, at, s.current), nil
	}
	if s.current == nil {
		if len(s.queue) == 0 || s.ahead(s.queue[len(s.queue)-1]) {
			return false, nil
		}
		s.current, s.queue = s.queue[len(s.queue)-1], s.queue[:len(s.queue)-1]
		return true, s.resume(s.current)
	}
	var err error
	if !s.current.exhausted {
		s.current.exhausted, err = s.pushFrom(&s.current.cursor, s.current.number, s.limit())
	}
	if err != nil || !s.current.exhausted {
		return true, err
	}
	done := s.current
	s.current, s.opened = nil, slices.DeleteFunc(s.opened, func(open *split[T]) bool { return open == done })
	return true, s.finish(done)
}

// peek reads a split until a record has shown its time, so that a split far in
// the future does not hold back the windows of the one being read.
func (s *stream[T]) peek() error {
	next := s.unpeeked[0]
	if !next.peeked {
		next.peeked, s.opened = true, append(s.opened, next)
		if err := s.tell(task.SplitPeeked, next); err != nil {
			return err
		}
	}
	var err error
	limit := 1
	if next.reader != nil {
		limit = s.limit() // the first record was filtered out
	}
	if next.exhausted, err = s.pushFrom(&next.cursor, next.number, limit); err != nil {
		return err
	}
	if !next.exhausted && next.watermark() == eventtime.None {
		return nil
	}
	s.queue, s.unpeeked = append(s.queue, next), s.unpeeked[1:]
	if len(s.unpeeked) == 0 {
		slices.SortFunc(s.queue, laterFirst)
	}
	return s.suspend(len(s.opened) - 1)
}

func (s *stream[T]) resume(next *split[T]) error {
	if next.reader == nil {
		if len(s.opened) == maxOpenSplits {
			if err := s.suspend(len(s.opened) - 1); err != nil {
				return err
			}
		}
		s.opened = append(s.opened, next)
	}
	if !next.peeked {
		return nil
	}
	next.peeked = false
	if err := s.tell(task.SplitResumed, next); err != nil || !next.exhausted {
		return err
	}
	_, err := s.stepStored() // before a barrier can find the split at no position
	return err
}

// suspend closes one of the opened splits, to open it again where it stands.
func (s *stream[T]) suspend(index int) error {
	open := s.opened[index]
	if open.reader != nil {
		var err error
		if open.position, err = open.reader.Position(); err != nil {
			return err
		}
	}
	s.opened = slices.Delete(s.opened, index, index+1)
	return open.close()
}

// notePosition brings Split.Position up to the records passed on so far.
func (s *split[T]) notePosition() (err error) {
	switch {
	case s.Live || s.peeked:
	case s.reader != nil:
		s.Position, err = s.reader.Position()
	default:
		s.Position = s.position
	}
	return err
}
