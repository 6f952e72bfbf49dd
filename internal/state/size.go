package state

import (
	"slices"
	"unsafe"
)

// size estimates the bytes held. Now and then, at a cost in proportion to the
// writes since, it weighs the values and copies their strings, which may be
// pinning the blocks they were cut from.
func (t *Table[V]) size() (int64, error) {
	values := t.spec.Values
	var zero V
	direct := int(unsafe.Sizeof(zero))
	if (values.HasStrings() || values.Mutable()) && t.writes > (t.indirect+direct*len(t.Values))/64 {
		for chunk := range slices.Chunk(t.Values, 1024) {
			if values.HasStrings() {
				if err := values.Clone(chunk, chunk); err != nil {
					return 0, err
				}
			}
		}
		t.indirect, t.weighed, t.writes = values.Size(t.Values)-direct*len(t.Values), len(t.Values), 0
	}
	size := t.index.Size() + direct*cap(t.Values) + cap(t.flags) + t.indirect
	if t.weighed > 0 {
		size += t.indirect / t.weighed * (len(t.Values) - t.weighed)
	}
	if t.order != nil {
		size += t.order.size()
	}
	return int64(size), nil
}
