package columnar

import (
	"encoding"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// A store converts single values, and puts each at an offset from its address, unless that is nil.
type store func(d *decoder, v *Vector, at []unsafe.Pointer, offset uintptr, faults *[]fault)

// storeFor returns nil if the field cannot hold such a column.
func storeFor(f *field, source Type) store {
	kind := source.Kind
	isInteger := kind == Int || kind == Uint
	switch f.form {
	case formBool:
		if kind == Bool {
			return storeInts[uint8]
		}
	case formInt, formUint:
		if isInteger || kind == Decimal {
			return integerStore(f)
		}
	case formFloat:
		if isNumber := isInteger || kind == Decimal || kind == Float; isNumber && f.value.Bits() == 32 {
			return storeFloats[float32]
		} else if isNumber {
			return storeFloats[float64]
		}
	case formString:
		if kind.isSpelled() {
			return storeStrings
		}
	case formMarshaled:
		if kind.isSpelled() || isInteger || kind == Timestamp {
			return each(storeUnmarshaled)
		}
	case formBytes:
		if kind == String || kind == Bytes || kind == UUID {
			return each(storeBytes)
		}
	case formTime:
		if kind == Timestamp || kind == Date {
			return storeTimes
		}
	case formDuration:
		if kind == Duration || kind == TimeOfDay || kind == Int {
			return each(storeDuration)
		}
	}
	return nil
}

func integerStore(f *field) store {
	stores := map[int][2]store{
		8: {storeInts[int8], storeInts[uint8]}, 16: {storeInts[int16], storeInts[uint16]},
		32: {storeInts[int32], storeInts[uint32]}, 64: {storeInts[int64], storeInts[uint64]},
	}
	return stores[f.value.Bits()][f.form-formInt]
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func storeInts[N integer](d *decoder, v *Vector, at []unsafe.Pointer, offset uintptr, faults *[]fault) {
	// A field that is tagged decimal counts in units of its last digit.
	wanted := Type{Kind: Decimal, Precision: MaxDigits, Scale: d.column.Scale}
	unsigned, exact := d.source.Kind == Uint, d.source.Scale == wanted.Scale && len(v.Bigs) == 0
	for i, owner := range at {
		if owner == nil {
			continue
		}
		n, negative, fits := v.Ints[i], v.Ints[i] < 0 && !unsigned, true
		if !exact {
			d.scratch.Reset()
			if fits = d.scratch.appendDecimal(&wanted, d.numberAt(v, i)) == nil; fits {
				n, negative = d.scratch.Ints[0], d.scratch.Ints[0] < 0
			}
			if whole := d.scratch.Big(0); whole != nil {
				n, negative, fits = int64(whole.Uint64()), false, whole.IsUint64()
			}
		}
		if stored := N(n); fits && int64(stored) == n && stored < 0 == negative {
			*(*N)(unsafe.Add(owner, offset)) = stored
		} else {
			d.fail(faults, i, fmt.Errorf("%s does not fit %v", d.numberAt(v, i), d.value))
		}
	}
}

// numberAt spells an integer or a decimal.
func (d *decoder) numberAt(v *Vector, i int) string {
	if d.source.Kind == Uint {
		return fmt.Sprint(uint64(v.Ints[i]))
	}
	return TextOf(v.appendDecimalText(nil, i, d.source.Scale))
}

func storeFloats[F float32 | float64](d *decoder, v *Vector, at []unsafe.Pointer, offset uintptr, _ *[]fault) {
	kind := d.source.Kind
	for i, owner := range at {
		if owner == nil {
			continue
		}
		switch target := (*F)(unsafe.Add(owner, offset)); kind {
		case Float:
			*target = F(v.Floats[i])
		case Uint:
			*target = F(uint64(v.Ints[i]))
		default:
			*target = F(v.decimalAsFloat(i, d.source.Scale))
		}
	}
}

func storeStrings(d *decoder, v *Vector, at []unsafe.Pointer, offset uintptr, _ *[]fault) {
	plain := d.source.Kind == String || d.source.Kind == Bytes
	for i, owner := range at {
		if owner != nil && plain {
			*(*string)(unsafe.Add(owner, offset)) = v.Strings[i]
		} else if owner != nil {
			*(*string)(unsafe.Add(owner, offset)) = v.textAt(&d.source, i)
		}
	}
}

func storeTimes(d *decoder, v *Vector, at []unsafe.Pointer, offset uintptr, _ *[]fault) {
	for i, owner := range at {
		if owner != nil {
			*(*time.Time)(unsafe.Add(owner, offset)) = v.timeAt(&d.source, i)
		}
	}
}

// each makes a store of a function for one value.
func each(one func(d *decoder, v *Vector, i int, target unsafe.Pointer) error) store {
	return func(d *decoder, v *Vector, at []unsafe.Pointer, offset uintptr, faults *[]fault) {
		for i, owner := range at {
			if owner == nil {
				continue
			}
			if err := one(d, v, i, unsafe.Add(owner, offset)); err != nil {
				d.fail(faults, i, err)
			}
		}
	}
}

func storeUnmarshaled(d *decoder, v *Vector, i int, target unsafe.Pointer) error {
	var text []byte
	switch d.source.Kind {
	case Int, Uint:
		text = []byte(d.numberAt(v, i))
	case Timestamp:
		text = v.timeAt(&d.source, i).AppendFormat(nil, time.RFC3339Nano)
	default:
		text = []byte(v.textAt(&d.source, i))
	}
	return reflect.NewAt(d.value, target).Interface().(encoding.TextUnmarshaler).UnmarshalText(text)
}

func storeBytes(d *decoder, v *Vector, i int, target unsafe.Pointer) error {
	switch s := v.Strings[i]; {
	case d.value.Kind() == reflect.Slice:
		*(*[]byte)(target) = []byte(s)
	case len(s) == d.value.Len():
		copy(unsafe.Slice((*byte)(target), len(s)), s)
	default:
		return fmt.Errorf("it has %d bytes, which do not fit %v", len(s), d.value)
	}
	return nil
}

func storeDuration(d *decoder, v *Vector, i int, target unsafe.Pointer) (err error) {
	*(*time.Duration)(target), err = v.durationAt(&d.source, i)
	return err
}
