package kmeans

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
)

func TestGenerateWritesClusteredPoints(t *testing.T) {
	const rows = 20_000
	lines := 0
	occupied := map[[2]float64]bool{}
	for line := range strings.Lines(generateText(t, rows, 1)) {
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

func generateText(t *testing.T, rows int64, seed uint64) string {
	t.Helper()
	var text strings.Builder
	if err := Generate(&text, rows, seed); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestGenerateIsFixedBySeed(t *testing.T) {
	const want = "f8657e8abf44b2a948c76b988b347d9ee75cbe1efc45aeae1687093fd0f19291"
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
