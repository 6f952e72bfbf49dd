package columnar

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"unsafe"
)

// Vector is some values of one column. A null has a place like any other value,
// whose content means nothing. The slices are reused; the strings are never changed.
type Vector struct {
	Len   int
	Nulls []bool // may be empty if there are none

	Ints    []int64
	Floats  []float64
	Strings []string
	Bigs    []*big.Int // where not nil, in place of an Int; may be shorter
	Nanos   []int64    // beyond the Unit of a Timestamp; may be empty

	Offsets  []int32 // Len+1 of them, from 0
	Children []Vector

	block []byte // room for copies of strings
}

// NewVector returns an empty vector with the children that t has.
func NewVector(t Type) Vector {
	v := Vector{Children: make([]Vector, len(t.Fields))}
	if t.Kind == List || t.Kind == Map {
		v.Offsets = []int32{0}
	}
	for i, field := range t.Fields {
		v.Children[i] = NewVector(field)
	}
	return v
}

// Reset empties v and its children.
func (v *Vector) Reset() {
	clear(v.Strings)
	v.Len, v.Nulls, v.Ints, v.Floats, v.Strings = 0, v.Nulls[:0], v.Ints[:0], v.Floats[:0], v.Strings[:0]
	v.Bigs, v.Nanos, v.Offsets = nil, v.Nanos[:0], v.Offsets[:min(1, len(v.Offsets))]
	for i := range v.Children {
		v.Children[i].Reset()
	}
}

// IsNull reports whether value i is null.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// HasNulls reports whether any value is null.
func (v *Vector) HasNulls() bool { return strings.IndexByte(TextOf(v.Nulls), 1) >= 0 }

// Items is where list or map i is in the children.
func (v *Vector) Items(i int) (from, to int) { return int(v.Offsets[i]), int(v.Offsets[i+1]) }

// Weight is about how many bytes some values take, uncompressed.
func (v *Vector) Weight(from, to int) int {
	weight := 8 * (to - from)
	switch {
	case len(v.Strings) > 0:
		for _, s := range v.Strings[from:to] {
			weight += len(s)
		}
	case len(v.Offsets) > 0:
		from, to = int(v.Offsets[from]), int(v.Offsets[to])
	case len(v.Children) > 0:
		weight = 0
	}
	for i := range v.Children {
		weight += v.Children[i].Weight(from, to)
	}
	return weight
}

// AppendNull appends to a vector that has a place in Nulls for each value.
func (v *Vector) AppendNull(t *Type) {
	v.Len, v.Nulls = v.Len+1, append(v.Nulls, true)
	switch t.Kind {
	case List, Map:
		v.Offsets = append(v.Offsets, int32(v.Children[0].Len))
	case Struct:
		for i := range t.Fields {
			v.Children[i].AppendNull(&t.Fields[i])
		}
	default:
		v.appendZero(t.Kind)
	}
}

// appendZero fills the place of a null that is a single value.
func (v *Vector) appendZero(kind Kind) {
	switch {
	case kind > Float:
		v.Strings = append(v.Strings, "")
	case kind == Float:
		v.Floats = append(v.Floats, 0)
	default:
		v.Ints = append(v.Ints, 0)
	}
}

const blockSize = 32 << 10

// keep copies s, so that it does not hold on to the larger block that it may be cut from.
func (v *Vector) keep(s string) string {
	if len(s) == 0 || len(s) > blockSize/8 {
		return strings.Clone(s)
	}
	if len(s) > cap(v.block)-len(v.block) {
		v.block = make([]byte, 0, min(blockSize, 2*cap(v.block)+16*len(s)))
	}
	v.block = append(v.block, s...)
	return TextOf(v.block[len(v.block)-len(s):])
}

// Extend makes s longer by n, and returns the new part, whose content is left over.
func Extend[T any](s *[]T, n int) []T {
	*s = slices.Grow(*s, n)[:len(*s)+n]
	return (*s)[len(*s)-n:]
}

// TextOf is the memory of b as a string, with no copy.
func TextOf[B ~byte | ~bool](b []B) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(b))), len(b))
}

// BytesOf is the memory of s, which must not be changed.
func BytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// HalfFloat is the value of a float of 16 bits. The libraries misread the subnormal ones.
func HalfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	return math.Copysign(f, float64(int16(bits)))
}
