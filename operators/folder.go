package operators

import (
	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// folding is how records of type T get into accumulators: they are the user's
// records, or accumulators that a combiner has made of them.
type folding[K, T, A any] struct {
	keyed[K, T]
	addBatch func(accumulators []A, ids []int32, records []T)
}

// folder is one subtask's table of accumulators, by key and space.
type folder[K, T, A any] struct {
	folding[K, T, A]
	store    *state.Store
	table    *state.Table[A]
	packer   *hashtable.Keys[K]
	detacher detacher[T]
	// grows is set if an accumulator can hold more than its own size.
	grows bool
	keys  []K
	ids   []int32
}

func newFolder[K, T, A any](c *task.Context, f folding[K, T, A], spec state.Spec[A]) *folder[K, T, A] {
	return &folder[K, T, A]{
		folding: f, store: c.Store(), table: state.Open(c.Store(), spec), packer: hashtable.NewKeys(f.encoding),
		detacher: newDetacher(f.flow.Codec(), spec.Values.HasStrings()), grows: spec.Values.HasStrings() || spec.Values.Mutable(),
	}
}

// fold adds records to their accumulators, and returns the ids of the new ones.
func (f *folder[K, T, A]) fold(records []T, spaces []int64) (fresh []int32, err error) {
	if records, err = f.detacher.detach(records); err != nil {
		return nil, err
	}
	if f.grows {
		f.store.Offered(f.flow.Codec().Size(records))
	}
	f.keys, f.ids = f.keysOf(records, f.keys), task.Resize(f.ids, len(records))
	if fresh, err = f.table.PutAll(f.packer.Pack(f.keys), spaces, f.ids); err == nil {
		f.addBatch(f.table.Values, f.ids, records)
	}
	return fresh, err
}

// keysAt returns the keys of ids in a table. The slice is good until the next call.
func (f *folder[K, T, A]) keysAt(index *hashtable.Index, ids []int32) ([]K, error) {
	f.keys = task.Resize(f.keys, len(ids))
	return f.keys, f.packer.Unpack(index, ids, f.keys)
}

// detacher copies the strings of records that may end up in state, where they
// would pin the whole blocks that a source cut them from.
type detacher[T any] struct {
	codec  *codec.Codec[T]
	copies []T
}

func newDetacher[T any](records *codec.Codec[T], stateHasStrings bool) detacher[T] {
	if !stateHasStrings || !records.HasStrings() {
		records = nil
	}
	return detacher[T]{codec: records}
}

func (d *detacher[T]) detach(records []T) ([]T, error) {
	if d.codec == nil {
		return records, nil
	}
	d.copies = task.Resize(d.copies, len(records))
	return d.copies, d.codec.Clone(d.copies, records)
}

// copyOf returns a value that shares nothing changeable with v.
func copyOf[V any](values *codec.Codec[V], v V) V {
	if !values.Mutable() {
		return v
	}
	return owned(values, []V{v})[0]
}

// owned replaces all that some values can change by copies.
func owned[V any](values *codec.Codec[V], all []V) []V {
	if values.Mutable() {
		task.Must(values.Clone(all, all))
	}
	return all
}
