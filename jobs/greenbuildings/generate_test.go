package greenbuildings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
)

func TestGenerateWritesReadingsNearlyInOrder(t *testing.T) {
	const sensors, reports = 2000, 30
	header, body, _ := strings.Cut(generateText(t, sensors*reports, 1), "\n")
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

func generateText(t *testing.T, rows int64, seed uint64) string {
	t.Helper()
	var text strings.Builder
	if err := Generate(&text, rows, seed); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestGenerateIsFixedBySeed(t *testing.T) {
	const want = "3f314aeb0c08ab77dbd5dd40ebec17dc7fed2d64cbaea7239f82eb1401d7e62e"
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
