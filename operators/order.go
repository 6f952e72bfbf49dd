package operators

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sluice-engine/sluice/internal/keys"
)

// Order says in which order records come. The zero Order takes them all for equal.
type Order[T any] struct {
	// parts append bytes that are in the records' order, and that no other record's start with.
	parts   []func(dst []byte, record *T) []byte
	invalid error
}

// Ascending orders records by a key, which can be anything that KeyBy takes.
// Numbers and times go by value, with NaN first; strings and byte arrays by their
// bytes; structs and slices by their first field or element that differs.
func Ascending[T, K any](key func(T) K) Order[T] {
	encoding, err := keys.For[K]()
	if err != nil {
		err = fmt.Errorf("the type %v cannot be a key: %w", reflect.TypeFor[K](), err)
	}
	return Order[T]{invalid: err, parts: []func([]byte, *T) []byte{func(dst []byte, record *T) []byte {
		k := key(*record)
		return encoding.Append(dst, &k)
	}}}
}

// Descending is the reverse of Ascending.
func Descending[T, K any](key func(T) K) Order[T] {
	o := Ascending(key)
	ascending := o.parts[0]
	o.parts[0] = func(dst []byte, record *T) []byte {
		start := len(dst)
		dst = ascending(dst, record)
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		return dst
	}
	return o
}

// Then orders by next the records that o takes for equal.
func (o Order[T]) Then(next Order[T]) Order[T] {
	return Order[T]{slices.Concat(o.parts, next.parts), errors.Join(o.invalid, next.invalid)}
}

func (o Order[T]) appendKey(dst []byte, record *T) []byte {
	for _, part := range o.parts {
		dst = part(dst, record)
	}
	return dst
}
