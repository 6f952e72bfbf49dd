package state

// size estimates the bytes held. Now and then, at a cost in proportion to the
// writes since, it weighs the values and copies their strings, which may be
// pinning the blocks they were cut from.
func (t *table) size() (int64, error) {
	const chunk = 1024
	contents, direct, n := t.Values.Contents(), int(t.values.size), t.values.slice.length
	if (contents.Strings || contents.Mutable) && max(64*t.writes, t.offered) > t.indirect+direct*n {
		for from := 0; from < n && contents.Strings; from += chunk {
			if err := t.Values.Detach(t.values.at(int32(from)), min(chunk, n-from)); err != nil {
				return 0, err
			}
		}
		t.indirect, t.weighed, t.writes, t.offered = t.Values.Size(t.values.at(0), n)-direct*n, n, 0, 0
	}
	size := t.index.Size() + direct*t.values.slice.capacity + cap(t.flags) + t.indirect
	if t.weighed > 0 {
		size += t.indirect / t.weighed * (n - t.weighed)
	}
	if t.order != nil {
		size += t.order.size()
	}
	return int64(size), nil
}
