package codec

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"reflect"
	"time"
	"unsafe"
)

var (
	errTruncated   = errors.New("the data is truncated or damaged: it ends inside a value")
	errDamaged     = errors.New("the data is damaged")
	errKeysCollide = errors.New("two keys of a map are equal: the data is damaged, or they differed in a dropped field")
)

type decoder struct {
	src []byte
	pos int
	// unclaimed is the input that no count read so far has spoken for. Testing
	// each count against the rest of the input would not do: nested counts could
	// each ask for all of it.
	unclaimed int
	// text is the unused part of a batch's block of strings, nil outside a batch.
	text []byte
	// ownZones gives each time that is not UTC a Location of its own.
	ownZones bool
}

func newDecoder(src []byte) decoder { return decoder{src: src, unclaimed: len(src)} }

// claim reports whether the input can hold count more values of minBytes each.
// It comes before any allocation for them.
func (d *decoder) claim(count uint64, minBytes int) bool {
	overflow, total := bits.Mul64(count, uint64(minBytes))
	if overflow != 0 || total > uint64(min(d.unclaimed, len(d.src)-d.pos)) {
		return false
	}
	d.unclaimed -= int(total)
	return true
}

func (d *decoder) take(n int) ([]byte, bool) {
	rest := d.src[d.pos:]
	if n > len(rest) {
		return nil, false
	}
	d.pos += n
	return rest[:n], true
}

func (d *decoder) uvarint() (uint64, error) {
	v, n := binary.Uvarint(d.src[d.pos:])
	if n <= 0 {
		return 0, errTruncated
	}
	d.pos += n
	return v, nil
}

// flag reads a byte that may not exceed limit.
func (d *decoder) flag(limit byte) (byte, error) {
	if d.pos == len(d.src) {
		return 0, errTruncated
	}
	b := d.src[d.pos]
	if b > limit {
		return 0, errDamaged
	}
	d.pos++
	return b, nil
}

// blob returns a part of the input.
func (d *decoder) blob() ([]byte, error) {
	rest := d.src[d.pos:]
	n, width := binary.Uvarint(rest)
	if width <= 0 || n > uint64(len(rest)-width) {
		return nil, errTruncated
	}
	d.pos += width + int(n)
	return rest[width:][:n], nil
}

// ownedBlob returns a copy of a blob, or nil for an empty one.
func (d *decoder) ownedBlob() ([]byte, error) {
	b, err := d.blob()
	switch {
	case len(b) == 0:
		return nil, err
	case d.text == nil:
		owned := make([]byte, len(b))
		copy(owned, b)
		return owned, nil
	case len(b) > len(d.text):
		return nil, errDamaged
	}
	owned := d.text[:len(b):len(b)]
	d.text = d.text[len(b):]
	copy(owned, b)
	return owned, nil
}

// batch decodes what follows the count of a batch that is not an image.
func (d *decoder) batch(pl *plan, first unsafe.Pointer, n int) error {
	header, ok := d.take(8)
	if !ok {
		return errTruncated
	}
	text := binary.LittleEndian.Uint64(header)
	if !d.claim(text, 1) {
		return errTruncated
	}
	d.text = make([]byte, text)
	if err := d.values(pl, first, n, 0); err != nil {
		return err
	}
	if len(d.text) != 0 {
		return errDamaged
	}
	return nil
}

// values decodes into the n zero values that start at first.
func (d *decoder) values(pl *plan, first unsafe.Pointer, n, depth int) (err error) {
	if pl.dense() {
		return d.raw(first, n*pl.size)
	}
	steps := pl.steps
	for i := range n {
		value := unsafe.Add(first, i*pl.size)
		for j := range steps {
			s := &steps[j]
			p := unsafe.Add(value, s.offset)
			switch s.op {
			case opRaw:
				if rest := d.src[d.pos:]; s.n == 8 && len(rest) >= 8 {
					*(*[8]byte)(p) = [8]byte(rest)
					d.pos += 8
					continue
				}
				err = d.raw(p, s.n)
			case opBool:
				*(*byte)(p), err = d.flag(1)
			case opEmpty:
				_, err = d.flag(0)
			case opString:
				var b []byte
				b, err = d.ownedBlob()
				*(*string)(p) = unsafe.String(unsafe.SliceData(b), len(b))
			case opTime:
				*(*time.Time)(p), err = d.time()
			default:
				err = d.compound(s, p, depth)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) raw(p unsafe.Pointer, n int) error {
	b, ok := d.take(n)
	if !ok {
		return errTruncated
	}
	copy(bytesAt(p, n), b)
	return nil
}

// count reads what starts a pointer, slice or map: how many values or entries
// follow, or -1 for nil.
func (d *decoder) count(s *step) (int, error) {
	n, err := d.uvarint()
	switch {
	case n == 0:
		return -1, err
	case s.op != opPointer:
		n--
	case n != 1:
		return 0, errDamaged
	}
	minBytes := s.elem.minBytes
	if s.op == opMap {
		minBytes += s.key.minBytes
	}
	if !d.claim(n, minBytes) {
		return 0, errTruncated
	}
	return int(n), nil
}

func (d *decoder) compound(s *step, p unsafe.Pointer, depth int) error {
	switch s.op {
	case opRepeat:
		return d.values(s.elem, p, s.n, depth)
	case opDrop:
		return d.skip(s.elem, 0)
	case opMarshal:
		b, err := d.ownedBlob()
		if err != nil {
			return err
		}
		return s.marshaler.Unmarshal(b, p)
	}
	n, err := d.count(s)
	switch {
	case err != nil || n < 0:
		return err
	case n > 0 && depth == MaxDepth:
		return errTooDeep
	case s.op == opMap:
		return d.entries(s, p, n, depth+1)
	case s.op == opSlice:
		return d.values(s.elem, s.makeSlice(p, n), n, depth+1)
	}
	target := reflect.New(s.elem.typ).UnsafePointer()
	*(*unsafe.Pointer)(p) = target
	return d.values(s.elem, target, 1, depth+1)
}

func (d *decoder) entries(s *step, p unsafe.Pointer, n, depth int) error {
	m := reflect.MakeMapWithSize(s.typ, n)
	*(*unsafe.Pointer)(p) = m.UnsafePointer()
	if n == 0 {
		return nil
	}
	key, elem := reflect.New(s.key.typ).Elem(), reflect.New(s.elem.typ).Elem()
	for range n {
		if err := d.key(s.key, key, m, depth); err != nil {
			return err
		}
		before := m.Len()
		elem.SetZero()
		if err := d.values(s.elem, addressOf(elem), 1, depth); err != nil {
			return err
		}
		if m.SetMapIndex(key, elem); m.Len() == before {
			return errKeysCollide
		}
	}
	return nil
}

// key decodes the next key of m. Go compares times by their Location's address,
// so a map can hold keys that are encoded alike, and they must stay apart.
func (d *decoder) key(pl *plan, key, m reflect.Value, depth int) error {
	start := *d
	key.SetZero()
	err := d.values(pl, addressOf(key), 1, depth)
	if err == nil && pl.timed && m.MapIndex(key).IsValid() {
		*d = start
		d.ownZones = true
		key.SetZero()
		err = d.values(pl, addressOf(key), 1, depth)
		d.ownZones = false
	}
	return err
}
