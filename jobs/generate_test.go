package jobs_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-engine/sluice/jobs/components"
	"github.com/sluice-engine/sluice/jobs/greenbuildings"
	"github.com/sluice-engine/sluice/jobs/kmeans"
	"github.com/sluice-engine/sluice/jobs/logreg"
	"github.com/sluice-engine/sluice/jobs/mobility"
	"github.com/sluice-engine/sluice/jobs/nexmark"
	"github.com/sluice-engine/sluice/jobs/pagerank"
	"github.com/sluice-engine/sluice/jobs/terasort"
	"github.com/sluice-engine/sluice/jobs/textcluster"
	"github.com/sluice-engine/sluice/jobs/tpchq3"
	"github.com/sluice-engine/sluice/jobs/urban"
	"github.com/sluice-engine/sluice/jobs/wordcount"
)

type generator = func(w io.Writer, rows int64, seed uint64) error

var generators = []struct {
	job      string
	generate generator
	digest   string // SHA-256 of 1,000 rows from seed 1
}{
	{"greenbuildings", greenbuildings.Generate, "3f314aeb0c08ab77dbd5dd40ebec17dc7fed2d64cbaea7239f82eb1401d7e62e"},
	{"kmeans", kmeans.Generate, "f8657e8abf44b2a948c76b988b347d9ee75cbe1efc45aeae1687093fd0f19291"},
	{"levenshtein", bothWordLists, "44a7266ccd412e0b66f69310fcda112b94ebf24637995eea398186ac96f453bb"},
	{"logreg", logreg.Generate, "8f9abae26fbb50363c2b7eb1afe9ba5839e8e846425eda785cb9948182a5fd15"},
	{"wordcount", wordcount.Generate, "d2d83c784c4cfeb3f22af2e4e909a0130305b0fd87b6c8b1bd74000521fd48a2"},
	{"nexmark", nexmark.Generate, "a2dc7cbc793440f9163797fd0e056e1d77450e03c60265083844da6b9b385a80"},
	{"sort", terasort.Generate, "e680496e9a6954e0a56383d5b232204b036684154940d404501c918021f8c943"},
	{"pagerank", pagerank.Generate, "4d8af1b05fdd3c411aff2ac449f4101eb5e16dba2a9110afa2d5a7cba8ce5666"},
	{"components", components.Generate, "4d8af1b05fdd3c411aff2ac449f4101eb5e16dba2a9110afa2d5a7cba8ce5666"},
	{"mobility", mobility.Generate, "81e9efd1a3e1781bafacb3f5d03dc381e27974ca3b6e5f7dc56ed44d8e5265ad"},
	{"urban", urban.Generate, "cec84a4da941c4a74575623fc849ec289f902d2ad97a3c418d815c32f2acf7fa"},
	{"textcluster", textcluster.Generate, "777b9af502b4f685a7a4d88712793d2bf01796734ef161a649f99f9c8a128840"},
	{"bm25", documentsAndQueries, "368c19b05a0e2d92ab1723636e43130abd3b4282d318c834824eac1d92965a7b"},
	{"tpch-q3", allTables, "2b2938e99d70641c9e67558e691af6bc773cd030161ac0bd630144a53625553f"},
}

// allTables writes the blocks of all three files to w, as they come.
func allTables(w io.Writer, rows int64, seed uint64) error {
	return tpchq3.Generate(func(string) (io.Writer, error) { return w, nil }, rows, seed)
}

