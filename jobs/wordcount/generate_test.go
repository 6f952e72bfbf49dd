package wordcount

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func TestGenerateWritesProse(t *testing.T) {
	const rows = 20_000
	text := generateText(t, rows, 1)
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

func TestGeneratedRanksFollowZipfsLaw(t *testing.T) {
	const draws = 500_000
	random := rand.New(rand.NewPCG(1, 0))
	counts := make([]float64, vocabularySize+1)
	for range draws {
		counts[zipfRank(random)]++
	}
	harmonic := math.Log(vocabularySize) + 0.5772
	for rank := 1; rank <= 20; rank++ {
		if want := draws / harmonic / float64(rank); math.Abs(counts[rank]-want) > 4*math.Sqrt(want) {
			t.Errorf("rank %d drawn %.0f times, want about %.0f", rank, counts[rank], want)
		}
	}
}

func generateText(t *testing.T, rows int64, seed uint64) string {
	t.Helper()
	var text strings.Builder
	if err := Generate(&text, rows, seed); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestGenerateIsFixedBySeed(t *testing.T) {
	const want = "d2d83c784c4cfeb3f22af2e4e909a0130305b0fd87b6c8b1bd74000521fd48a2"
	text := generateText(t, 1000, 1)
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(text))); got != want {
		t.Errorf("seed 1 gives SHA-256 %s, want %s", got, want)
	}
	if text == generateText(t, 1000, 2) {
		t.Error("seeds 1 and 2 give the same text")
	}
}

func TestGenerateReportsErrors(t *testing.T) {
	if err := Generate(io.Discard, -1, 1); err == nil {
		t.Error("a negative row count was accepted")
	}
	reader, writer := io.Pipe()
	reader.Close()
	for _, rows := range []int64{1, math.MaxInt64} {
		if err := Generate(writer, rows, 1); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%d rows into a closed pipe: got %v", rows, err)
		}
	}
}
