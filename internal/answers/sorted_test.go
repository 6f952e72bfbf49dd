package answers

import (
	"fmt"
	"strings"
	"testing"
)

func TestSortedAnswers(t *testing.T) {
	record := func(keyEnd, fill string) string {
		return strings.Repeat("k", keyBytes-1) + keyEnd + strings.Repeat(fill, recordBytes-keyBytes)
	}
	low, tie, otherTie, high := record("\x00", "z"), record("\x7f", "a"), record("\x7f", "b"), record("\x80", "a")
	want, err := ReadSorted(writeParts(t, low+tie+otherTie+high))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name  string
		parts []string
		shows string // a part of the error, or empty where the answers agree
	}{
		{"other parts", []string{low, "", tie + otherTie, high}, ""},
		{"equal keys swapped", []string{low + otherTie + tie + high}, ""},
		{"out of order in a part", []string{tie + low + otherTie + high}, "record 1 is out of order"},
		{"out of order across parts", []string{low + high, tie + otherTie}, "record 2 is out of order"},
		{"record missing", []string{low + tie + high}, "had 3"},
		{"record in place of another", []string{low + tie + tie + high}, "checksum"},
		{"record cut short", []string{low + tie + otherTie + high[:50]}, "unexpected EOF"},
		{"empty", []string{""}, "no rows"},
	} {
		got, err := ReadSorted(writeParts(t, test.parts...))
		if err == nil {
			err = want.Compare(got)
		}
		if (err == nil) != (test.shows == "") || !strings.Contains(fmt.Sprint(err), test.shows) {
			t.Errorf("%s: got %v, want an error showing %q", test.name, err, test.shows)
		}
	}
}
