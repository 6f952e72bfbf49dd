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
	errTruncated = errors.New("the data is truncated or damaged: it ends inside a value")
	errDamaged   = errors.New("the data is damaged")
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
		key.SetZero()
		elem.SetZero()
		if err := d.values(s.key, addressOf(key), 1, depth); err != nil {
			return err
		}
		before := m.Len()
		if err := d.values(s.elem, addressOf(elem), 1, depth); err != nil {
			return err
		}
		if m.SetMapIndex(key, elem); m.Len() == before {
			return errKeysCollide
		}
	}
	return nil
}

var errKeysCollide = errors.New("two keys of a map are equal: the data is damaged, or the keys differed only in what was not kept")

// maxSkipCalls bounds the stack under a dropped field, where a stored schema
// and not a Go type says how many calls each level of a value takes.
const maxSkipCalls = 8 * MaxDepth

// skip passes over one value of a plan that has no type.
func (d *decoder) skip(pl *plan, calls int) (err error) {
	if calls > maxSkipCalls {
		return errTooDeep
	}
	for i := range pl.steps {
		s, parts := &pl.steps[i], 0
		switch s.op {
		case opRaw:
			if _, ok := d.take(s.n); !ok {
				err = errTruncated
			}
		case opBool:
			_, err = d.flag(1)
		case opEmpty:
			_, err = d.flag(0)
		case opString, opMarshal:
			_, err = d.blob()
		case opTime:
			_, err = d.time()
		case opDrop:
			parts = 1
		case opRepeat:
			parts = s.n
		default:
			parts, err = d.count(s)
		}
		for ; parts > 0 && err == nil; parts-- {
			if s.op == opMap {
				err = d.skip(s.key, calls+1)
			}
			if err == nil {
				err = d.skip(s.elem, calls+1)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
