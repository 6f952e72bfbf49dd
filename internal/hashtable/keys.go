package hashtable

import (
	"slices"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/keys"
)

// Keys turns typed keys into the strings that an Index takes, and back. A
// string or an 8-byte integer stands for itself, and any other key is its
// canonical encoding. A Keys is for one goroutine.
type Keys[K any] struct {
	encoding *keys.Encoding[K]
	shape    keys.Shape
	packed   []string
	bytes    []byte
	ends     []int
}

// NewKeys returns a Keys for an encoding.
func NewKeys[K any](encoding *keys.Encoding[K]) *Keys[K] {
	return &Keys[K]{encoding: encoding, shape: encoding.Shape()}
}

// Pack returns the table form of each key. They are good until the next call,
// as long as typed is left as it is.
func (k *Keys[K]) Pack(typed []K) []string {
	if k.shape == keys.ShapeString {
		return unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(typed))), len(typed))
	}
	if k.shape == keys.ShapeInt64 {
		k.packed = viewWords(k.packed, unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(typed))), len(typed)))
		return k.packed[:len(typed)]
	}
	k.packed = slices.Grow(k.packed[:0], len(typed))[:len(typed)]
	if len(typed) > 0 && unsafe.Sizeof(typed[0]) == 0 {
		k.bytes = k.encoding.Append(k.bytes[:0], &typed[0]) // the type has only this value
		for i := range k.packed {
			k.packed[i] = View(k.bytes)
		}
		return k.packed
	}
	k.bytes, k.ends = k.bytes[:0], k.ends[:0]
	for i := range typed {
		k.bytes = k.encoding.Append(k.bytes, &typed[i])
		k.ends = append(k.ends, len(k.bytes))
	}
	start, all := 0, View(k.bytes)
	for i, end := range k.ends {
		k.packed[i], start = all[start:end], end
	}
	return k.packed
}

// viewWords returns a string for each word, and perhaps more. Callers use one slice
// of keys again and again, so the views of the last call mostly still hold.
func viewWords(views []string, words []uint64) []string {
	if len(views) > 0 && unsafe.StringData(views[0]) != (*byte)(unsafe.Pointer(unsafe.SliceData(words))) {
		views = views[:0]
	}
	for i := len(views); i < len(words); i++ {
		views = append(views, unsafe.String((*byte)(unsafe.Pointer(&words[i])), 8))
	}
	return views
}

// Unpack sets typed[i] to the key of ids[i]. The keys are the caller's to keep.
func (k *Keys[K]) Unpack(x *Index, ids []int32, typed []K) error {
	if k.shape != keys.ShapeString {
		for i, id := range ids {
			if err := k.unpack(x.Key(id), &typed[i]); err != nil {
				return err
			}
		}
		return nil
	}
	size := 0
	for _, id := range ids {
		size += len(x.Key(id))
	}
	block := make([]byte, 0, size)
	for i, id := range ids {
		start := len(block)
		block = append(block, x.Key(id)...)
		*(*string)(unsafe.Pointer(&typed[i])) = View(block[start:])
	}
	return nil
}

// unpack may leave key pointing into packed.
func (k *Keys[K]) unpack(packed string, key *K) (err error) {
	switch k.shape {
	case keys.ShapeString:
		*(*string)(unsafe.Pointer(key)) = packed
	case keys.ShapeInt64:
		copy(unsafe.Slice((*byte)(unsafe.Pointer(key)), 8), packed)
	default:
		_, err = k.encoding.Decode(unsafe.Slice(unsafe.StringData(packed), len(packed)), key)
	}
	return err
}

// Form converts between a key type's table form and its canonical encoding,
// which is what is stored. It is for one goroutine.
type Form interface {
	AppendCanonical(dst []byte, packed string) []byte
	// FromCanonical's result is good until the next call.
	FromCanonical(canonical []byte) (string, error)
}

// NewForm returns the Form of an encoding.
func NewForm[K any](encoding *keys.Encoding[K]) Form { return &form[K]{Keys: NewKeys(encoding)} }

type form[K any] struct {
	*Keys[K]
	key [1]K
}

func (f *form[K]) AppendCanonical(dst []byte, packed string) []byte {
	if f.shape == keys.ShapeOther {
		return append(dst, packed...)
	}
	_ = f.unpack(packed, &f.key[0]) // only decoding can fail
	return f.encoding.Append(dst, &f.key[0])
}

func (f *form[K]) FromCanonical(canonical []byte) (string, error) {
	if _, err := f.encoding.Decode(canonical, &f.key[0]); err != nil {
		return "", err
	}
	return f.Pack(f.key[:])[0], nil
}

// View is bytes as a string, good for as long as they do not change.
func View(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }
