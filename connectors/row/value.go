package row

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-engine/sluice/connectors/internal/jsontext"
)

// Value is one cell. The zero Value is null. A method that is named after a kind
// panics on a value of another kind, unless it says otherwise.
type Value struct {
	_     [0]func() // == would compare lists by address
	kind  Kind
	nanos uint32
	bits  uint64
	text  string // also a nested row's columns
	items *[]Value
}

// Bool is true or false.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, bits: 1}
	}
	return Value{kind: KindBool}
}

// Int is a whole number. A larger one is a [Decimal].
func Int(n int64) Value { return Value{kind: KindInt, bits: uint64(n)} }

// Float is any float64, NaN and the infinities too.
func Float(f float64) Value { return Value{kind: KindFloat, bits: math.Float64bits(f)} }

// Decimal is an exact number of any size, kept as it is spelled: "-12.50", "1e400".
// The spelling must be that of a JSON number.
func Decimal(number string) (Value, error) {
	if end, _ := jsontext.NumberEnd(number, 0); end != len(number) {
		return Value{}, fmt.Errorf("%q is not a decimal number", number)
	}
	return Value{kind: KindDecimal, text: number}, nil
}

// Text is a string, which formats expect to be UTF-8.
func Text(s string) Value { return Value{kind: KindText, text: s} }

// Bytes is a copy of b.
func Bytes(b []byte) Value { return Value{kind: KindBytes, text: string(b)} }

// Time is an instant, to the nanosecond. Its zone is not kept.
func Time(t time.Time) Value {
	return Value{kind: KindTime, bits: uint64(t.Unix()), nanos: uint32(t.Nanosecond())}
}

// List keeps items, which may be of different kinds.
func List(items ...Value) Value { return Value{kind: KindList, items: new(slices.Clip(items))} }

// Nested is a row within a row.
func Nested(r Row) Value {
	return Value{kind: KindNested, text: r.columns.packed, items: new(r.values)}
}

// Kind says what v holds.
func (v Value) Kind() Kind { return v.kind }

func (v Value) expect(kind Kind) {
	if v.kind != kind {
		panic(wrongKind{v.kind, kind})
	}
}

type wrongKind struct{ is, wanted Kind }

func (e wrongKind) Error() string {
	return fmt.Sprintf("row.Value: its kind is %v, not %v", e.is, e.wanted)
}

// Bool is what [Bool] was given.
func (v Value) Bool() bool {
	v.expect(KindBool)
	return v.bits != 0
}

// Int is what [Int] was given.
func (v Value) Int() int64 {
	v.expect(KindInt)
	return int64(v.bits)
}

// Float is the float64 nearest to a float, an integer or a decimal.
func (v Value) Float() float64 {
	switch v.kind {
	case KindInt:
		return float64(int64(v.bits))
	case KindDecimal:
		f, _ := strconv.ParseFloat(v.text, 64) // Out of range, it is an infinity.
		return f
	}
	v.expect(KindFloat)
	return math.Float64frombits(v.bits)
}

// Decimal is what [Decimal] was given.
func (v Value) Decimal() string {
	v.expect(KindDecimal)
	return v.text
}

// Text is what [Text] was given. String has the text of any kind.
func (v Value) Text() string {
	v.expect(KindText)
	return v.text
}

// Bytes is a copy of the bytes.
func (v Value) Bytes() []byte {
	v.expect(KindBytes)
	return []byte(v.text)
}

// Time is the instant in UTC.
func (v Value) Time() time.Time {
	v.expect(KindTime)
	return time.Unix(int64(v.bits), int64(v.nanos)).UTC()
}

// List is the list's own items, not a copy.
func (v Value) List() []Value {
	v.expect(KindList)
	return *v.items
}

// Nested is what [Nested] was given.
func (v Value) Nested() Row {
	v.expect(KindNested)
	return Row{Columns{v.text}, *v.items}
}

// Equal reports whether the values are of one kind and hold the same. Floats are
// compared by their bits, and decimals by their spelling.
func (v Value) Equal(other Value) bool {
	return v.kind == other.kind && v.bits == other.bits && v.nanos == other.nanos && v.text == other.text &&
		(v.items == nil || slices.EqualFunc(*v.items, *other.items, Value.Equal))
}
