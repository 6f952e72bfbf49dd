package row_test

import (
	"encoding/json"
	"testing"

	"github.com/sluice-engine/sluice/connectors/row"
)

func TestNumbersAreKept(t *testing.T) {
	for _, c := range []struct {
		number  string
		kind    row.Kind
		written string
	}{
		{"-9223372036854775808", row.KindInt, ""},
		{"9223372036854775808", row.KindDecimal, ""},
		{"-0", row.KindFloat, "-0.0"},
		{"1.0", row.KindFloat, ""},
		{"12.50", row.KindFloat, "12.5"},
		{"0.00120E+5", row.KindFloat, "120.0"},
		{"0.30000000000000004", row.KindFloat, ""},
		{"0.10000000000000001", row.KindDecimal, ""},
		{"9007199254740993.0", row.KindDecimal, ""},
		{"0e999", row.KindFloat, "0.0"},
		{"1e400", row.KindDecimal, ""},
		{"1e-400", row.KindDecimal, ""},
	} {
		if c.written == "" {
			c.written = c.number
		}
		v := must(row.ParseJSON(c.number))
		if written := string(must(v.AppendJSON(nil))); v.Kind() != c.kind || written != c.written {
			t.Errorf("%s is the %v %s, want the %v %s", c.number, v.Kind(), written, c.kind, c.written)
		}
	}
}

func TestRowsAsFieldsKeepTheirKeys(t *testing.T) {
	const text = `{"Row":{"z":1,"a":{"z":[]},"z":null},"Value":[{"":"x"}]}`
	var record struct {
		Row   row.Row
		Value row.Value
	}
	if err := json.Unmarshal([]byte(text), &record); err != nil || string(must(json.Marshal(record))) != text {
		t.Errorf("got %v, %v", record, err)
	}
	if json.Unmarshal([]byte(`{"Row":1}`), &record) == nil {
		t.Error("a number became a row")
	}
}
