package jobmanager

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/jobmanager/internal/archive"
)

// mirrorEvery is the least time between two copies of what a job has printed or logged.
const mirrorEvery = 200 * time.Millisecond

// mirroring keeps a job's tapes in the archive. Clients are shown only what is there,
// so that an offset means the same to the next leader.
type mirroring struct {
	// copying guards the rest, and lets one copy be made at a time.
	copying sync.Mutex
	opened  bool
	mirror  *archive.Mirror
	// unsaved has a value while a tape has grown.
	unsaved chan struct{}
}

// openTapes must come before they are used. It fetches what earlier leaders have left.
func (j *job) openTapes() (err error) {
	j.copying.Lock()
	defer j.copying.Unlock()
	if j.opened {
		return nil
	}
	if s := j.server; s.archive != nil {
		if err = os.MkdirAll(j.home, 0o700); err == nil {
			j.mirror, err = s.archive.Restore(s.closing, j.Program.ID, j.home)
		}
	}
	for _, t := range j.tapes() {
		if err == nil {
			err = t.open()
		}
	}
	if err != nil {
		return fmt.Errorf("the job's log and output cannot be opened: %w", err)
	}
	if j.opened = true; j.stdout.length() == 0 {
		j.headers = map[string]bool{}
	}
	return nil
}

// saveTapes copies what the tapes have gained, and also some other files, and shows it to clients.
func (j *job) saveTapes(others map[string]int64) error {
	j.copying.Lock()
	defer j.copying.Unlock()
	if j.mirror == nil {
		return nil
	}
	sizes := map[string]int64{}
	maps.Copy(sizes, others)
	for _, t := range j.tapes() {
		sizes[filepath.Base(t.path)] = t.length()
	}
	if err := j.server.heed(j.mirror.Save(j.server.closing, sizes)); err != nil {
		return fmt.Errorf("the job's log and output were not stored: %w", err)
	}
	for _, t := range j.tapes() {
		t.show(sizes[filepath.Base(t.path)])
	}
	return nil
}

func (j *job) keepSavingTapes() {
	for failing := false; ; time.Sleep(mirrorEvery) {
		if !failing {
			select {
			case <-j.unsaved:
			case <-j.ended:
			case <-j.server.closing.Done():
			}
		}
		if j.hasEnded() || j.server.closing.Err() != nil {
			return
		}
		err := j.saveTapes(nil)
		if err != nil && !failing && j.server.closing.Err() == nil {
			j.server.Logger.Warn("a job's clients see nothing new", "job", j.Program.ID, "cause", err)
		}
		failing = err != nil
	}
}

// settle stores all that the job has printed or held back, and fails if the term is over.
func (j *job) settle() error {
	j.printing.Lock()
	spooled := maps.Clone(j.spooled)
	j.printing.Unlock()
	if err := j.saveTapes(spooled); err != nil {
		return err
	}
	return j.server.confirm()
}
