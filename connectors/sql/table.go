package sql

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
)

type column struct {
	name  string
	index []int
	key   bool
}

// table is a table's name, and the columns that a struct has of it.
type table struct {
	name          string
	columns, keys []column
}

func tableOf[R any](db *Database, name string) *table {
	t, kind := &table{name: name}, reflect.TypeFor[R]()
	err := t.addFields(kind, nil)
	switch {
	case err != nil:
		db.env.Fail(fmt.Errorf("%v cannot be a row of %s: %w", kind, name, err))
	case t.keys == nil:
		db.env.Fail(fmt.Errorf("%v cannot be a row of %s: it needs a field tagged `sql:\",key\"`", kind, name))
	}
	return t
}

func isScalar(kind reflect.Type) bool {
	return kind.Kind() != reflect.Struct || kind == reflect.TypeFor[time.Time]() ||
		reflect.PointerTo(kind).Implements(reflect.TypeFor[sql.Scanner]()) || reflect.PointerTo(kind).Implements(reflect.TypeFor[driver.Valuer]())
}

// addFields takes the fields of a nested struct for its parent's own.
func (t *table) addFields(kind reflect.Type, at []int) error {
	if isScalar(kind) {
		return errors.New("it is no struct of columns")
	}
	for field := range kind.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("sql"), ",")
		if name == "" {
			name = naming.SnakeCase(field.Name)
		}
		c := column{name, slices.Concat(at, field.Index), option == "key"}
		switch {
		case name == "-" || !field.IsExported() && (!field.Anonymous || isScalar(field.Type)):
		case option != "" && !c.key:
			return fmt.Errorf("the tag of %s has %q, and only key is known", field.Name, option)
		case c.key && (!isScalar(field.Type) || field.Type.Kind() == reflect.Float32 || field.Type.Kind() == reflect.Float64):
			return fmt.Errorf("%s cannot be a key, being a %v", field.Name, field.Type)
		case !isScalar(field.Type):
			if err := t.addFields(field.Type, c.index); err != nil {
				return err
			}
		case slices.ContainsFunc(t.columns, func(other column) bool { return other.name == name }):
			return fmt.Errorf("two fields are the column %s", name)
		case c.key:
			t.columns, t.keys = append(t.columns, c), append(t.keys, c)
		default:
			t.columns = append(t.columns, c)
		}
	}
	return nil
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// quoted takes what stands before a dot for a schema.
func (t *table) quoted() string {
	if schema, name, found := strings.Cut(t.name, "."); found {
		return quote(schema) + "." + quote(name)
	}
	return quote(t.name)
}

func namesOf(columns []column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = quote(c.name)
	}
	return strings.Join(names, ", ")
}

// parameters is so many, in brackets, after some that the statement has already.
func parameters(after, count int) string {
	marks := make([]string, count)
	for i := range marks {
		marks[i] = "$" + strconv.Itoa(after+i+1)
	}
	return "(" + strings.Join(marks, ", ") + ")"
}

func appendValues[R any](args []any, row *R, columns []column) []any {
	for _, c := range columns {
		args = append(args, reflect.ValueOf(row).Elem().FieldByIndex(c.index).Interface())
	}
	return args
}

// appendTargets adds what Scan fills some columns of a row through, and passes over the others with.
func appendTargets[R any](targets []any, row *R, columns []column, keysOnly bool) []any {
	for _, c := range columns {
		if keysOnly && !c.key {
			targets = append(targets, new(any))
		} else {
			targets = append(targets, reflect.ValueOf(row).Elem().FieldByIndex(c.index).Addr().Interface())
		}
	}
	return targets
}

// spell is the same for keys that are equal as the driver is given them.
func spell(value any) string {
	if plain, err := driver.DefaultParameterConverter.ConvertValue(value); err == nil {
		value = plain
	}
	switch plain := value.(type) {
	case time.Time:
		return plain.UTC().Format(time.RFC3339Nano)
	case string:
		return strconv.Quote(plain)
	}
	return fmt.Sprint(value)
}

// describeKey is as in "id=7".
func (t *table) describeKey(values []any) string {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = t.keys[i].name + "=" + spell(value)
	}
	return strings.Join(parts, ", ")
}

// inChunks cuts items into powers of two, so that a connection prepares few statements.
func inChunks[T any](items []T, most int, do func([]T) error) error {
	for len(items) > 0 {
		size := 1 << (bits.Len(uint(min(len(items), most))) - 1)
		if err := do(items[:size]); err != nil {
			return err
		}
		items = items[size:]
	}
	return nil
}

// keyOf is a row with only the key of another, and no bytes in common with it.
func keyOf[R any](row *R, keys []column) *R {
	key := new(R)
	for _, c := range keys {
		value := reflect.ValueOf(row).Elem().FieldByIndex(c.index)
		if value.Kind() == reflect.Slice {
			value = reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value)
		}
		reflect.ValueOf(key).Elem().FieldByIndex(c.index).Set(value)
	}
	return key
}
