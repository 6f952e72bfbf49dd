package lines_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/connectors/internal/scan/scantest"
	"github.com/sluice-engine/sluice/connectors/lines"
)

var (
	_ format.Input[string]  = lines.Text()
	_ format.Output[string] = lines.Text()
)

func TestRecords(t *testing.T) {
	for _, c := range []struct {
		format lines.Format
		text   string
		want   []string
	}{
		{lines.Text(), "", nil},
		{lines.Text(), "\uFEFF", nil},
		{lines.Text(), "\n", []string{""}},
		{lines.Text(), "a\r\nbé\r\n\r\n日本", []string{"a", "bé", "", "日本"}},
		{lines.Text(), "a\rb\n\rc\r", []string{"a", "b", "", "c"}},
		{lines.Text(), "\uFEFFa\n\uFEFFb\n", []string{"a", "\uFEFFb"}},
		{lines.Text(), "a\x00b\n", []string{"a\x00b"}},
		{lines.Separated("xyz"), "xyxyzq", []string{"xy", "q"}},
		{lines.Separated("\n\n"), "a\nb\n\n\nc\n\n\n\nd", []string{"a\nb", "\nc", "", "d"}},
		{lines.Separated("\x00"), "a\x00b\x00c\x00", []string{"a", "b", "c"}},
		{lines.Separated("§"), "\uFEFFa\r\n§b§", []string{"a\r\n", "b"}},
	} {
		got := scantest.EveryWay(t, c.format, c.text, nil)
		if !slices.Equal(got.Records, c.want) || got.Skipped != nil || got.Failure != "" {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

// agreeWithNaiveCode checks text against strings.Split. No sep means lines.
func agreeWithNaiveCode(t *testing.T, text, sep string) {
	t.Helper()
	input, plain := lines.Separated(sep), strings.TrimPrefix(text, scan.BOM)
	if sep == "" {
		input, sep = lines.Text(), "\n"
		plain = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(plain)
	}
	all := strings.Split(plain, sep)
	if all[len(all)-1] == "" {
		all = all[:len(all)-1]
	}
	want := slices.DeleteFunc(slices.Clone(all), func(s string) bool { return !utf8.ValidString(s) })
	got := scantest.EveryWay(t, input, text, nil)
	if !slices.Equal(got.Records, want) || len(got.Skipped) != len(all)-len(want) || got.Failure != "" {
		t.Fatalf("%q by %q: got %q, want %q", text, sep, got, want)
	}
}

func TestRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "a", "b", "\n", "\r", "\r\n", "é", "😀", "\xe2", scan.BOM}
	for range 300 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, sep := range []string{"", "a", "aa", "aba", "\r\n", "é"} {
			agreeWithNaiveCode(t, text.String(), sep)
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add("a\r\nb\rc\n\xe9\n", "")
	f.Add("\uFEFFaaaaabaa", "aa")
	f.Fuzz(func(t *testing.T, text, sep string) {
		if len(text) < 500 && utf8.ValidString(sep) && !strings.Contains(sep, scan.BOM) &&
			!strings.Contains(text, "\x00") && !scan.IsUTF16(text) {
			agreeWithNaiveCode(t, text, sep)
		}
	})
}

func TestOtherEncodingsNameTheFlag(t *testing.T) {
	got := scantest.EveryWay(t, lines.Text(), "one\r\ntwo\r\nüb caf\xe9\r\nfour", nil)
	if len(got.Skipped) != 1 || !strings.HasPrefix(got.Skipped[0], "in: line 3, column 7: byte 0xE9") ||
		!strings.Contains(got.Skipped[0], "--encoding") || len(got.Records) != 3 {
		t.Errorf("Latin-1: got %q", got)
	}
	for _, text := range []string{"\xff\xfea\x00\n\x00b\x00\n\x00", "\xfe\xff\x00a\x00\n\x00b", "a\x00b\x00\n\x00c\x00"} {
		got := scantest.EveryWay(t, lines.Text(), text, nil)
		if got.Records != nil || len(got.Skipped) == 0 || !strings.Contains(got.Skipped[0], "--encoding") {
			t.Errorf("UTF-16 %q: got %q", text, got)
		}
	}
}

func TestLongLineArrivesWholeAndIsReadAboutTwice(t *testing.T) {
	long := strings.Repeat("é", 5<<20)
	file := &scantest.File{Text: "a\n" + long + "\nb"}
	got := scantest.Read(lines.Text(), file, 64<<10, false)
	if !slices.Equal(got.Records, []string{"a", long, "b"}) {
		t.Errorf("got %d records, %q, %q", len(got.Records), got.Skipped, got.Failure)
	}
	if served := file.Served.Load(); served > 3*file.Size() {
		t.Errorf("read %d bytes of a file of %d", served, file.Size())
	}
}

func TestLineOverTheLimitIsRefusedBeforeItEnds(t *testing.T) {
	file := &scantest.File{Text: "a\n" + strings.Repeat("x", format.MaxRecordSize+1<<20) + "\nb", Unsized: true}
	reader, err := lines.Text().Open(file, format.Part{End: -1})
	batch := make([]string, 4)
	for err == nil {
		_, err = reader.Read(batch)
	}
	if want := "in: line 2, column 1: the line is longer than the limit of 64 MiB"; err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if file.Served.Load() >= int64(len(file.Text)) {
		t.Error("the whole line was read before it was refused")
	}
	resumed, err := lines.Text().Open(file, reader.Rest())
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []format.Reader[string]{reader, resumed} {
		if n, err := r.Read(batch); err != nil || !slices.Equal(batch[:n], []string{"b"}) {
			t.Errorf("after the long line: %d records, %v", n, err)
		}
	}
}

func TestPipeGivesWhatHasArrived(t *testing.T) {
	pipe := &scantest.Pipe{}
	reader, err := lines.Text().Open(pipe, format.Part{End: -1})
	if err != nil {
		t.Fatal(err)
	}
	batch := make([]string, 10)
	var got []string
	for _, arrived := range []string{"\n", "a\r", "\nb\nc\xc3", "\xa9\n", strings.Repeat("x\r\n", 100_000)} {
		for pipe.Arrived = arrived; pipe.Arrived != "" || len(got) > 4 && len(got) < 100_004; {
			n, err := reader.Read(batch)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, batch[:n]...)
		}
	}
	if want := []string{"", "a", "b", "cé", "x"}; !slices.Equal(got[:5], want) {
		t.Errorf("got %q, want %q", got[:5], want)
	}
	pipe.Arrived = "\xff\n"
	var malformed *format.RecordError
	if _, err := reader.Read(batch); !errors.As(err, &malformed) || malformed.Line() != 100_005 {
		t.Errorf("got %v, want an error on line 100005", err)
	}
}

func TestWrite(t *testing.T) {
	var out bytes.Buffer
	for _, f := range []lines.Format{lines.Text(), lines.Separated("; ")} {
		writer, err := f.Create(&out)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(writer.Write([]string{"a", "", "b"}), writer.Close()); err != nil {
			t.Fatal(err)
		}
	}
	if want := "a\n\nb\na; ; b; "; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestCheckRefusesBadSeparators(t *testing.T) {
	for _, sep := range []string{"", "\xff"} {
		if lines.Separated(sep).Check() == nil {
			t.Errorf("%q was accepted", sep)
		}
	}
}

func BenchmarkText(b *testing.B) {
	file := &scantest.File{Text: strings.Repeat("the quick brown fox jumps over\nthe lazy dog and then runs far away into the wood\n", 200_000)}
	batch := make([]string, 1024)
	b.SetBytes(file.Size())
	for b.Loop() {
		reader, err := lines.Text().Open(file, format.Part{End: -1})
		for err == nil {
			_, err = reader.Read(batch)
		}
	}
}

func TestLinesOfManyMalformedRecordsCostOneMoreReading(t *testing.T) {
	const each = 20
	text := strings.Repeat(strings.Repeat("a good line\r\n", each-1)+"bad \xff\r\n", 2000)
	for _, file := range []*scantest.File{{Text: text}, {Text: text, Chunk: 777}, {Text: text, Unsized: true}} {
		skipped := scantest.Read(lines.Text(), file, file.Size()/2, false).Skipped
		if served := file.Served.Load(); len(skipped) != 2000 || served > 2*int64(len(text)) {
			t.Fatalf("%d errors took %d bytes of a file of %d", len(skipped), served, len(text))
		}
		for i, message := range skipped {
			if !strings.HasPrefix(message, fmt.Sprintf("in: line %d, column 5", each*(i+1))) {
				t.Fatalf("error %d is %s", i, message)
			}
		}
	}
}
