package lines_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/lines"
)

func TestMessages(t *testing.T) {
	for _, c := range []struct {
		format        lines.Format
		message, want string
	}{
		{lines.Text(), "", `[""] <nil>`},
		{lines.Text(), "\uFEFF a\r\n", `[" a"] <nil>`},
		{lines.Text(), "a\r\n\nb\rc\r", `["a" "" "b" "c"] <nil>`},
		{lines.Text(), "a\né\xff", `[] line 2, column 2: byte 0xFF is not UTF-8`},
		{lines.Separated("xyz"), "a\nxyxyzq", `["a\nxy" "q"] <nil>`},
	} {
		records, err := scantest.Decode(t, c.format, c.message)
		if got := fmt.Sprintf("%q %v", records, err); got != c.want {
			t.Errorf("%q gave %s, want %s", c.message, got, c.want)
		}
	}
	if got, err := scantest.Encode(lines.Separated(";"), "a\r", ""); err != nil || !slices.Equal(got, []string{"a\r", ""}) {
		t.Errorf("encoded %q, %v", got, err)
	}
}
