package csv

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-engine/sluice/internal/cell"
)

var errEmpty = errors.New("the cell is empty")

// A converter stores cells in the fields of records. Each reader has its own.
type converter struct {
	columns  []column
	mark     decimalMark
	times    cell.TimeParser
	verbatim bool

	slabs        []slab                     // by column
	unmarshalers []encoding.TextUnmarshaler // by column
	scratch      []byte
}

func newConverter(s *schema, d dialect, settings settings) *converter {
	c := &converter{
		columns: s.columns, mark: d.Mark, verbatim: settings.verbatim,
		times:        cell.TimeParser{Order: d.Order, Zone: settings.zone, Epoch: settings.epoch},
		slabs:        make([]slab, len(s.columns)),
		unmarshalers: make([]encoding.TextUnmarshaler, len(s.columns)),
	}
	for i, col := range s.columns {
		if col.pointer {
			c.slabs[i].array = reflect.ArrayOf(slabLength, col.value)
		}
		if col.kind == kindMarshaled {
			c.unmarshalers[i] = reflect.New(col.value).Interface().(encoding.TextUnmarshaler)
		}
	}
	return c
}

// store sets the field of one column in record, which starts out zero.
func (c *converter) store(index int, f field, record unsafe.Pointer) error {
	col, text := &c.columns[index], f.text
	if f.quoted && !col.kind.isText() {
		text = strings.TrimSpace(text)
	}
	if text == "" {
		switch {
		case col.required:
			return errEmpty
		case col.optional || col.pointer:
			return nil
		case !col.kind.isText():
			return errEmpty
		}
	} else if text[0] == guard && !c.verbatim && (col.kind.isText() || col.kind == kindDuration) && needsGuard(text) {
		text = text[1:]
	}
	p := unsafe.Add(record, col.offset)
	if col.pointer {
		value := c.slabs[index].take(col.size)
		*(*unsafe.Pointer)(p), p = value, value
	}

	var err error
	switch col.kind {
	case kindString:
		if col.nfc && !isASCII(text) {
			text = normalise(text)
		}
		*(*string)(p) = text
	case kindMarshaled:
		c.scratch = append(c.scratch[:0], text...)
		err = withReceiver(c.unmarshalers[index], p).UnmarshalText(c.scratch)
	case kindBool:
		*(*bool)(p), err = cell.ParseBool(text)
	case kindInt:
		err = storeInt(text, c.mark, p, col.size)
	case kindUint:
		err = storeUint(text, c.mark, p, col.size)
	case kindFloat:
		err = storeFloat(text, c.mark, p, col)
	case kindTime:
		*(*time.Time)(p), err = c.times.Parse(text)
	case kindDuration:
		if *(*time.Duration)(p), err = time.ParseDuration(text); err != nil {
			err = fmt.Errorf("%.48q is not a duration: expected one such as 90s or 1h30m", text)
		}
	}
	return err
}

// normalise gives one spelling to text that looks the same.
func normalise(text string) string {
	for _, space := range noBreakSpaces {
		text = strings.ReplaceAll(text, space, " ")
	}
	return norm.NFC.String(text)
}

func storeInt(text string, m decimalMark, p unsafe.Pointer, size uintptr) error {
	v, err := parseNumber(text, m, cell.ParseInt)
	if most := int64(math.MaxInt64 >> (64 - 8*size)); v > most || v < -most-1 {
		return fmt.Errorf("%.48q is out of range: expected a whole number from %d to %d", text, -most-1, most)
	}
	storeBits(p, size, uint64(v))
	return err
}

func storeUint(text string, m decimalMark, p unsafe.Pointer, size uintptr) error {
	v, err := parseNumber(text, m, cell.ParseUint)
	if most := uint64(math.MaxUint64) >> (64 - 8*size); v > most {
		return fmt.Errorf("%.48q is out of range: expected a whole number from 0 to %d", text, most)
	}
	storeBits(p, size, v)
	return err
}

func storeBits(p unsafe.Pointer, size uintptr, v uint64) {
	switch size {
	case 1:
		*(*uint8)(p) = uint8(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	case 4:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

func storeFloat(text string, m decimalMark, p unsafe.Pointer, col *column) error {
	v, err := parseFloat(text, m, col.finite)
	if err != nil {
		return err
	} else if col.unsigned && v < 0 {
		return fmt.Errorf("%.48q is negative", text)
	}
	if col.size == 8 {
		*(*float64)(p) = v
		return nil
	}
	// Rounding twice goes wrong only if the first lands midway between two float32s.
	const dropped = 1<<(52-23) - 1
	if math.Float64bits(v)&dropped == dropped/2+1 {
		if exact, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 32); err == nil && math.Abs(exact/v-1) < 1e-6 {
			v = exact
		}
	}
	if *(*float32)(p) = float32(v); math.IsInf(float64(float32(v)), 0) && !math.IsInf(v, 0) {
		return fmt.Errorf("%.48q is too large: expected a number within ±3.4e38", text)
	}
	return nil
}

func parseFloat(text string, m decimalMark, finite bool) (float64, error) {
	v, err := parseNumber(text, m, cell.ParseFloat)
	if finite && (math.IsNaN(v) || math.IsInf(v, 0)) {
		return 0, fmt.Errorf("%.48q is not a finite number", text)
	}
	return v, err
}

const slabLength = 128

// A slab hands out the values of a pointer field, allocated many at a time.
type slab struct {
	array  reflect.Type
	values unsafe.Pointer
	left   uintptr
}

func (s *slab) take(size uintptr) unsafe.Pointer {
	if s.left == 0 {
		s.values, s.left = reflect.New(s.array).UnsafePointer(), slabLength
	}
	s.left--
	return unsafe.Add(s.values, s.left*size)
}

// withReceiver returns methods, an interface that holds a pointer, with that
// pointer replaced by p. It does the work of reflect.NewAt without a look-up.
func withReceiver[I any](methods I, p unsafe.Pointer) I {
	(*[2]unsafe.Pointer)(unsafe.Pointer(&methods))[1] = p
	return methods
}
