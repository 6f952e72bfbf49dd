package jobs_test

import (
	"bufio"
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/levenshtein"
)

// bothWordLists writes the dictionary and then the words to w.
func bothWordLists(w io.Writer, rows int64, seed uint64) error {
	return levenshtein.Generate(func(string) (io.Writer, error) { return w, nil }, rows, seed)
}

// The script that made the test data lies beside it.
func TestLevenshteinAgainstRapidfuzz(t *testing.T) {
	const data = "testdata/levenshtein/"
	answers, err := os.ReadFile(data + "top3.csv")
	if err != nil {
		t.Fatal(err)
	}
	top3 := parse(t, string(answers))[1:]
	var top1 table
	for rows := range slices.Chunk(top3, 3) {
		top1 = append(top1, rows[0])
	}
	args := []string{"--dictionary", data + "dictionary.txt", "--input", data + "words.txt"}
	forSeeds(t, func(t *testing.T, _ *rand.Rand, ways []way) {
		ways[0].expect(t, top1, levenshtein.Define, args...)
		ways[1].expect(t, top3, levenshtein.Define, append(args, "--top", "3")...)
	})
	serially := way{parallelism: 1, batchSize: 4, splitSize: 100}
	if printed, _, err := serially.try(t, levenshtein.Define, append(args, "--top", "3")...); printed != string(answers) {
		t.Errorf("one subtask printed %q and gave %v", printed, err)
	}
}

func TestLevenshteinOfWordsAsPeopleSaveThem(t *testing.T) {
	dictionary := file(t, "\uFEFFcafe\u0301 \r\n\r\n\tice cream\r\ncafé\r\n")
	input := file(t, "\uFEFF Café\u00a0\n \n\"ice\",cream\rcafe\u0301\ncafé")
	want := parse(t, `Café,café,1
Café,ice cream,9
"""ice"",cream",ice cream,3
"""ice"",cream",café,10
café,café,0
café,ice cream,8
café,café,0
café,ice cream,8
`)
	plainly.expect(t, want, levenshtein.Define, "--dictionary", dictionary, "--input", input, "--top", "5")
	plainly.expect(t, nil, levenshtein.Define, "--dictionary", dictionary, "--input", file(t, ""))
	legacy := file(t, "caf\xe9\n")
	plainly.expect(t, parse(t, "café,café,0"), levenshtein.Define, "--dictionary", legacy, "--input", legacy, "--encoding", "windows-1252")
}

func TestLevenshteinOfBadInput(t *testing.T) {
	good, blank := file(t, "one\n"), file(t, " \n\n")
	expectError(t, "--dictionary and --input are required", levenshtein.Define, "--input", good)
	expectError(t, "--top must be at least 1", levenshtein.Define, "--dictionary", good, "--input", good, "--top", "0")
	expectError(t, "--mode streaming", levenshtein.Define, "--dictionary", good, "--input", "-", "--watch")
	expectError(t, blank+" has no words", levenshtein.Define, "--dictionary", blank, "--input", good)
	expectError(t, blank+" has no words", levenshtein.Define, "--dictionary", blank, "--input", file(t, ""))
	for line, message := range map[string]string{"tw\xf6": ": line 2", strings.Repeat("o", 100_001): ": line 2, column 1: the line has 100001 code points"} {
		bad := file(t, "one\n"+line)
		expectError(t, bad+message, levenshtein.Define, "--dictionary", bad, "--input", good)
		expectError(t, bad+message, levenshtein.Define, "--dictionary", good, "--input", bad)
		result := plainly.expect(t, parse(t, "one,one,0"), levenshtein.Define, "--dictionary", bad, "--input", bad, "--top", "2", "--skip-malformed")
		if skipped := result.Counters["malformed records skipped"]; skipped != 2 {
			t.Errorf("%d records were counted as skipped, want 2", skipped)
		}
	}
}

func TestLevenshteinAnswersAsWordsAreTyped(t *testing.T) {
	flags := flag.NewFlagSet("job", flag.ContinueOnError)
	build := levenshtein.Define(flags)
	if err := flags.Parse([]string{"--dictionary", file(t, "north\nsouth\n"), "--input", "-"}); err != nil {
		t.Fatal(err)
	}
	stdin, keyboard := io.Pipe()
	screen, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		_, err := dataflow.Run(ctx, build, dataflow.WithMode(dataflow.Streaming), dataflow.WithParallelism(3), dataflow.WithStdin(stdin), dataflow.WithStdout(stdout))
		stdin.CloseWithError(err)
		stdout.CloseWithError(err)
	}()
	printed := bufio.NewScanner(screen)
	for _, want := range []string{"nort,north,1", "mouth,south,1", "sorth,north,1"} {
		word, _, _ := strings.Cut(want, ",")
		go func() { _, _ = io.WriteString(keyboard, word+"\n") }()
		if printed.Scan(); printed.Text() == "word,nearest,distance" {
			printed.Scan()
		}
		if printed.Text() != want {
			t.Fatalf("got %q and %v, want %q", printed.Text(), printed.Err(), want)
		}
	}
	keyboard.Close()
	if printed.Scan() || printed.Err() != nil {
		t.Errorf("at the end, got %q and %v", printed.Text(), printed.Err())
	}
}

func TestGenerateWritesTheReferenceWordLists(t *testing.T) {
	const rows = 159_624
	text := generateText(t, bothWordLists, rows, 1)
	words := strings.Fields(text)
	if len(words) != rows+10_000 || strings.Count(text, "\n") != len(words) || !norm.NFC.IsNormalString(text) {
		t.Fatalf("%d words, want 10,000 more than %d, one a line and in NFC", len(words), rows)
	}
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(words[:rows])))); distinct != rows {
		t.Errorf("%d distinct dictionary words, want %d", distinct, rows)
	}
}
