package spill

import (
	"cmp"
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
	// inRuns is the bytes of the entries that it has written as runs.
	inRuns int
	// file has the runs that the sorter wrote last, and older those that it is merging.
	file, older *File

	export *exporter
}

// NewSorter returns an empty Sorter, which has the allowance to itself until it is closed.
func (d *Disk) NewSorter(ctx context.Context, allowance *memory.Allowance) *Sorter {
	blockSize := int(min(max(allowance.Share()/2/wantedFanIn, minBlockSize), maxBlockSize))
	return &Sorter{ctx: ctx, disk: d, allowance: allowance, blockSize: blockSize, file: d.NewFile(), older: d.NewFile()}
}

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
	if err := s.flush(); err != nil {
		return err
	}
	if !s.arena.grow(size, step, s.fits) {
		s.arena = arena{} // its chunks are too small, and one entry must be held whatever its size
		s.arena.grow(size, step, func(int64) bool { return true })
	}
	return nil
}

func (s *Sorter) fits(size int64) bool {
	return (s.export == nil || size <= s.export.MaxRun) && s.allowance.FitsFreely(size)
}

// flush writes what is in memory as a run.
func (s *Sorter) flush() (err error) {
	if len(s.arena.items) == 0 {
		return nil
	}
	s.arena.sort()
	defer s.arena.reset()
	if s.export != nil && s.export.hasRoom() {
		return cmp.Or(s.exportArena(), s.ctx.Err())
	}
	run := runWriter{file: s.file}
	for items := s.arena.items; len(items) > 0 && err == nil; {
		s.block, items = s.arena.appendBlock(s.block[:0], items, s.blockSize)
		err = run.append(s.block)
	}
	s.runs, s.inRuns = append(s.runs, run.finish()), s.inRuns+s.arena.used()
	return cmp.Or(err, s.ctx.Err())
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
	err := s.flush()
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
		run := runWriter{file: s.file}
		if err := s.inBlocks(newMerger(s.ctx, s.runs[:n]), s.blockSize, run.append); err != nil {
			return err
		}
		merged, s.runs = append(merged, run.finish()), s.runs[n:]
	}
	s.runs = merged
	return nil
}

// inBlocks passes on all of a Merger's entries, in blocks of about a size.
func (s *Sorter) inBlocks(m *Merger, size int, take func(block []byte) error) error {
	for c := m.next(); c != nil; {
		for s.block = s.block[:0]; c != nil && len(s.block) < size; c = m.next() {
			s.block = append(s.block, c.entry...)
		}
		if err := take(s.block); err != nil {
			return err
		}
	}
	return m.err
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
