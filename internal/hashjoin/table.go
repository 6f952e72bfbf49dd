// Package hashjoin is a hybrid hash join that knows no record type.
//
// One side's records go into a Table, and the other's probe it. A Table that
// passes its allowance keeps some hash partitions in memory and writes the others
// to disk, as the probing side then does with its records of those partitions.
// Each such pair is joined afterwards in the same way, building on the smaller
// of the two. A pair that dividing does not shrink, because one key fills both,
// is joined a memory-load at a time.
package hashjoin

import (
	"context"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/spill"
)

const (
	// overhead is about what a Table takes for each record, beside the record.
	overhead = 56
	// stride is how many of a Table's records are handled together.
	stride = 1024
	none   = -1
)

// Side describes the records of one input.
type Side struct {
	// Kind is a Batch of their type.
	Kind records.Batch
	// NewKeys returns what gives a batch's keys in table form, for one goroutine.
	NewKeys func() func(records.Batch) []string
}

// Table is records by key. Once sealed it can be probed from many goroutines.
type Table struct {
	side      Side
	keysOf    func(records.Batch) []string
	disk      *spill.Disk
	allowance *memory.Allowance
	// unique keeps only the last record of each key.
	unique bool
	// lasting is set for a table that outlives its probes. It is all in memory or all on disk.
	lasting bool

	resident
	added int64

	// The partitions from inMemory on are in spilled, which is nil while all are in memory.
	divider  spill.Divider
	inMemory int
	spilled  *spill.Partitions

	ids, picked []int32
	places      [][]int32
	subset      records.Batch
	subsetKeys  []string
}

// resident is the records in memory. Until a key repeats, its id is its record's place.
type resident struct {
	index *hashtable.Index
	rows  records.Batch
	// latest is each key's last record, and earlier each record's predecessor, once a key has repeated.
	latest, earlier []int32
	indirect        int
}

func newTable(side Side, disk *spill.Disk, allowance *memory.Allowance, level int, unique bool) *Table {
	t := &Table{
		side: side, keysOf: side.NewKeys(), disk: disk, allowance: allowance, unique: unique,
		divider: spill.NewDivider(level, allowance.Share()), subset: side.Kind.New(),
	}
	t.clear()
	return t
}

func (t *Table) clear() { t.resident = resident{index: hashtable.New(), rows: t.side.Kind.New()} }

// Needs is about the memory that a Table of some records takes.
func Needs(volume spill.Volume) int64 { return volume.Bytes + overhead*volume.Records }

// Expect says what will be added, so that the Table need neither grow nor find
// out by trying what fits.
func (t *Table) Expect(volume spill.Volume) {
	need, rows := Needs(volume), volume.Records
	if !t.allowance.Fits(need) || rows > math.MaxInt32/4 {
		if t.unique {
			return // it may have few keys
		}
		t.startSpilling()
		room := max(0, t.allowance.Share()*3/4-2*t.divider.Lanes())
		t.inMemory = min(t.inMemory/2, int(int64(t.divider.FanOut)*room/need))
		if rows = rows * int64(t.inMemory) / int64(t.divider.FanOut) * 9 / 8; !t.allowance.Fits(need/volume.Records*rows) || t.lasting {
			t.inMemory, rows = 0, 0
		}
	}
	t.rows.Grow(int(rows))
	t.index.Reserve(int(rows))
}

// Add adds a batch, whose records it may keep.
func (t *Table) Add(batch records.Batch) error {
	t.added += int64(batch.Len())
	for !t.fits(batch.Len()) {
		if err := t.evict(t.partitionsInMemory() / 2); err != nil {
			return err
		}
	}
	return t.place(batch, t.keysOf(batch))
}

func (t *Table) partitionsInMemory() int {
	switch {
	case t.lasting:
		return 0
	case t.spilled == nil:
		return t.divider.FanOut
	}
	return t.inMemory
}

// fits reports whether there is room for n more records, or nothing is gained by spilling.
func (t *Table) fits(n int) bool {
	if t.rows.Len() == 0 || t.unique && t.rows.Len() == 1 {
		return true
	}
	if t.unique && t.indirect > 0 && t.size(n) > t.allowance.Share() {
		// Records that were replaced still count. Weighing again must free enough to be worth it.
		if t.indirect = t.rows.Size() - t.rows.Len()*t.rows.Width(); t.size(n) > t.allowance.Share()*3/4 {
			return false
		}
	}
	size := t.size(n)
	return t.rows.Len() < math.MaxInt32/4 && (size <= t.allowance.Held() || t.allowance.Fits(size))
}

// size is the bytes held once n more records have been added.
func (t *Table) size(n int) int64 {
	size := int64(t.rows.Cap()*t.rows.Width() + t.index.Size() + 4*cap(t.latest) + 4*cap(t.earlier))
	if t.spilled != nil {
		n = n * t.inMemory / t.divider.FanOut
	}
	if t.rows.Len()+n > t.rows.Cap() && t.rows.Cap() > 2*n {
		size += size / 2
	}
	if t.spilled != nil {
		size += t.divider.Lanes()
	}
	return size + int64(t.indirect)
}

