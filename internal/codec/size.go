package codec

import (
	"reflect"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// A sizer adds up the memory that values lead to.
type sizer struct {
	text  int // in strings
	bytes int // in everything else
	// estimating is set when only the total matters: marshalers are weighed, and
	// a record that is too deep does not keep the next from being measured.
	estimating bool
}

func (m *sizer) values(pl *plan, first unsafe.Pointer, n int, t trail) error {
	for j := range pl.holders {
		s := &pl.holders[j]
		if s.op == opString {
			text := 0
			for i := range n {
				text += len(*(*string)(unsafe.Add(first, i*pl.size+s.offset)))
			}
			m.text += text
			continue
		}
		for i := range n {
			err := m.compound(s, unsafe.Add(first, i*pl.size+s.offset), t)
			if err != nil && (t.depth > 0 || !m.estimating) {
				return err
			}
		}
	}
	return nil
}

func (m *sizer) compound(s *step, p unsafe.Pointer, t trail) (err error) {
	switch s.op {
	case opRepeat:
		return m.values(s.elem, p, s.n, t)
	case opMarshal:
		if s.marshaler.Frozen {
			m.bytes += (*typeinfo.Frozen)(p).Bytes
		} else if m.estimating {
			encoded, _ := s.marshaler.Append(nil, p)
			m.bytes += len(encoded)
		}
		return nil
	}
	target, n, room := *(*unsafe.Pointer)(p), 1, 1
	switch {
	case target == nil:
		return nil
	case s.op == opMap:
		return m.entries(s, reflect.NewAt(s.typ, p).Elem(), t)
	case s.op == opSlice:
		n, room = (*typeinfo.Slice)(p).Len, (*typeinfo.Slice)(p).Cap
	}
	m.bytes += room * s.elem.size
	if n == 0 {
		return nil
	}
	if t, err = t.follow(p); err != nil {
		return err
	}
	return m.values(s.elem, target, n, t)
}

func (m *sizer) entries(s *step, entries reflect.Value, t trail) error {
	// A Go map has a header, and slots in groups of eight with a control byte
	// each. Between doublings it is from 7/16 to 7/8 full.
	const header, group = 48, 8
	m.bytes += header
	n := entries.Len()
	if n == 0 {
		return nil
	}
	slots := group
	if n > group {
		slots = n * 8 / 5
	}
	m.bytes += slots * (s.key.size + s.elem.size + 1)
	below, err := t.follow(entries.UnsafePointer())
	if err != nil || len(s.key.holders)+len(s.elem.holders) == 0 {
		return err
	}
	return s.eachEntry(entries, func(key, elem reflect.Value) error {
		if err := m.values(s.key, addressOf(key), 1, below); err != nil {
			return err
		}
		return m.values(s.elem, addressOf(elem), 1, below)
	})
}
