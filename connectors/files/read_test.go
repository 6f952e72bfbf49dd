package files_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/jsonl"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type row struct {
	Name  string
	Count int
}

// wantAtEverySplitSize reads a folder in order with one subtask, and in any
// order with three, with every exchange and position encoded.
func wantAtEverySplitSize[T comparable](t *testing.T, content tree, f format.Input[T], want ...T) {
	t.Helper()
	inFolder(t, content)
	longest := 0
	for _, text := range content {
		longest = max(longest, len(text))
	}
	byText := func(a, b T) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	sorted := slices.SortedFunc(slices.Values(want), byText)
	for size := range int64(longest + 1) {
		got, err := readWith(t, nil, ".", f, files.SplitSize(size+1))
		wantRecords(t, got, err, want...)

		run := []dataflow.RunOption{dataflow.WithParallelism(3), dataflow.WithWireEncoding(), dataflow.WithBatchSize(int(1 + size%3))}
		if size%2 == 0 {
			run = append(run, dataflow.WithMode(dataflow.Streaming))
		}
		got, err = readWith(t, run, ".", f, files.SplitSize(size+1))
		wantRecords(t, slices.SortedFunc(slices.Values(got), byText), err, sorted...)
	}
}

func TestEverySplitSize(t *testing.T) {
	t.Run("CRLF", func(t *testing.T) {
		wantAtEverySplitSize(t, tree{"f": "\uFEFFone\r\n\r\n日本語\r\n\uFEFFkept\r\nlast"}, lines.Text(), "one", "", "日本語", "\uFEFFkept", "last")
	})
	t.Run("separator", func(t *testing.T) {
		wantAtEverySplitSize(t, tree{"f": "xyxyzq"}, lines.Separated("xyz"), "xy", "q")
	})
	t.Run("JSON Lines", func(t *testing.T) {
		wantAtEverySplitSize(t, tree{
			"a.jsonl":     "\uFEFF{\"name\":\"日\\n本\",\"count\":1}\r\n\r\n{\"name\":\"z\"}",
			"b.jsonl.zst": zstdFrame("\uFEFF{\"count\":3}\n"),
			"empty":       "",
			"empty.zst":   zstdFrame(""),
			"_SUCCESS":    "",
		}, jsonl.Of[row](), row{"日\n本", 1}, row{"z", 0}, row{"", 3})
	})
	t.Run("CSV", func(t *testing.T) {
		wantAtEverySplitSize(t, tree{
			"a.csv":    "\uFEFF\"name\",count\r\n\"two\nlines,7\n\",1\r\n\"say \"\"hi\"\"\",2\r\nz,3",
			"b.csv":    "count;name\n4;d\n",
			"c.csv.gz": zipped("name,count\ne,5\n"),
			"empty":    "",
			"empty.gz": zipped(""),
			"header":   "name,count\n",
			"_SUCCESS": "",
		}, csv.Of[row](), row{"two\nlines,7\n", 1}, row{`say "hi"`, 2}, row{"z", 3}, row{"d", 4}, row{"e", 5})
	})
}

func TestLongLine(t *testing.T) {
	long := strings.Repeat("é", 5<<20)
	inFolder(t, tree{"f": "a\n" + long + "\nb"})
	got, err := readLines(t, "f", files.SplitSize(1<<20+1))
	wantRecords(t, got, err, "a", long, "b")
}