// place puts each record in memory or on disk.
func (t *Table) place(batch records.Batch, keys []string) error {
	if t.spilled == nil && !t.unique {
		t.insert(batch, keys)
		return nil
	}
	if t.subset.Reset(); t.spilled == nil {
		t.subset.Extend(batch)
	} else {
		var err error
		if t.picked, err = t.divide(batch, keys, t.spilled, &t.places, t.picked); err != nil {
			return err
		}
		t.subset.Gather(batch, t.picked)
		t.subsetKeys = t.subsetKeys[:0]
		for _, i := range t.picked {
			t.subsetKeys = append(t.subsetKeys, keys[i])
		}
		keys = t.subsetKeys
	}
	// The records that stay must not pin the blocks of strings that they share with the others.
	err := t.subset.Detach()
	if err == nil {
		t.insert(t.subset, keys)
	}
	return err
}

// divide writes the records of the partitions that are on disk to spilled, and
// lists the others in the memory of picked.
func (t *Table) divide(batch records.Batch, keys []string, spilled *spill.Partitions, scratch *[][]int32, picked []int32) ([]int32, error) {
	*scratch, picked = t.divider.Divide(keys, *scratch), picked[:0]
	for partition, places := range *scratch {
		if partition < t.inMemory {
			picked = append(picked, places...)
		} else if err := spilled.Add(partition, batch, places); err != nil {
			return nil, err
		}
	}
	return picked, nil
}

func (t *Table) insert(batch records.Batch, keys []string) {
	t.ids = slices.Grow(t.ids[:0], len(keys))[:len(keys)]
	fresh, first := t.index.Find(keys, nil, t.ids), int32(t.rows.Len())
	t.indirect += batch.Size() - batch.Len()*batch.Width()
	if t.unique {
		t.rows.Grow(len(fresh))
		t.rows.Put(t.ids, batch)
		return
	}
	t.rows.Grow(len(keys))
	t.rows.Extend(batch)
	if t.earlier == nil {
		if len(fresh) == len(keys) {
			return
		}
		t.latest, t.earlier = make([]int32, first, t.rows.Cap()), make([]int32, first, t.rows.Cap())
		for row := range first {
			t.latest[row], t.earlier[row] = row, none
		}
	}
	for range fresh {
		t.latest = append(t.latest, none)
	}
	for i, id := range t.ids {
		t.earlier, t.latest[id] = append(t.earlier, t.latest[id]), first+int32(i)
	}
}

// last is a key's last record, and before the one before a record, or none.
func (r *resident) last(id int32) int32 {
	if r.earlier == nil {
		return id
	}
	return r.latest[id]
}

func (r *resident) before(row int32) int32 {
	if r.earlier == nil {
		return none
	}
	return r.earlier[row]
}

// each passes the records of the keys that are wanted to visit, with their keys, at most limit at a time.
func (r *resident) each(limit int, wanted func(id int32) bool, visit func(records.Batch, []string) error) error {
	var rows []int32
	var keys []string
	batch := r.rows.New()
	flush := func() error {
		batch.Reset()
		batch.Gather(r.rows, rows)
		all := keys
		rows, keys = rows[:0], keys[:0]
		return visit(batch, all)
	}
	for id := range r.index.End() {
		for row := r.last(id); row != none && (wanted == nil || wanted(id)); row = r.before(row) {
			if rows, keys = append(rows, row), append(keys, r.index.Key(id)); len(rows) >= limit {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return flush()
}

// width is the mean size of the records.
func (r *resident) width() int { return r.rows.Width() + r.indirect/max(1, r.rows.Len()) }

// batchLimit is how many records of a size make a batch.
func batchLimit(width int) int { return max(1, min(stride, (256<<10)/max(1, width))) }

func (t *Table) startSpilling() {
	if t.spilled == nil {
		t.spilled, t.inMemory = t.disk.NewPartitions(t.divider.FanOut, t.side.Kind), t.divider.FanOut
	}
}

// evict leaves so many partitions in memory.
func (t *Table) evict(inMemory int) error {
	t.startSpilling()
	old := t.resident
	t.inMemory = inMemory
	t.clear()
	t.allowance.Release()
	return old.each(batchLimit(old.width()), nil, t.place)
}

// Seal ends a run of Adds, before the Table is probed or read.
func (t *Table) Seal() error {
	t.subset, t.subsetKeys = t.subset.New(), nil
	if !t.fits(0) {
		if err := t.evict(0); err != nil {
			return err
		}
	}
	if t.spilled == nil {
		return nil
	}
	return t.spilled.Flush()
}

// Spill moves all of a sealed Table to disk, and returns the bytes that this frees.
func (t *Table) Spill() (int64, error) {
	held := t.allowance.Held()
	if held == 0 {
		return 0, nil
	}
	if err := t.evict(0); err != nil {
		return 0, err
	}
	return held, t.spilled.Flush()
}

// Close frees the Table's memory and its file.
func (t *Table) Close() {
	t.spilled.Close()
	t.clear()
	t.allowance.Release()
}

// load returns a Table of the next level that holds one of some partitions.
func (t *Table) load(ctx context.Context, side Side, from *spill.Partitions, partition int, allowance *memory.Allowance, unique bool) (*Table, error) {
	child := newTable(side, t.disk, allowance, t.divider.Level+1, unique)
	child.Expect(from.Volume(partition))
	err := from.Read(ctx, partition, child.Add)
	if err == nil {
		err = child.Seal()
	}
	if err != nil {
		child.Close()
		return nil, err
	}
	return child, nil
}
