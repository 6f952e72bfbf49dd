package binary_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
)

func TestSizedRecords(t *testing.T) {
	f, text := binary.Sized(3), strings.Repeat("ab\nd\xff\x00", 9)
	got := scantest.EveryWay(t, f, text, nil)
	if written, err := scantest.Write(f, got.Records...); len(got.Records) != 18 || written != text || err != nil {
		t.Fatalf("read %q, and wrote %q, %v", got, written, err)
	}
	if _ = append(got.Records[0], 'x'); got.Records[1][0] != 'd' {
		t.Error("appending to a record changed the next")
	}
	for _, file := range []*scantest.File{{Text: "abcd"}, {Text: "abcd", Unsized: true}} {
		if failure := scantest.Read(f, file, 3, false).Failure; !strings.Contains(failure, "in has 4 bytes") {
			t.Errorf("a partial record gave %q", failure)
		}
	}
	if _, err := scantest.Write(f, []byte("ab")); err == nil || binary.Sized(0).Check() == nil {
		t.Error("a wrong size was accepted")
	}
}

func TestMessages(t *testing.T) {
	for message, want := range map[string]string{
		"":      `[] <nil>`,
		"a\ncd": `["a\n" "cd"] <nil>`,
		"abc":   `[] the message has 3 bytes, which is not a multiple of the record size, 2`,
	} {
		typed, typedErr := scantest.Decode(t, binary.Of[[2]byte](), message)
		sized, sizedErr := scantest.Decode(t, binary.Sized(2), message)
		if fmt.Sprintf("%q %v", typed, typedErr) != want || fmt.Sprintf("%q %v", sized, sizedErr) != want {
			t.Errorf("%q gave %q, %v and %q, %v", message, typed, typedErr, sized, sizedErr)
		}
	}
	typed, _ := scantest.Encode(binary.Of[[2]byte](), [2]byte{'a', '\n'})
	sized, _ := scantest.Encode(binary.Sized(2), []byte("a\n"))
	if got := fmt.Sprintf("%q %q", typed, sized); got != `["a\n"] ["a\n"]` {
		t.Errorf("encoded %s", got)
	}
}
