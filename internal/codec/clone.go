package codec

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

const (
	// textBlock bounds the memory that one surviving string keeps alive.
	textBlock = 16 << 10
	// longText is the length from which a string gets its own allocation.
	longText = textBlock / 16
)

// A cloner replaces all that a shallow copy shares with its original. The
// values must be free of cycles.
type cloner struct {
	block    []byte // the unused part of the current block
	textLeft int    // bytes of strings still to copy
}

func (c *cloner) values(pl *plan, first unsafe.Pointer, n int) error {
	holders := pl.holders
	if len(holders) == 0 {
		return nil
	}
	for i := range n {
		for j := range holders {
			s := &holders[j]
			p := unsafe.Add(first, i*pl.size+s.offset)
			if s.op == opString {
				*(*string)(p) = c.text(*(*string)(p))
			} else if err := c.compound(s, p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cloner) text(s string) string {
	left := c.textLeft
	c.textLeft -= len(s)
	if len(s) == 0 || len(s) >= longText {
		return strings.Clone(s)
	}
	if len(s) > len(c.block) {
		c.block = make([]byte, max(len(s), min(left, textBlock)))
	}
	owned := c.block[:len(s)]
	c.block = c.block[len(s):]
	copy(owned, s)
	return unsafe.String(&owned[0], len(owned))
}

func (c *cloner) compound(s *step, p unsafe.Pointer) error {
	switch s.op {
	case opRepeat:
		return c.values(s.elem, p, s.n)
	case opMarshal:
		return remarshal(s, p)
	}
	target := *(*unsafe.Pointer)(p)
	switch {
	case target == nil:
		return nil
	case s.op == opMap:
		return c.entries(s, p)
	case s.op == opSlice:
		return c.slice(s, p)
	}
	fresh := reflect.New(s.elem.typ)
	fresh.Elem().Set(reflect.NewAt(s.elem.typ, target).Elem())
	*(*unsafe.Pointer)(p) = fresh.UnsafePointer()
	return c.values(s.elem, fresh.UnsafePointer(), 1)
}

func (c *cloner) slice(s *step, p unsafe.Pointer) error {
	old := *(*typeinfo.Slice)(p)
	*(*typeinfo.Slice)(p) = typeinfo.Slice{}
	fresh := s.makeSlice(p, old.Len)
	if size := old.Len * s.elem.size; s.elem.flat {
		copy(bytesAt(fresh, size), bytesAt(old.Data, size))
	} else {
		reflect.Copy(reflect.NewAt(s.typ, p).Elem(), reflect.NewAt(s.typ, unsafe.Pointer(&old)).Elem())
	}
	return c.values(s.elem, fresh, old.Len)
}

func (c *cloner) entries(s *step, p unsafe.Pointer) error {
	old := reflect.NewAt(s.typ, p).Elem()
	fresh := reflect.MakeMapWithSize(s.typ, old.Len())
	err := s.eachEntry(old, func(key, elem reflect.Value) error {
		if err := c.values(s.key, addressOf(key), 1); err != nil {
			return err
		}
		if err := c.values(s.elem, addressOf(elem), 1); err != nil {
			return err
		}
		fresh.SetMapIndex(key, elem)
		return nil
	})
	if err == nil {
		old.Set(fresh)
	}
	return err
}

func remarshal(s *step, p unsafe.Pointer) error {
	if s.marshaler.Frozen {
		return nil
	}
	encoded, err := s.marshaler.Append(nil, p)
	if err != nil {
		return err
	}
	fresh := reflect.New(s.typ)
	if err := s.marshaler.Unmarshal(encoded, fresh.UnsafePointer()); err != nil {
		return err
	}
	reflect.NewAt(s.typ, p).Elem().Set(fresh.Elem())
	return nil
}
