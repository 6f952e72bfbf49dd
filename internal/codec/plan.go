package codec

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// A plan maps the encoding of one type onto its memory. A plan for a dropped
// field has no type, and its offsets mean nothing.
type plan struct {
	typ      reflect.Type
	size     int    // in memory
	minBytes int    // when encoded; at least 1
	steps    []step // in the order of the encoding
	holders  []step // the steps that lead to more memory
	flat     bool   // bools and numbers alone
	timed    bool   // a time lies in place
}

type op uint8

const (
	opRaw   op = iota // n bytes of numbers, the same in memory and encoded
	opBool            // one byte that must be 0 or 1
	opEmpty           // the zero byte of a value that has no content
	opString
	opTime
	opRepeat // n values of elem, in place
	opSlice
	opMap
	opPointer
	opMarshal
	opDrop // a stored value of elem that has no field any more
)

type step struct {
	op        op
	offset    int
	n         int
	elem, key *plan
	typ       reflect.Type // of a slice, map or marshaler
	marshaler *typeinfo.Marshaler
}

// dense reports whether a value's memory is its encoding.
func (p *plan) dense() bool {
	return len(p.steps) == 1 && p.steps[0].op == opRaw && p.steps[0].n == p.size
}

// add appends s, as part of the last step if both are raw and adjacent.
func (p *plan) add(s step) {
	if last := len(p.steps) - 1; last >= 0 && s.op == opRaw {
		if prev := &p.steps[last]; prev.op == opRaw && p.typ != nil && prev.offset+prev.n == s.offset {
			prev.n += s.n
			return
		}
	}
	p.steps = append(p.steps, s)
}

// maxInlined keeps plans linear in the size of their schema.
const maxInlined = 32

// embed appends the steps for n values of part that lie in place from offset.
func (p *plan) embed(part *plan, offset, n int) {
	switch {
	case part.dense():
		p.add(step{op: opRaw, offset: offset, n: n * part.size})
	case n == 1 && len(part.steps) <= maxInlined:
		for _, s := range part.steps {
			s.offset += offset
			p.add(s)
		}
	default:
		p.add(step{op: opRepeat, offset: offset, n: n, elem: part})
	}
}

// finish derives the rest of the plan from its steps.
func (p *plan) finish() {
	const beyondAnyInput = 1 << 60 // stored array lengths could overflow the sum
	p.flat = p.typ != nil && !typeinfo.ContentsOf(p.typ).Pointers
	for _, s := range p.steps {
		least, holds := 1, false
		switch s.op {
		case opRaw:
			least = s.n
		case opTime:
			least, p.timed = timeBytes, true
		case opDrop:
			least = s.elem.minBytes
		case opRepeat:
			least = min(s.n, beyondAnyInput/s.elem.minBytes) * s.elem.minBytes
			holds = len(s.elem.holders) > 0
			p.flat, p.timed = p.flat && s.elem.flat, p.timed || s.elem.timed
		case opMarshal:
			if s.typ != nil {
				contents := typeinfo.ContentsOf(s.typ)
				holds = contents.Strings || contents.Mutable || s.marshaler.Frozen
			}
			p.flat = false
		case opString, opSlice, opMap, opPointer:
			holds = true
		}
		p.minBytes = min(p.minBytes+least, beyondAnyInput)
		if holds {
			p.holders = append(p.holders, s)
		}
	}
}

// makeSlice sets the nil slice at p to n zero elements, and returns the first.
func (s *step) makeSlice(p unsafe.Pointer, n int) unsafe.Pointer {
	header := (*typeinfo.Slice)(p)
	if s.elem.flat || n == 0 {
		words := make([]uint64, (n*s.elem.size+7)/8)
		*header = typeinfo.Slice{Data: base(words), Len: n, Cap: n}
	} else {
		reflect.NewAt(s.typ, p).Elem().Grow(n)
		header.Len = n
	}
	return header.Data
}

// eachEntry calls visit with a shallow copy of each entry of m. The copies are
// overwritten by the next entry's.
func (s *step) eachEntry(m reflect.Value, visit func(key, elem reflect.Value) error) error {
	key, elem := reflect.New(s.key.typ).Elem(), reflect.New(s.elem.typ).Elem()
	for entries := m.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		elem.SetIterValue(entries)
		if err := visit(key, elem); err != nil {
			return err
		}
	}
	return nil
}

func addressOf(v reflect.Value) unsafe.Pointer { return unsafe.Pointer(v.UnsafeAddr()) }

// MaxDepth is how many pointers, slices and maps may lie one behind another in
// a value, and so the length of the longest linked list.
const MaxDepth = 100_000

var errTooDeep = fmt.Errorf("the value is cyclic or nests more than %d deep", MaxDepth)

// A trail is the way from a record down to the part being walked. It finds a
// cycle within three laps, by Brent's method: MaxDepth alone would let a small
// cycle of large values fill the memory first.
type trail struct {
	depth int
	mark  unsafe.Pointer
}

// follow extends the trail by a reference. Its id is the address of a pointer
// or slice, or a map's own identity.
func (t trail) follow(id unsafe.Pointer) (trail, error) {
	if id == t.mark || t.depth == MaxDepth {
		return t, errTooDeep
	}
	if t.depth++; t.depth&(t.depth-1) == 0 {
		t.mark = id
	}
	return t, nil
}
