package parquet

import (
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/task"
)

// slots are the pairs of levels that some rows have as far as one field.
type slots struct {
	defs, reps []int16
	// at is each one's value in the field's vector, or -1 if a null or an empty list came before.
	at []int32
}

// A shredder turns a field's vector into the levels and values of the columns below it.
type shredder struct {
	columnar.Type
	path  string
	rep   int16
	parts []*shredder
	put   putter // of a column

	present, items slots // scratch space
}

func newShredder(t columnar.Type, path string, rep int16, columns *[]*shredder) *shredder {
	s := &shredder{Type: t, path: path, rep: rep}
	if t.Kind < columnar.List {
		*columns = append(*columns, s)
	} else if t.Kind != columnar.Struct {
		rep++
	}
	for i, field := range t.Fields {
		s.parts = append(s.parts, newShredder(field, t.Path(path, i), rep, columns))
	}
	return s
}

// use has a column written to its chunk in a new row group.
func (s *shredder) use(chunk file.ColumnChunkWriter) { s.put = newPutter(&s.Type, chunk) }

func (s *shredder) shred(v *columnar.Vector, in slots) error {
	if s.Nullable {
		in = s.markPresent(v, in)
	} else if v.HasNulls() {
		for _, at := range in.at {
			if at >= 0 && v.Nulls[at] {
				return control.Permanent(columnar.UnexpectedNull(s.path))
			}
		}
	}
	if len(s.parts) == 0 {
		if s.rep == 0 {
			in.reps = nil
		}
		if err := s.put(v, in); err != nil {
			return fmt.Errorf("column %.200q: %w", s.path, err)
		}
	} else if s.Kind != columnar.Struct {
		in = s.expand(v, in)
	}
	for i, part := range s.parts {
		if err := part.shred(&v.Children[i], in); err != nil {
			return err
		}
	}
	return nil
}

func (s *shredder) markPresent(v *columnar.Vector, in slots) slots {
	out := slots{task.Resize(s.present.defs, len(in.at)), in.reps, task.Resize(s.present.at, len(in.at))}
	for i, at := range in.at {
		if at >= 0 && !v.IsNull(int(at)) {
			out.defs[i], out.at[i] = in.defs[i]+1, at
		} else {
			out.defs[i], out.at[i] = in.defs[i], -1
		}
	}
	s.present = out
	return out
}

// expand gives each item of a list or map a slot.
func (s *shredder) expand(v *columnar.Vector, in slots) slots {
	out := slots{s.items.defs[:0], s.items.reps[:0], s.items.at[:0]}
	for i, at := range in.at {
		def, rep := in.defs[i], in.reps[i]
		if at < 0 || v.Offsets[at] == v.Offsets[at+1] {
			out.defs, out.reps, out.at = append(out.defs, def), append(out.reps, rep), append(out.at, -1)
			continue
		}
		for item := v.Offsets[at]; item < v.Offsets[at+1]; item, rep = item+1, s.rep+1 {
			out.defs, out.reps, out.at = append(out.defs, def+1), append(out.reps, rep), append(out.at, item)
		}
	}
	s.items = out
	return out
}
