package jobs_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/nexmark"
)

// expectFlinksRows checks a query against what testdata/nexmark/record.sh has kept for so many events.
func (w way) expectFlinksRows(t *testing.T, query, events int, args ...string) {
	t.Helper()
	want, err := os.ReadFile(fmt.Sprintf("testdata/nexmark/q%d-%d.txt", query, events))
	if err != nil {
		t.Fatal(err)
	}
	printed, _, err := w.try(t, nexmark.Define, append(args, "--query", fmt.Sprint("q", query))...)
	if err != nil {
		t.Fatalf("q%d %+v: %v", query, w, err)
	}
	header, body, _ := strings.Cut(printed, "\n")
	rows := slices.Sorted(strings.Lines(body))
	if body = strings.Join(rows, ""); len(rows) > 100 {
		body = fmt.Sprintf("%d rows with SHA-256 %x\n", len(rows), sha256.Sum256([]byte(body)))
	}
	if got := header + "\n" + body; got != string(want) {
		t.Errorf("q%d %+v gives\n%sand Flink\n%s", query, w, got, want)
	}
}

func TestNexmarkAgainstFlink(t *testing.T) {
	ways := []way{
		{parallelism: 3, batchSize: 64, streaming: true, wire: true},
		{parallelism: 5, batchSize: 1024},
		{parallelism: 1, batchSize: 7, streaming: true},
		{parallelism: 7, batchSize: 1024, streaming: true, unchained: true},
	}
	for query := range 9 {
		for i, w := range ways {
			if i > 1 && (query < 2 || testing.Short()) { // q0 and q1 have many rows and no state
				break
			}
			w.splitSize = plainly.splitSize
			w.expectFlinksRows(t, query, 150_000, "--events", "150000")
		}
	}
}

func TestNexmarkFromFileAgainstFlink(t *testing.T) {
	input := file(t, generateText(t, nexmark.Generate, 5000, 1))
	for query := range 9 {
		plainly.expectFlinksRows(t, query, 5000, "--input", input)
		way{parallelism: 3, batchSize: 3, splitSize: 100_000, streaming: true}.expectFlinksRows(t, query, 5000, "--input", input)
	}
}

func TestGenerateWritesStandardNexmarkEvents(t *testing.T) {
	const epochs = 600
	// The standard leaves these out of an event's size.
	uncounted := map[string]string{"person": "date_time", "auction": "id"}
	counts, sizes, hot := map[string]float64{}, map[string]float64{}, map[string]float64{}
	latest := map[string]int{}
	for line := range strings.Lines(generateText(t, nexmark.Generate, 50*epochs, 1)) {
		var event map[string]map[string]any
		if err := json.Unmarshal([]byte(line), &event); err != nil || len(event) != 1 {
			t.Fatalf("line %q: %v", line, err)
		}
		for kind, fields := range event {
			counts[kind]++
			for key, value := range fields {
				if text, ok := value.(string); ok {
					sizes[kind] += float64(len(text))
				} else if key != uncounted[kind] {
					sizes[kind] += 8
				}
			}
			if id, ok := fields["id"].(float64); ok {
				latest[kind] = int(id)
			}
			person, auction := latest["person"]/100*100, latest["auction"]/100*100
			for key, id := range map[string]int{"seller": person, "bidder": person + 1, "auction": auction} {
				if fields[key] == float64(id) {
					hot[key]++
				}
			}
		}
	}
	for _, want := range []struct {
		kind        string
		count, size float64
	}{{"person", epochs, 200}, {"auction", 3 * epochs, 500}, {"bid", 46 * epochs, 100}} {
		count := counts[want.kind]
		if size := sizes[want.kind] / count; count != want.count || math.Abs(size/want.size-1) > 0.01 {
			t.Errorf("%v of kind %s, of %.1f bytes on average; want %v of %v", count, want.kind, size, want.count, want.size)
		}
	}
	for _, want := range []struct {
		kind, key string
		share     float64
	}{{"bid", "auction", 0.5}, {"bid", "bidder", 0.75}, {"auction", "seller", 0.75}} {
		if share := hot[want.key] / counts[want.kind]; math.Abs(share-want.share) > 0.025 {
			t.Errorf("%.3f of %ss have a hot %s, want %v", share, want.kind, want.key, want.share)
		}
	}
}

func TestNexmarkRefusesBadFlags(t *testing.T) {
	for args, message := range map[string]string{
		"--events 5":                                 "--query is required",
		"--query q9 --events 5":                      `--query must be one of q0 to q8, not "q9"`,
		"--query q0":                                 "give either --events",
		"--query q0 --events -5":                     "must not be negative",
		"--query q0 --events 5 --input x":            "give either --events",
		"--query q0 --events 200000000001":           "--events must be at most 200000000000",
		"--query q0 --events 5 --rate -1":            "must not be negative",
		"--query q0 --events 5 --max-delay -1s":      "must not be negative",
		"--query q0 --input x --rate 5":              "--rate is for --events",
		"--query q0 --events 5 --discard --output x": "give --discard or --output, not both",
	} {
		expectError(t, message, nexmark.Define, strings.Fields(args)...)
	}
}

func TestNexmarkRefusesBadLines(t *testing.T) {
	first := generateText(t, nexmark.Generate, 1, 1)
	for _, test := range []struct{ line, cause string }{
		{`{}`, "an object with one key"},
		{`{"auction":1,"bidder":2,"price":3,"date_time":4}`, "an object with one key"},
		{`{"sale":{}}`, `a person, an auction or a bid, not "sale"`},
		{`{"bid":{"auction":1,"bidder":2,"date_time":4}}`, "the bid has no price"},
		{`{"bid":{"auction":1,"bidder":2,"price":null,"date_time":4}}`, "the bid has no price"},
		{`{"bid":{"auction":1,"bidder":2,"price":"3","date_time":4}}`, "price"},
		{`{"auction":{"id":1,"seller":2,"category":10,"date_time":4}}`, "the auction has no expires"},
		{`{"person":{"name":"a","city":"Bend","state":"OR","date_time":4}}`, "the person has no id"},
	} {
		input := file(t, first+test.line+"\n")
		_, _, err := plainly.try(t, nexmark.Define, "--query", "q7", "--input", input)
		if text := fmt.Sprint(err); !strings.Contains(text, input+": line 2") || !strings.Contains(text, test.cause) {
			t.Errorf("%s gives %v, want the file, line 2 and %q", test.line, err, test.cause)
		}
	}
}
