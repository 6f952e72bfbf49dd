package answers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeParts makes an output folder, with files beside the parts that are no part of the answer.
func writeParts(t *testing.T, parts ...string) string {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{"_SUCCESS": "", ".part-9.inprogress": "key,value\nuncommitted,1\n"}
	for i, part := range parts {
		files[fmt.Sprintf("part-%d", i)] = part
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCompare(t *testing.T) {
	const header = "key,value\n"
	tests := []struct {
		name  string
		parts []string
		shows string // a part of the error, or empty where the answers agree
	}{
		{"the same", []string{header + "10,1000\na,0\nb,2.5\n"}, ""},
		{"other order and parts", []string{header + "b,2.5\n", header, "", header + "a,0\n10,1000"}, ""},
		{"other spellings", []string{header + "10,1.0E3\n\"a\",-0.0\nb,2.50\n"}, ""},
		{"within tolerance", []string{header + "10,1000.0000009\na,0\nb,2.5\n"}, ""},
		{"beyond tolerance", []string{header + "10,1000.0000011\na,0\nb,2.5\n"}, "1000.0000011"},
		{"nearly zero", []string{header + "10,1000\na,1e-300\nb,2.5\n"}, "1e-300"},
		{"not a number", []string{header + "10,1000\na,0\nb,NaN\n"}, "NaN"},
		{"infinite", []string{header + "10,1000\na,0\nb,Infinity\n"}, "Infinity"},
		{"empty for zero", []string{header + "10,1000\na,\nb,2.5\n"}, `["a" ""]`},
		{"keys are text", []string{header + "1e1,1000\na,0\nb,2.5\n"}, "1e1"},
		{"first row missing", []string{header + "a,0\nb,2.5\n"}, `["10" "1000"]`},
		{"last row missing", []string{header + "10,1000\na,0\n"}, `["b" "2.5"]`},
		{"row repeated", []string{header + "10,1000\na,0\nb,2.5\n", header + "b,2.5\n"}, "among 4"},
		{"other header", []string{"key,total\n10,1000\na,0\nb,2.5\n"}, "total"},
	}
	want, err := ReadTable(writeParts(t, tests[0].parts...), 1, Tolerance)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := ReadTable(writeParts(t, test.parts...), 1, Tolerance)
			if err != nil {
				t.Fatal(err)
			}
			for _, err := range []error{want.Compare(got), got.Compare(want)} {
				if (err == nil) != (test.shows == "") || !strings.Contains(fmt.Sprint(err), test.shows) {
					t.Errorf("got %v, want a difference showing %q", err, test.shows)
				}
			}
		})
	}
}

func TestReadTableRefuses(t *testing.T) {
	for _, test := range []struct {
		parts []string
		shows string
	}{
		{nil, "no rows"},
		{[]string{"a,b\n"}, "no rows"},
		{[]string{"a,b\n1,2\n", "3,4\n"}, "earlier part"},
		{[]string{"a,b\n1\n"}, "wrong number of fields"},
		{[]string{"a\n1\n"}, "key columns"},
	} {
		if _, err := ReadTable(writeParts(t, test.parts...), 2, Tolerance); !strings.Contains(fmt.Sprint(err), test.shows) {
			t.Errorf("%q: got %v, want an error showing %q", test.parts, err, test.shows)
		}
	}
}