func generateText(t *testing.T, generate generator, rows int64, seed uint64) string {
	t.Helper()
	var text strings.Builder
	if err := generate(&text, rows, seed); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestGenerateIsFixedBySeed(t *testing.T) {
	for _, g := range generators {
		t.Run(g.job, func(t *testing.T) {
			text := generateText(t, g.generate, 1000, 1)
			if got := fmt.Sprintf("%x", sha256.Sum256([]byte(text))); got != g.digest {
				t.Errorf("seed 1 gives SHA-256 %s, want %s", got, g.digest)
			}
			if text == generateText(t, g.generate, 1000, 2) {
				t.Error("seeds 1 and 2 give the same text")
			}
		})
	}
}

func TestGenerateReportsErrors(t *testing.T) {
	for _, g := range generators {
		t.Run(g.job, func(t *testing.T) {
			if err := g.generate(io.Discard, -1, 1); err == nil {
				t.Error("a negative row count was accepted")
			}
			reader, writer := io.Pipe()
			reader.Close()
			for _, rows := range []int64{1, math.MaxInt64} {
				if err := g.generate(writer, rows, 1); !errors.Is(err, io.ErrClosedPipe) {
					t.Errorf("%d rows into a closed pipe: got %v", rows, err)
				}
			}
		})
	}
}

func TestGenerateWritesReadingsNearlyInOrder(t *testing.T) {
	const sensors, reports = 2000, 30
	header, body, _ := strings.Cut(generateText(t, greenbuildings.Generate, sensors*reports, 1), "\n")
	if header != "sensor,timestamp,value" {
		t.Errorf("header %q", header)
	}
	var newest, disorder int64
	times := map[string][]int64{}
	for line := range strings.Lines(body) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), ",")
		if len(cells) != 3 {
			t.Fatalf("row %q", line)
		}
		millis, timeErr := strconv.ParseInt(cells[1], 10, 64)
		value, valueErr := strconv.ParseFloat(cells[2], 64)
		if err := errors.Join(timeErr, valueErr); err != nil || value <= 0 {
			t.Fatalf("row %q: %v", line, err)
		}
		newest = max(newest, millis)
		disorder = max(disorder, newest-millis)
		times[cells[0]] = append(times[cells[0]], millis)
	}
	if disorder < 1000 || disorder >= 4000 {
		t.Errorf("rows are up to %d ms out of order, want 1 to 4 s", disorder)
	}
	if len(times) != sensors {
		t.Errorf("%d sensors, want %d", len(times), sensors)
	}
	for sensor, at := range times {
		if len(at) != reports {
			t.Fatalf("%s reported %d times, want %d", sensor, len(at), reports)
		}
		for i := 1; i < reports; i++ {
			if gap := at[i] - at[i-1]; gap <= 6000 || gap >= 14_000 {
				t.Fatalf("%s reported after %d ms, want 6 to 14 s", sensor, gap)
			}
		}
	}
}

func TestGenerateWritesClusteredPoints(t *testing.T) {
	const rows = 20_000
	lines := 0
	occupied := map[[2]float64]bool{}
	for line := range strings.Lines(generateText(t, kmeans.Generate, rows, 1)) {
		var x, y float64
		if _, err := fmt.Sscanf(line, "%f,%f\n", &x, &y); err != nil || line != fmt.Sprintf("%.6f,%.6f\n", x, y) {
			t.Fatalf("row %q: %v", line, err)
		}
		if max(math.Abs(x), math.Abs(y)) > 109 {
			t.Fatalf("row %q is out of range", line)
		}
		lines++
		occupied[[2]float64{math.Floor(x / 4), math.Floor(y / 4)}] = true
	}
	if lines != rows {
		t.Errorf("%d rows, want %d", lines, rows)
	}
	// Points spread evenly would occupy nearly all 2,500 cells.
	if cells := len(occupied); cells < 500 || cells > 1250 {
		t.Errorf("points occupy %d cells, want 500 to 1,250", cells)
	}
}

func TestGenerateWritesNumberedSortRecords(t *testing.T) {
	const rows = 5000
	records := sortRecords(t, rows, 1)
	var firstBytes [256]int
	for i, r := range records {
		var filler string
		for at := 48; at < 96; at += 4 {
			filler += strings.Repeat(r[at:at+1], 4)
		}
		if r[10:] != fmt.Sprintf("\x00\x11%032X\x88\x99\xaa\xbb%s\xcc\xdd\xee\xff", i, filler) || strings.Trim(filler, "0123456789ABCDEF") != "" {
			t.Fatalf("record %d is %q", i, r)
		}
		firstBytes[r[0]]++
	}
	if rarest := slices.Min(firstBytes[:]); len(records) != rows || rarest < 4 {
		t.Errorf("%d records, of which %d have the rarest first byte", len(records), rarest)
	}
}

func TestGenerateWritesProse(t *testing.T) {
	const rows = 20_000
	text := generateText(t, wordcount.Generate, rows, 1)
	if !norm.NFC.IsNormalString(text) {
		t.Error("the text is not in NFC")
	}
	lines, words, foreign := 0, 0, 0
	for line := range strings.Lines(text) {
		fields := strings.FieldsFunc(line, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) })
		if len(fields) < 10 || len(fields) > 12 {
			t.Fatalf("%d words in %q", len(fields), line)
		}
		lines++
		words += len(fields)
		for _, word := range fields {
			if strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }) {
				foreign++
			}
		}
	}
	if lines != rows {
		t.Errorf("%d lines, want %d", lines, rows)
	}
	if size := float64(len(text)) / float64(words); math.Abs(size-7.4) > 0.1 {
		t.Errorf("%.2f bytes a word, want 7.4", size)
	}
	if share := float64(foreign) / float64(words); share < 0.01 || share > 0.04 {
		t.Errorf("%.3f of the words are not ASCII, want 0.01 to 0.04", share)
	}
}
