package row

import (
	"encoding/base64"
	"math"
	"strconv"

	"github.com/sluice-engine/sluice/connectors/internal/jsontext"
	"github.com/sluice-engine/sluice/internal/cell"
)

// exponentFrom is the size from which a float is written with an exponent.
const exponentFrom = 1e21

// String is the value as a CSV cell has it. Null is empty, a float is the shortest
// text that reads back exactly, bytes are base64, a time is RFC 3339, and a list
// or a nested row is JSON.
func (v Value) String() string {
	if v.kind == KindText || v.kind == KindDecimal {
		return v.text
	}
	text, _ := v.AppendText(nil)
	return string(text)
}

// AppendText appends String. It fails, having appended it all the same, as AppendJSON does.
func (v Value) AppendText(dst []byte) ([]byte, error) {
	switch v.kind {
	case KindBool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case KindInt:
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case KindFloat:
		return cell.AppendFloat(dst, v.Float(), 64), nil
	case KindBytes:
		return base64.StdEncoding.AppendEncode(dst, []byte(v.text)), nil
	case KindTime:
		return cell.AppendTime(dst, v.Time()), nil
	case KindList, KindNested:
		return v.AppendJSON(dst)
	}
	return append(dst, v.text...), nil
}

// AppendJSON appends the value as JSON. Bytes, times, NaN and the infinities become
// strings, as String spells them. A whole float gets ".0", and so reads back as a
// float. Text that is not UTF-8 is an error.
func (v Value) AppendJSON(dst []byte) ([]byte, error) {
	switch v.kind {
	case KindNull:
		return append(dst, "null"...), nil
	case KindBool, KindInt, KindDecimal:
		return v.AppendText(dst)
	case KindFloat:
		if f := v.Float(); f == math.Trunc(f) && math.Abs(f) < exponentFrom {
			return append(cell.AppendFloat(dst, f, 64), ".0"...), nil
		} else if !math.IsNaN(f) && !math.IsInf(f, 0) {
			return v.AppendText(dst)
		}
	case KindText:
		return jsontext.AppendString(dst, v.text)
	case KindList:
		return appendList(dst, v.List())
	case KindNested:
		return v.Nested().AppendJSON(dst)
	}
	dst, err := v.AppendText(append(dst, '"'))
	return append(dst, '"'), err
}

func appendList(dst []byte, items []Value) (_ []byte, failure error) {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		var err error
		if dst, err = item.AppendJSON(dst); err != nil {
			failure = err
		}
	}
	return append(dst, ']'), failure
}

// AppendJSON appends the row as an object. See [Value.AppendJSON].
func (r Row) AppendJSON(dst []byte) (_ []byte, failure error) {
	dst = append(dst, '{')
	for i, value := range r.values {
		if i > 0 {
			dst = append(dst, ',')
		}
		var err error
		if dst, err = jsontext.AppendString(dst, r.columns.Name(i)); err != nil {
			failure = err
		}
		if dst, err = value.AppendJSON(append(dst, ':')); err != nil {
			failure = err
		}
	}
	return append(dst, '}'), failure
}
