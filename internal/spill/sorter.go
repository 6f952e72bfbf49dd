package spill

import (
	"context"
	"math"

	"github.com/sluice-engine/sluice/internal/memory"
)

const (
	minBlockSize = 4 << 10
	maxBlockSize = 128 << 10
	// A block is small enough for a sorter to merge about so many runs at once.
	wantedFanIn = 128
)

// Sorter sorts entries by key, and equal keys as they were added. No key may
// start with another. What passes its allowance goes to disk, as sorted runs.
type Sorter struct {
	ctx       context.Context
	disk      *Disk
	allowance *memory.Allowance
	blockSize int
	arena     arena
	block     []byte

	runs []Run
	// file has the runs that the sorter wrote last, and older those that it is merging.
	file, older *File

	export *Export
}

// Export takes a Sorter's runs, in place of its own file.
type Export struct {
	// Block takes the next block, which is lent for the call, and its first key.
	Block func(block, firstKey []byte, startsRun bool) error
	// Blocks is the fewest blocks that a run is cut into, if it has the entries.
	Blocks int
	// MaxRun bounds a run's bytes where memory does not.
	MaxRun int64
}

// NewSorter returns an empty Sorter, which has the allowance to itself until it is closed.
func (d *Disk) NewSorter(ctx context.Context, allowance *memory.Allowance) *Sorter {
	blockSize := int(min(max(allowance.Share()/2/wantedFanIn, minBlockSize), maxBlockSize))
	return &Sorter{ctx: ctx, disk: d, allowance: allowance, blockSize: blockSize, file: d.NewFile(), older: d.NewFile()}
}

// ExportTo makes the Sorter pass its runs on, for others to merge. Flush passes on the last.
func (s *Sorter) ExportTo(export Export) { s.export = &export }

// Add adds an entry, which it copies.
func (s *Sorter) Add(key, value []byte) error {
	if size := maxEntryHead + len(key) + len(value); !s.arena.hasRoom(size) {
		if err := s.makeRoom(size); err != nil {
			return err
		}
	}
	s.arena.add(key, value)
	return nil
}

func (s *Sorter) makeRoom(size int) error {
	step := int(s.allowance.Share() / 16)
	if len(s.arena.items) < math.MaxInt32/2 && s.arena.grow(size, step, s.fits) {
		return nil
	}
	if err := s.Flush(); err != nil {
		return err
	}
	if !s.arena.grow(size, step, s.fits) {
		s.arena = arena{} // its chunks are too small, and one entry must be held whatever its size
		s.arena.grow(size, step, func(int64) bool { return true })
	}
	return nil
}

func (s *Sorter) fits(size int64) bool {
	return (s.export == nil || size <= s.export.MaxRun) && s.allowance.Fits(size)
}

// Flush writes what is in memory as a run.
func (s *Sorter) Flush() (err error) {
	if len(s.arena.items) == 0 {
		return nil
	}
	s.arena.sort()
	size, run := s.blockSize, runWriter{file: s.file}
	if s.export != nil {
		size = min(size, s.arena.used()/s.export.Blocks+1)
	}
	for items, first := s.arena.items, true; len(items) > 0 && err == nil; first = false {
		if s.block, items = s.arena.appendBlock(s.block[:0], items, size); s.export != nil {
			err = s.export.Block(s.block, keyOf(s.block), first)
		} else {
			err = run.append(s.block)
		}
	}
	if s.arena.reset(); s.export == nil {
		s.runs = append(s.runs, run.finish())
	}
	if err != nil {
		return err
	}
	return s.ctx.Err()
}

// AddRun adds entries that are sorted already. It is for a Sorter that is given no others.
func (s *Sorter) AddRun(run Run) { s.runs = append(s.runs, run) }

// Sorted returns all the entries. Nothing may be added afterwards.
func (s *Sorter) Sorted() (*Merger, error) {
	if len(s.runs) == 0 {
		s.arena.sort()
		items := s.arena.items
		return newMerger(s.ctx, []Run{{Next: func(*Buffer) ([]byte, error) {
			s.block, items = s.arena.appendBlock(s.block[:0], items, s.blockSize)
			return s.block, nil
		}}}), nil
	}
	err := s.Flush()
	s.arena = arena{}
	for err == nil && s.fanIn(s.runs) < len(s.runs) {
		err = s.mergePass()
	}
	return newMerger(s.ctx, s.runs), err
}

// fanIn reserves the memory to read the first runs at once, and says how many: at least two.
func (s *Sorter) fanIn(runs []Run) (n int) {
	for size := int64(0); n < len(runs); n++ {
		// A block is held both as it is stored and as it is read.
		if size += 2 * int64(runs[n].Largest); (size > s.allowance.Held() && !s.allowance.Fits(size)) && n >= 2 {
			break
		}
	}
	return n
}

// mergePass merges neighbouring runs, which keeps equal keys in order.
func (s *Sorter) mergePass() error {
	s.older, s.file = s.file, s.older
	defer s.older.Close()
	var merged []Run
	for len(s.runs) > 0 {
		n := s.fanIn(s.runs)
		m, run := newMerger(s.ctx, s.runs[:n]), runWriter{file: s.file}
		for c := m.next(); c != nil; {
			for s.block = s.block[:0]; c != nil && len(s.block) < s.blockSize; c = m.next() {
				s.block = append(s.block, c.entry...)
			}
			if err := run.append(s.block); err != nil {
				return err
			}
		}
		if m.err != nil {
			return m.err
		}
		merged, s.runs = append(merged, run.finish()), s.runs[n:]
	}
	s.runs = merged
	return nil
}

// Close frees the Sorter's memory and files.
func (s *Sorter) Close() error {
	s.file.Close()
	s.allowance.Release()
	s.arena, s.runs = arena{}, nil
	return nil
}

// runWriter puts one run in a file.
type runWriter struct {
	file    *File
	blocks  []Extent
	largest int
}

func (w *runWriter) append(block []byte) error {
	at, err := w.file.Append(block)
	w.blocks, w.largest = append(w.blocks, at), max(w.largest, len(block))
	return err
}

func (w *runWriter) finish() Run {
	return Run{Largest: w.largest, Next: func(into *Buffer) ([]byte, error) {
		if len(w.blocks) == 0 {
			return nil, nil
		}
		at := w.blocks[0]
		w.blocks = w.blocks[1:]
		return w.file.Read(at, into)
	}}
}
