package spill

const (
	// maxLabel is how much of a block's first key is kept as its label.
	maxLabel = 1 << 10
	// blockOverhead is about what it takes to keep track of an exported block, beside its label.
	blockOverhead = 160
)

// Export takes a Sorter's runs, for others to merge.
type Export struct {
	// Block takes the next block, which is lent for the call. Its label is its
	// first key, or the start of a long one.
	Block func(block []byte, label string, startsRun bool) error
	// Samples is the fewest blocks that there are to be, if there are the entries.
	Samples int
	// MaxRun bounds a run's bytes where memory does not.
	MaxRun int64
}

// exporter passes runs on as they are sorted, until keeping track of their
// blocks has taken its room. Later runs are merged into one, of larger blocks.
type exporter struct {
	Export
	blocks     int
	used, room int64
}

// ExportTo makes the Sorter pass its runs on. ExportRest must follow the last Add.
func (s *Sorter) ExportTo(export Export) {
	s.export = &exporter{Export: export, room: s.allowance.Share() / 8}
}

func (e *exporter) hasRoom() bool { return e.used < e.room }

// run returns what takes the blocks of one run.
func (e *exporter) run() func(block []byte) error {
	first := e.blocks
	return func(block []byte) error {
		key := keyOf(block)
		label := string(key[:min(len(key), maxLabel)])
		e.blocks, e.used = e.blocks+1, e.used+blockOverhead+int64(len(label))
		return e.Block(block, label, e.blocks == first+1)
	}
}

func (s *Sorter) exportArena() (err error) {
	size, take := s.blockSize, s.export.run()
	if s.export.blocks == 0 {
		size = min(size, s.arena.used()/s.export.Samples+1)
	}
	for items := s.arena.items; len(items) > 0 && err == nil; {
		s.block, items = s.arena.appendBlock(s.block[:0], items, size)
		err = take(s.block)
	}
	return err
}

// ExportRest passes on all that the Sorter still has.
func (s *Sorter) ExportRest() error {
	if err := s.flush(); err != nil || len(s.runs) == 0 {
		return err
	}
	m, err := s.Sorted()
	if err != nil {
		return err
	}
	// As many blocks again, unless they would be too large to merge a few of.
	size := min(max(s.blockSize, s.inRuns/s.export.blocks), int(s.allowance.Share()/8))
	return s.inBlocks(m, size, s.export.run())
}
