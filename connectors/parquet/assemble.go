package parquet

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// An assembler makes a field's vector from the levels and values of the chunks below it.
type assembler struct {
	*node
	parts []*assembler
	// chunk is its own or its first part's. Any of those below has the levels for it.
	chunk *chunk
}

func newAssembler(t columnar.Type, n *node, path string, chunks *[]*chunk) *assembler {
	a := &assembler{node: n}
	if t.Kind < columnar.List {
		a.chunk = &chunk{node: n, Type: t, path: path}
		*chunks = append(*chunks, a.chunk)
	}
	for i, field := range t.Fields {
		a.parts = append(a.parts, newAssembler(field, n.children[field.Index], t.Path(path, i), chunks))
		a.chunk = a.parts[0].chunk
	}
	return a
}

// assemble fills v, which is empty, from the chunks' current rows.
func (a *assembler) assemble(v *columnar.Vector) error {
	nulls := a.markNulls(v)
	if len(a.parts) == 0 {
		if a.chunk.Kind == columnar.Null && nulls < v.Len {
			return a.chunk.blame(errors.New("it has values, though its type is null"))
		}
		if err := a.chunk.values.take(v.Len-nulls, v); err != nil || nulls == 0 {
			return a.chunk.blame(err)
		}
		if len(v.Bigs) > 0 {
			v.Bigs = append(v.Bigs, make([]*big.Int, len(v.Ints)-len(v.Bigs))...)
		}
		// The slice that the type uses gets its length even if all values are null.
		switch kind := a.chunk.Kind; {
		case kind > columnar.Float:
			spread(&v.Strings, v.Nulls)
		case kind == columnar.Float:
			spread(&v.Floats, v.Nulls)
		case kind >= columnar.Bool:
			spread(&v.Ints, v.Nulls)
		}
		if len(v.Bigs) > 0 {
			spread(&v.Bigs, v.Nulls)
		} else if len(v.Nanos) > 0 {
			spread(&v.Nanos, v.Nulls)
		}
		return nil
	}
	items := v.Len
	if len(v.Offsets) > 0 {
		items = a.markOffsets(v)
	}
	for i, part := range a.parts {
		if err := part.assemble(&v.Children[i]); err != nil {
			return err
		} else if v.Children[i].Len != items {
			return part.chunk.blame(errors.New("its lists differ from those of the columns beside it"))
		}
	}
	return nil
}

// markNulls sets the vector's length too, and returns how many values are null.
func (a *assembler) markNulls(v *columnar.Vector) (nulls int) {
	c := a.chunk
	defs := c.defs[:c.taken]
	if v.Len = len(defs); c.rep == 0 && (a.def == 0 || countOf(defs, c.def) == len(defs)) {
		return 0
	}
	for i, def := range defs {
		if def >= a.present && (c.rep == 0 || c.reps[i] <= a.rep) {
			if v.Nulls = append(v.Nulls, def < a.def); def < a.def {
				nulls++
			}
		}
	}
	v.Len = len(v.Nulls)
	return nulls
}

// markOffsets returns how many items the lists have between them.
func (a *assembler) markOffsets(v *columnar.Vector) int {
	c, items, count := a.chunk, a.items(), int32(0)
	v.Offsets = v.Offsets[:0]
	for i, rep := range c.reps[:c.taken] {
		if rep <= a.rep && c.defs[i] >= a.present {
			v.Offsets = append(v.Offsets, count)
		}
		if rep <= items.rep && c.defs[i] >= items.present {
			count++
		}
	}
	v.Offsets = append(v.Offsets, count)
	return int(count)
}

// spread moves values apart, to leave a zero for each null.
func spread[T any](values *[]T, nulls []bool) {
	var zero T
	next := len(*values)
	columnar.Extend(values, len(nulls)-next)
	s := *values
	for i := len(s) - 1; i >= next; i-- {
		if nulls[i] {
			s[i] = zero
		} else {
			next--
			s[i] = s[next]
		}
	}
}

func (c *chunk) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %.200q: %w", c.path, err)
}
