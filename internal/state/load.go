package state

import (
	"fmt"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/keys"
)

// settleEvery is how many entries are loaded between two looks at memory.
const settleEvery = 1024

type loader = func(key []byte, space int64, value []byte) error

// Load fills the tables with the subtask's share of the state that the run
// starts from, whatever parallelism and backend that was saved with.
func (s *Store) Load() error {
	restore := s.owner.Restore
	if restore == nil {
		return nil
	}
	for _, saved := range restore.Subtasks {
		loaders, keyed := map[string]loader{}, map[string]bool{}
		for _, t := range s.tables {
			stored := slices.IndexFunc(restore.Tables, func(d control.Table) bool { return d.Name == t.Name })
			if stored < 0 || !s.owner.inherits(t.Scope, saved.Subtask, len(restore.Subtasks)) {
				continue
			}
			load, err := t.loader(restore.Tables[stored])
			if err != nil {
				return fmt.Errorf("state %q: %w", t.Name, err)
			}
			loaders[t.Name], keyed[t.Name] = load, t.Scope == Keyed
		}
		for _, file := range saved.Files {
			if len(loaders) == 0 {
				break
			}
			if err := s.loadFile(restore.Folder, file, loaders, keyed); err != nil {
				return err
			}
		}
	}
	return s.Settle()
}

// inherits reports whether any of what another subtask saved now belongs to the owner.
func (o Owner) inherits(scope Scope, saver, savers int) bool {
	switch scope {
	case Dealt:
		return saver%o.Parallelism == o.Subtask
	case Replicated:
		return o.Subtask%savers == saver
	default:
		first, end := keys.Range(o.Subtask, o.Parallelism)
		savedFirst, savedEnd := keys.Range(saver, savers)
		return first < savedEnd && savedFirst < end
	}
}

func (s *Store) loadFile(folder string, file control.StateFile, loaders map[string]loader, keyed map[string]bool) error {
	loaded := 0
	return readFile(s.ctx, folder, file, func(table string, entries []byte) error {
		load, byGroup := loaders[table], keyed[table]
		if load == nil {
			return nil
		}
		return eachEntry(entries, func(e entry) error {
			if byGroup && keys.Owner(e.group, s.owner.Parallelism) != s.owner.Subtask {
				return nil
			}
			if err := load(e.key, e.space, e.value); err != nil {
				return fmt.Errorf("state %q: %w", table, err)
			}
			if loaded++; loaded%settleEvery == 0 {
				return s.Settle()
			}
			return nil
		})
	})
}

func (t *table) loader(stored control.Table) (loader, error) {
	decoder, err := t.Decoder(stored)
	return func(canonical []byte, space int64, value []byte) error {
		key, err := t.form.FromCanonical(canonical)
		if err != nil {
			return err
		}
		if value == nil {
			id, err := t.Get(key, space)
			if id != Absent && err == nil {
				t.Delete(id)
			}
			return err
		}
		id, _, err := t.Put(key, space)
		if err == nil {
			t.values.zero(int(id), int(id)+1)
			_, err = decoder.Decode(value, t.values.at(id))
		}
		return err
	}, err
}
