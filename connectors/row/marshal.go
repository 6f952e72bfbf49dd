package row

import "fmt"

// MarshalJSON is AppendJSON, for a Value that is a field of a typed record.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil) }

// UnmarshalJSON is [ParseJSON].
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	*v, err = ParseJSON(string(text))
	return err
}

// MarshalJSON is AppendJSON, for a Row that is a field of a typed record.
func (r Row) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil) }

// UnmarshalJSON is [ParseJSON] for an object. Null leaves the row as it is.
func (r *Row) UnmarshalJSON(text []byte) error {
	v, err := ParseJSON(string(text))
	switch v.kind {
	case KindNested:
		*r = v.Nested()
	case KindNull:
	default:
		err = fmt.Errorf("expected an object, not %.40s", text)
	}
	return err
}
