package columnar

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A tag is what a struct tag says.
type tag struct {
	names                 []string
	optional, date, local bool
	unit                  time.Duration
	precision, scale      int
}

func parseTag(text string) (t tag, err error) {
	names, options, _ := strings.Cut(text, ",")
	if names != "" {
		t.names = strings.Split(names, "|")
	}
	if slices.Contains(t.names, "") {
		return t, fmt.Errorf("has an empty name in its tag %q", text)
	} else if options == "" {
		return t, nil
	}
	units := map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}
	flags := map[string]*bool{"optional": &t.optional, "date": &t.date, "local": &t.local}
	for _, option := range regexp.MustCompile(`\w+\(.*?\)|[^,]+`).FindAllString(strings.ReplaceAll(options, " ", ""), -1) {
		if flags[option] != nil {
			*flags[option] = true
		} else if units[option] != 0 {
			t.unit = units[option]
		} else if _, err := fmt.Sscanf(option, "decimal(%d,%d)", &t.precision, &t.scale); err != nil {
			return t, fmt.Errorf("has the tag option %q: expected optional, decimal(P,S), date, millis, micros, nanos or local", option)
		} else if t.precision < 1 || t.precision > MaxDigits || t.scale < 0 || t.scale > t.precision {
			return t, fmt.Errorf("is tagged %s: the precision must be from 1 to %d, and the scale from 0 to the precision", option, MaxDigits)
		}
	}
	return t, nil
}

// apply sets the column of a field that is no list or map.
func (t tag) apply(f *field) error {
	c := &f.column
	if t.date && (t.local || t.unit != 0) || f.form != formTime && (t.date || t.local || t.unit != 0) {
		return fmt.Errorf("field %s cannot have these tags: a time.Time takes either date, or a unit and local", f.path)
	}
	if t.precision > 0 {
		if !slices.Contains([]form{formInt, formFloat, formString, formMarshaled}, f.form) {
			return fmt.Errorf("field %s is tagged decimal, but is not a signed integer, a float or text", f.path)
		}
		c.Kind, c.Precision, c.Scale = Decimal, t.precision, t.scale
		return nil
	}
	c.Kind = [...]Kind{
		formBool: Bool, formInt: Int, formUint: Uint, formFloat: Float, formString: String, formBytes: Bytes,
		formMarshaled: String, formTime: Timestamp, formDuration: Duration, formStruct: Struct,
	}[f.form]
	switch {
	case c.Kind == Int || c.Kind == Uint || c.Kind == Float:
		c.Bits = f.value.Bits()
	case c.Kind == Bytes && f.value.Kind() == reflect.Array:
		c.Size = f.value.Len()
	case c.Kind == Duration:
		c.Unit = time.Nanosecond
	case t.date:
		c.Kind = Date
	case c.Kind == Timestamp:
		c.Unit, c.Local = cmp.Or(t.unit, time.Microsecond), t.local
	}
	return nil
}
