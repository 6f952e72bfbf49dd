package files_test

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

func zstdFrame(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithZeroFrames(true), zstd.WithEncoderConcurrency(1))
	return string(w.EncodeAll([]byte(text), nil))
}

var compressions = []struct {
	name      string
	extension string
	compress  func(string) string
}{{"gzip", ".gz", zipped}, {"zstd", ".zst", zstdFrame}}

func TestCompressedInput(t *testing.T) {
	for i, c := range compressions {
		first := c.compress("a\nb\n")
		whole, upper := first+c.compress("c\n"), "f"+strings.ToUpper(c.extension)
		inFolder(t, tree{upper: whole})
		got, err := readLines(t, upper, files.SplitSize(1))
		wantRecords(t, got, err, "a", "b", "c")

		refused := func(name, content, message string) {
			t.Helper()
			put(t, name, content)
			_, err := readLines(t, name, dataflow.SkipMalformed(), files.SplitSize(9))
			wantError(t, err, name, message)
		}
		for size := range len(whole) {
			if size != len(first) {
				refused("cut"+c.extension, whole[:size], "is truncated")
			}
		}
		refused("plain"+c.extension, "a long enough line\n", "is not compressed with "+c.name)
		refused("damaged"+c.extension, whole[:len(whole)-4]+"xxxx", "decompressing")
		refused("trailing"+c.extension, whole+"a long enough line\n", "decompressing")
		refused("other"+compressions[1-i].extension, whole, "is compressed with "+c.name)
		refused("hidden.txt", whole, "is compressed with "+c.name)
		_, err = readWith(t, nil, "hidden.txt", csv.Of[row]())
		wantError(t, err, "give it a name that ends in "+c.extension)
	}
}

func TestZstdFrames(t *testing.T) {
	const skippable, windowOf2GiB = "\x50\x2a\x4d\x18\x02\x00\x00\x00xx", "\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00a"
	inFolder(t, tree{"f.zstd": skippable + zstdFrame("a\n") + skippable, "cut.zst": skippable[:9], "long.zst": windowOf2GiB})
	got, err := readLines(t, "f.zstd")
	wantRecords(t, got, err, "a")
	_, err = readLines(t, "cut.zst")
	wantError(t, err, "cut.zst is truncated")
	_, err = readLines(t, "long.zst")
	wantError(t, err, "long.zst", "--long")
}

func TestCompressedOutput(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	many := make([]row, 60_000)
	for i := range many {
		many[i] = row{fmt.Sprintf("%x", random.Uint64()), i}
	}
	for _, c := range compressions {
		for _, w := range []struct {
			rows        []row
			option      dataflow.Option
			least, most int
		}{
			{nil, files.RollSize(0), 1, 1},
			{many, files.RollSize(200 << 10), 3, 4},
			{many, files.Bucket(func(r row) string { return fmt.Sprint("b", r.Count%3) }), 3, 3},
			{many[:999], files.Bucket(func(r row) string { return fmt.Sprint("b", r.Count%70) }), 70, 70},
		} {
			inFolder(t, nil)
			_, err := runJob(t.Context(), func(env *dataflow.Env) {
				files.Write(values.Slice(env, w.rows), "out", csv.Of[row](), files.Compress(c.name), w.option)
			})
			must(t, err)
			if parts := partsOf(t, "out"); len(parts) < w.least || len(parts) > w.most {
				t.Errorf("%s made %d parts, want %d to %d", c.name, len(parts), w.least, w.most)
			}
			wantRows(t, "out/**/*.csv"+c.extension, w.rows)
		}
	}
}

func TestCompressFlag(t *testing.T) {
	inFolder(t, nil)
	set := flag.NewFlagSet("job", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := files.Flags(set)
	wantError(t, set.Parse([]string{"--compress", "zip"}), "expected gzip, zstd or none")

	must(t, set.Parse([]string{"--compress", "gzip"}))
	must(t, writeRows(t, someRows(1), "zipped", flags))
	r, err := gzip.NewReader(strings.NewReader(partsOf(t, "zipped")[0]))
	must(t, err)
	if text, err := io.ReadAll(r); string(text) != "name,count\nr0,0\n" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	wantError(t, writeRows(t, nil, "-", flags), "pipe standard output through gzip")

	must(t, set.Parse([]string{"--compress", "none"}))
	must(t, writeRows(t, someRows(1), "plain", flags, files.Compress("zstd")))
	if names, _ := filepath.Glob("plain/*.csv"); len(names) != 1 {
		t.Errorf("got %q", treeOf(t, "plain"))
	}
	wantError(t, writeRows(t, nil, "out", files.Compress("zip")), `files.Compress("zip")`)
}

type binaryWithFooter struct{ bracketed }

func (binaryWithFooter) Binary() {}

func TestCompressingAFormatWithAFooter(t *testing.T) {
	inFolder(t, nil)
	_, err := runJob(t.Context(), func(env *dataflow.Env) {
		files.Write(values.Slice(env, []string{"x"}), "out", bracketed{}, files.Compress("zstd"))
	})
	must(t, err)
	got, err := readLines(t, "out")
	wantRecords(t, got, err, "[x]")
	_, err = runJob(t.Context(), func(env *dataflow.Env) {
		files.Write(values.Slice(env, []string{"x"}), "other", binaryWithFooter{}, files.Compress("zstd"))
	})
	wantError(t, err, "cannot be compressed as a whole")
}
