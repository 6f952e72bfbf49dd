package lines_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/row"
)

func TestRows(t *testing.T) {
	f := lines.Separated(";").Rows()
	const want = `[{"line":"a"} {"line":""} {"line":"b"}]`
	read := scantest.EveryWay(t, f, "a;;b", nil).Records
	if decoded, err := scantest.Decode(t, f, "a;;b"); fmt.Sprint(read) != want || fmt.Sprint(decoded) != want {
		t.Errorf("read %v, and decoded %v, %v", read, decoded, err)
	}
	if text, err := scantest.Write(f, read[0], row.New(row.NewColumns("n"), row.Int(1))); text != "a;1;" || err != nil {
		t.Errorf("wrote %q, %v", text, err)
	}
	_, err := scantest.Encode(f, row.New(row.NewColumns("a", "b"), row.Int(1), row.Int(2)))
	if err == nil || !strings.Contains(err.Error(), `one column, not ["a" "b"]`) {
		t.Errorf("two columns gave %v", err)
	}
}
