package codec

import (
	"encoding/binary"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

type encoder struct {
	out  []byte
	text int // bytes of strings and marshaler blobs so far
}

// values encodes the n values that start at first.
func (e *encoder) values(pl *plan, first unsafe.Pointer, n int, t trail) error {
	if pl.dense() {
		e.out = append(e.out, bytesAt(first, n*pl.size)...)
		return nil
	}
	out, steps := e.out, pl.steps
	for i := range n {
		value := unsafe.Add(first, i*pl.size)
		for j := range steps {
			s := &steps[j]
			p := unsafe.Add(value, s.offset)
			switch s.op {
			case opRaw:
				if s.n == 8 {
					out = binary.LittleEndian.AppendUint64(out, binary.LittleEndian.Uint64((*[8]byte)(p)[:]))
				} else {
					out = append(out, bytesAt(p, s.n)...)
				}
			case opBool:
				out = append(out, *(*byte)(p))
			case opEmpty:
				out = append(out, 0)
			case opString:
				out = appendBlob(out, *(*string)(p))
				e.text += len(*(*string)(p))
			case opTime:
				out = appendTime(out, *(*time.Time)(p))
			default:
				e.out = out
				if err := e.compound(s, p, t); err != nil {
					return err
				}
				out = e.out
			}
		}
	}
	e.out = out
	return nil
}

func appendBlob(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func (e *encoder) compound(s *step, p unsafe.Pointer, t trail) (err error) {
	switch s.op {
	case opRepeat:
		return e.values(s.elem, p, s.n, t)
	case opMarshal:
		return e.marshal(s.marshaler, p)
	}
	// The first word of a pointer, slice or map is nil just if the value is.
	target, n := *(*unsafe.Pointer)(p), 1
	if target == nil {
		e.out = append(e.out, 0)
		return nil
	}
	switch s.op {
	case opMap:
		return e.entries(s, reflect.NewAt(s.typ, p).Elem(), t)
	case opSlice:
		n = (*typeinfo.Slice)(p).Len
		e.out = binary.AppendUvarint(e.out, uint64(n)+1)
	default:
		e.out = append(e.out, 1)
	}
	if n == 0 {
		return nil
	}
	if t, err = t.follow(p); err != nil {
		return err
	}
	return e.values(s.elem, target, n, t)
}

func (e *encoder) entries(s *step, m reflect.Value, t trail) error {
	e.out = binary.AppendUvarint(e.out, uint64(m.Len())+1)
	if m.Len() == 0 {
		return nil
	}
	below, err := t.follow(m.UnsafePointer())
	if err != nil {
		return err
	}
	return s.eachEntry(m, func(key, elem reflect.Value) error {
		if err := e.values(s.key, addressOf(key), 1, below); err != nil {
			return err
		}
		return e.values(s.elem, addressOf(elem), 1, below)
	})
}

func (e *encoder) marshal(m *typeinfo.Marshaler, p unsafe.Pointer) error {
	start := len(e.out)
	out, err := m.Append(e.out, p)
	if err != nil {
		return err
	}
	n := len(out) - start
	var length [binary.MaxVarintLen64]byte
	e.out = slices.Insert(out, start, binary.AppendUvarint(length[:0], uint64(n))...)
	e.text += n
	return nil
}