func TestPaths(t *testing.T) {
	names := []string{"a.txt", "b.log", "d/c.txt", "d/e/f.txt", "d/.h.txt", "d/_tmp/g.txt", "x[1].txt", "x1.txt"}
	content := tree{}
	for _, name := range names {
		content[name] = name
	}
	inFolder(t, content)
	must(t, errors.Join(os.Symlink("../b.log", "d/link"), os.Symlink("..", "d/loop"), os.Mkdir("empty", 0o777)))
	here, err := os.Getwd()
	must(t, err)
	for path, want := range map[string]string{
		"a.txt":                  "a.txt",
		"d":                      "d/c.txt d/e/f.txt b.log",
		"d/":                     "d/c.txt d/e/f.txt b.log",
		"d/.h.txt":               "d/.h.txt",
		"d/_tmp":                 "d/_tmp/g.txt",
		"d/loop/d/e":             "d/e/f.txt",
		"empty":                  "",
		"x[1].txt":               "x[1].txt",
		"x[0-9].txt":             "x1.txt",
		"./?.*":                  "a.txt b.log",
		"{b,a,a}.{txt,log}":      "a.txt b.log",
		"{d/e,none}":             "d/e/f.txt",
		"d/**":                   "d/c.txt d/e/f.txt b.log",
		"d/**/*.txt":             "d/c.txt d/e/f.txt",
		"*/e/*":                  "d/e/f.txt",
		"*/_tmp/*":               "d/_tmp/g.txt",
		"d/.*":                   "d/.h.txt",
		"d/l*/a.txt":             "a.txt",
		"d/e/../*.txt":           "d/c.txt",
		here + "/d/*.txt":        "d/c.txt",
		"file://" + here + "/d":  "d/c.txt d/e/f.txt b.log",
		"file://" + here + "/a*": "a.txt",
	} {
		if got, err := readLines(t, path); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
		}
	}
	must(t, os.Symlink("nowhere", "empty/broken"))
	for path, want := range map[string]string{
		"none.txt":    "input none.txt: file does not exist",
		"*.none":      "no file matches *.none",
		"none/*":      "no file matches none/*",
		"d/*/g.txt":   "no file matches",
		"a[":          "not a valid pattern",
		"empty":       "empty/broken is a broken link",
		"ftp://h/*.a": "ftp:// is not supported",
		"":            "no input is named",
	} {
		_, err := readLines(t, path)
		wantError(t, err, want)
	}
	if _, err := readLines(t, "none.txt"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestEncodings(t *testing.T) {
	inFolder(t, nil)
	for _, c := range []struct{ encoding, text, want, failure string }{
		{"windows-1252", "caf\xe9 \x80", "café €", ""},
		{"Latin1", "\xfc", "ü", ""},
		{"shift_jis", "\x93\xfa\x96\x7b", "日本", ""},
		{"utf-16", "\xff\xfea\x00\r\x00\n\x00\xfd\xff", "a \uFFFD", ""},
		{"utf-16", "\xfe\xff\x00a\xd8\x3d\xde\x00", "a😀", ""},
		{"utf-16be", "\x00a", "a", ""},
		{"gb18030", "\x84\x31\xa4\x37", "\uFFFD", ""},
		{"UTF8", "é", "é", ""},
		{"", "ok\ncaf\xe9", "", "f: line 2, column 4: byte 0xE9 is not UTF-8"},
		{"", "\xff\xfea\x00", "", "--encoding"},
		{"shift_jis", strings.Repeat("ok\n", 5000) + "\x93\n", "", "f: line 5001 has bytes that are not valid shift_jis"},
		{"shift_jis", "\x93", "", "not valid shift_jis"},
		{"windows-1252", "\x81", "", "not valid windows-1252"},
		{"utf-16", "a\x00\x3d\xd8b\x00", "", "not valid utf-16"},
		{"utf-16", "a\x00b", "", "not valid utf-16"},
		{"klingon", "a", "", `--encoding "klingon" is unknown`},
	} {
		put(t, "f", c.text)
		put(t, "f.gz", zipped(c.text))
		got, err := readLines(t, "f", files.Encoding(c.encoding), files.SplitSize(4096))
		if c.failure != "" {
			wantError(t, err, c.failure)
			continue
		}
		wantRecords(t, []string{strings.Join(got, " ")}, err, c.want)
		again, err := readLines(t, "f.gz", files.Encoding(c.encoding))
		wantRecords(t, again, err, got...)
	}
}

func TestMalformedRows(t *testing.T) {
	text := "name,count\na,1\n\"b\nb\",2\nc,many\nd\ne,5\n"
	inFolder(t, tree{"f.csv": text, "f.csv.gz": zipped(text)})
	set := flag.NewFlagSet("job", flag.ContinueOnError)
	flags := files.Flags(set)
	must(t, set.Parse([]string{"--skip-malformed", "--overwrite"}))
	for size := range int64(len(text)) {
		for _, name := range []string{"f.csv", "f.csv.gz"} {
			_, err := readWith(t, nil, name, csv.Of[row](), files.SplitSize(size+1))
			wantError(t, err, name+": line 5, column 2 (count)", "--skip-malformed")
			if malformed, ok := errors.AsType[*format.RecordError](err); !ok || malformed.Line() != 5 {
				t.Fatalf("got %#v", err)
			}

			var rows *values.Collected[row]
			result, err := runJob(t.Context(), func(env *dataflow.Env) {
				rows = values.Collect(files.Read(env, name, csv.Of[row](), files.SplitSize(size+1), flags))
			})
			must(t, err)
			wantRecords(t, rows.Records(), nil, row{"a", 1}, row{"b\nb", 2}, row{"e", 5})
			if skipped := result.Counters["malformed records skipped"]; skipped != 2 {
				t.Fatalf("counted %d", skipped)
			}
		}
	}
}

func TestInputThatChangesWhileTheJobRuns(t *testing.T) {
	long := strings.Repeat("line\n", 100_000)
	for want, change := range map[string]func() error{
		"input b has changed":        func() error { return os.WriteFile("b", []byte("other"), 0o666) },
		"input b has gone":           func() error { return os.Remove("b") },
		"input a has become shorter": func() error { return os.Truncate("a", 300_000) },
	} {
		inFolder(t, tree{"a": long, "b": "b"})
		_, err := runJob(t.Context(), func(env *dataflow.Env) {
			changed := false
			values.Collect(op.TryMap(files.Read(env, ".", lines.Text()), func(string) (int, error) {
				if changed {
					return 0, nil
				}
				changed = true
				return 0, change()
			}))
		})
		wantError(t, err, want)
	}
}

type panicking struct{ lines.Format }

func (panicking) Split(context.Context, format.File, int64) ([]format.Part, error) {
	panic("no parts today")
}

func TestPanicInAFormatFailsOnlyTheJob(t *testing.T) {
	inFolder(t, tree{"first": "a", "second": "b"})
	_, err := readWith[string](t, nil, ".", panicking{})
	wantError(t, err, "first", "no parts today", "read_test.go")
}

func TestReadRefusesBadOptions(t *testing.T) {
	for want, option := range map[string]dataflow.Option{
		"files.SplitSize(0)": files.SplitSize(0),
		"files.Overwrite":    files.Overwrite(),
		"files.PollEvery":    files.PollEvery(1),
	} {
		_, err := readLines(t, "f", option)
		wantError(t, err, want)
	}
}

func TestReencodedFileSettlesItsDialectFromAsMuchAsAPlainOne(t *testing.T) {
	type dated struct{ Day time.Time }
	inFolder(t, tree{"f": "day\n" + strings.Repeat("03/04/2020\n", 2000) + "13/04/2020\n"})
	got, err := readWith(t, nil, "f", csv.Of[dated](), files.Encoding("windows-1252"))
	if must(t, err); len(got) != 2001 || !got[0].Day.Equal(time.Date(2020, time.April, 3, 0, 0, 0, 0, time.UTC)) {
		t.Fatalf("got %d rows, the first %v", len(got), got[0])
	}
}

func TestKeptRecordsOutliveTheReadersBuffer(t *testing.T) {
	want, text := make([]row, 50_000), []string{"name,count"}
	for i := range want {
		want[i] = row{fmt.Sprint("row ", i), i}
		text = append(text, fmt.Sprintf("%s,%d", want[i].Name, i))
	}
	inFolder(t, tree{"f": strings.Join(text, "\n")})
	gotLines, err := readLines(t, "f")
	wantRecords(t, gotLines, err, text...)
	gotRows, err := readWith(t, nil, "f", csv.Of[row]())
	wantRecords(t, gotRows, err, want...)
}
