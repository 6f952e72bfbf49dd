package files

import (
	"log/slog"
	"sync"

	"github.com/dustin/go-humanize"
)

// Files of less than tinySize at tinyRounds checkpoints in a row are worth a warning.
const tinySize, tinyRounds = 1 << 20, 5

// tinyWatch warns of a format whose files cannot stay open, when checkpoints keep them tiny.
type tinyWatch struct {
	logger *slog.Logger // nil if the format is not one of those
	once   *sync.Once   // of the sink
	rounds int
}

// note is given the largest file that a checkpoint has ended.
func (t *tinyWatch) note(dir string, largest int64) {
	if t.rounds++; largest >= tinySize {
		t.rounds = 0
	}
	if t.logger != nil && t.rounds >= tinyRounds {
		t.once.Do(func() {
			t.logger.Warn("the output files are tiny, since every checkpoint ends them: raise --checkpoint-interval, or write with less parallelism or fewer buckets",
				"output", dir, "size", humanize.IBytes(uint64(largest)))
		})
	}
}
