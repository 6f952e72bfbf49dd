package operators

import (
	"math"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/kernels"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/task"
)

// A bundle is a sorter's entry with several records of one key: their encodings, and then a byte that counts them.
const (
	maxBundleBytes  = 2 << 10
	maxBundlerBytes = 48 << 20
	// If it has seen so many keys and hardly any twice, a bundler rests for restFactor times as many records.
	bundlerTrial      = 1 << 17
	prefetchedRecords = 32
)

// bundler finds the records of each key by hashing, which is much cheaper than
// sorting them, so that a sorter has fewer entries.
type bundler[K, T any] struct {
	keyed[K, T]
	sorter    *sorter[T]
	allowance *memory.Allowance
	packer    *hashtable.Keys[K]
	form      hashtable.Form
	keys      []K
	resting   int
	// room is the bytes at which it flushes. Its slices may have grown to twice as much.
	room int
	held
}

// held is the records that a bundler has taken.
type held struct {
	// Record i has the key ids[i], and unless it is dense, is in values from ends[i] until ends[i+1].
	index  *hashtable.Index
	ids    []int32
	ends   []int
	values []byte
	// order lists the records key by key, and places has where each key's end in that.
	order, places     []int32
	canonical, bundle []byte
}

func newHeld() held { return held{index: hashtable.New(), ends: []int{0}} }

func newBundler[K, T any](in keyed[K, T], s *sorter[T], allowance *memory.Allowance) *bundler[K, T] {
	s.bundled = true
	return &bundler[K, T]{
		keyed: in, sorter: s, allowance: allowance, packer: hashtable.NewKeys(in.encoding), form: hashtable.NewForm(in.encoding),
		room: int(min(allowance.Share()/2, maxBundlerBytes)), held: newHeld(),
	}
}

// takes reports whether so many records are to be added here, and not to the sorter.
func (b *bundler[K, T]) takes(records int) bool {
	resting := b.resting > 0
	b.resting = max(0, b.resting-records)
	return !resting
}

func (b *bundler[K, T]) add(batch []T) (err error) {
	before := len(b.ids)
	b.keys, b.ids = b.keysOf(batch, b.keys), doubled(b.ids, len(batch))[:before+len(batch)]
	b.index.Find(b.packer.Pack(b.keys), nil, b.ids[before:])
	if b.sorter.dense {
		raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(batch))), len(batch)*b.width())
		b.values = append(doubled(b.values, len(raw)), raw...)
	} else {
		b.values, b.ends = doubled(b.values, b.sorter.codec.Size(batch)), doubled(b.ends, len(batch))
		for i := range batch {
			if b.values, err = b.sorter.codec.Append(b.values, &batch[i]); err != nil {
				return err
			}
			b.ends = append(b.ends, len(b.values))
		}
	}
	if used := len(b.values) + 8*len(b.ids) + 8*len(b.ends) + b.index.Size(); used > b.room || !b.allowance.Fits(b.size()) || b.index.Len() >= bundlerTrial && b.inVain() {
		return b.flush()
	}
	return nil
}

// size is the bytes held, with those that arranging takes.
func (b *bundler[K, T]) size() int64 {
	return int64(cap(b.values) + 8*cap(b.ids) + 8*cap(b.ends) + b.index.Size() + 4*cap(b.places) + cap(b.bundle))
}

// width is the size of a dense record.
func (*bundler[K, T]) width() int { return int(unsafe.Sizeof(*new(T))) }

// doubled returns a slice with room for n more, having copied it less often than append would.
func doubled[E any](s []E, n int) []E {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(memory.Table[E](0, max(len(s)+n, 2*len(s))), s...)
}

func (b *bundler[K, T]) inVain() bool { return b.index.Len() > len(b.ids)*9/10 }

// flush gives the sorter all that it holds.
func (b *bundler[K, T]) flush() error {
	b.arrange()
	from := 0
	for id, until := range b.places {
		b.canonical = b.form.AppendCanonical(b.canonical[:0], b.index.Key(int32(id)))
		if err := b.send(from, int(until)); err != nil {
			return err
		}
		from = int(until)
	}
	if b.inVain() {
		b.resting = restFactor * len(b.ids)
	}
	if b.resting > 0 || b.index.Size() > b.room/2 || !b.allowance.Fits(b.size()) {
		b.allowance.Release()
		b.held = newHeld()
		return nil
	}
	b.index.Clear()
	b.ids, b.ends, b.values = b.ids[:0], b.ends[:1], b.values[:0]
	return nil
}

func (b *bundler[K, T]) arrange() {
	b.order, b.places = task.Resize(b.order, len(b.ids)), task.Resize(b.places, b.index.Len())
	order, places := b.order, b.places
	clear(places)
	for _, id := range b.ids {
		places[id]++
	}
	start := int32(0)
	for id, count := range places {
		places[id], start = start, start+count
	}
	for i, id := range b.ids {
		order[places[id]] = int32(i)
		places[id]++
	}
}

// send makes bundles of the current key's records, which are a part of order.
func (b *bundler[K, T]) send(from, until int) error {
	for from < until {
		bundle, n, largest := b.bundle[:0], 0, 0
		for ; from < until && n < math.MaxUint8 && len(bundle) < maxBundleBytes; from, n = from+1, n+1 {
			if from%prefetchedRecords == 0 {
				b.prefetch(b.order[min(len(b.order), from+prefetchedRecords):min(len(b.order), from+2*prefetchedRecords)])
			}
			value := b.valueOf(int(b.order[from]))
			bundle, largest = append(bundle, value...), max(largest, len(value))
		}
		bundle = append(bundle, byte(n))
		b.bundle = bundle
		if err := b.sorter.addEntry(b.canonical, b.bundle, largest); err != nil {
			return err
		}
	}
	return nil
}

func (b *bundler[K, T]) valueOf(record int) []byte {
	if b.sorter.dense {
		return b.values[record*b.width():][:b.width()]
	}
	return b.values[b.ends[record]:b.ends[record+1]]
}

func (b *bundler[K, T]) prefetch(records []int32) {
	start := unsafe.Pointer(unsafe.SliceData(b.values))
	if b.sorter.dense {
		kernels.PrefetchAt(start, uintptr(b.width()), len(b.ids), records)
		return
	}
	var values [prefetchedRecords]unsafe.Pointer
	for i, record := range records {
		values[i] = unsafe.Pointer(unsafe.SliceData(b.values[b.ends[record]:]))
	}
	kernels.PrefetchEach(values[:len(records)])
}

func (b *bundler[K, T]) close() error {
	defer b.allowance.Release()
	return b.flush()
}
