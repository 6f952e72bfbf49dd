package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/storage"
)

const (
	logFolder  = "log"
	markSuffix = ".mark"
)

// logName matches a record or its mark.
var logName = regexp.MustCompile(`^(\d{10})\.(?:json|mark)$`)

// place is a checkpoint folder in its store.
type place struct {
	store storage.Store
	root  string
}

func placeOf(ctx context.Context, uri string) (place, error) {
	store, root, err := storage.For(ctx, uri)
	return place{store, root}, err
}

func (p place) record(number int64) string {
	return path.Join(p.root, logFolder, fmt.Sprintf("%010d.json", number))
}

func (p place) mark(number int64) string {
	return strings.TrimSuffix(p.record(number), ".json") + markSuffix
}

func (p place) read(ctx context.Context, number int64) (*Record, error) {
	file, err := storage.ReadFile(ctx, p.store, p.record(number))
	var record *Record
	if err == nil {
		record, err = decode(file)
	}
	if err != nil {
		return nil, fmt.Errorf("the checkpoint %s cannot be used: %w", p.store.URI(p.record(number)), err)
	}
	return record, nil
}

// lastNumber is the number of the newest record that there has been, or 0.
func (p place) lastNumber(ctx context.Context) (last int64, err error) {
	files, err := p.store.List(ctx, path.Join(p.root, logFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, file := range files {
		if match := logName.FindStringSubmatch(file.Name); match != nil {
			last, _ = strconv.ParseInt(match[1], 10, 64)
		}
	}
	return last, err
}

// Stored is a checkpoint and where it is.
type Stored struct {
	*Record
	place
	number int64
}

// Path is the checkpoint's record, as a user would name it.
func (s *Stored) Path() string { return s.store.URI(s.record(s.number)) }

// Folder is the URI that its files' names are relative to.
func (s *Stored) Folder() string { return s.store.URI(s.root) }

// checkpointAt returns the checkpoint that a record is or points to, or nil.
// It never falls back on an older one, whose output would be repeated.
func (p place) checkpointAt(ctx context.Context, number int64, record *Record) (_ *Stored, err error) {
	if record.Checkpoint == nil {
		if number = record.Previous; number == 0 {
			return nil, nil
		}
		if record, err = p.read(ctx, number); err != nil {
			return nil, err
		}
	}
	if record.Checkpoint == nil || len(record.Checkpoint.Lineage) == 0 || record.Checkpoint.KeyGroups != keys.GroupCount {
		return nil, fmt.Errorf("%s is not a checkpoint of %d key groups", p.store.URI(p.record(number)), keys.GroupCount)
	}
	return &Stored{record, p, number}, nil
}

// Read returns the checkpoint at uri: a savepoint, the newest in a checkpoint
// folder, or one record of such a folder's log.
func Read(ctx context.Context, uri string) (*Stored, error) {
	p, err := placeOf(ctx, uri)
	if err != nil {
		return nil, err
	}
	var number int64
	if match := logName.FindStringSubmatch(path.Base(p.root)); match != nil {
		number, _ = strconv.ParseInt(match[1], 10, 64)
		p.root = path.Dir(path.Dir(p.root))
	} else if number, err = p.lastNumber(ctx); err != nil {
		return nil, err
	}
	var stored *Stored
	if number > 0 {
		record, err := p.read(ctx, number)
		if err != nil {
			return nil, err
		}
		if stored, err = p.checkpointAt(ctx, number, record); err != nil {
			return nil, err
		}
	}
	if stored == nil {
		return nil, fmt.Errorf("%s holds no checkpoint or savepoint", uri)
	}
	return stored, nil
}

// Verify reads every state file, so that damage shows before any of it is used.
func (s *Stored) Verify(ctx context.Context) error {
	for _, file := range s.Checkpoint.Files() {
		if err := state.Verify(ctx, s.Folder(), file); err != nil {
			return fmt.Errorf("the checkpoint %s cannot be used: %w", s.Path(), err)
		}
	}
	return nil
}
