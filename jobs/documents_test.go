package jobs_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/bm25"
	"github.com/sluice-engine/sluice/jobs/textcluster"
)

var documentJobs = map[string]job{"textcluster": textcluster.Define, "bm25": bm25.Define}

// documentsAndQueries writes both files to w, one after the other.
func documentsAndQueries(w io.Writer, rows int64, seed uint64) error {
	return bm25.Generate(func(string) (io.Writer, error) { return w, nil }, rows, seed)
}

// inFolderWith runs the rest of the test in a folder with those files.
func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func documentData(t *testing.T, pattern string) map[string]string {
	paths, _ := filepath.Glob(filepath.Join("testdata/documents", pattern))
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(path)] = string(text)
	}
	if len(texts) == 0 {
		t.Fatalf("no test data matches %s", pattern)
	}
	return texts
}

// The answers are those of scikit-learn, SciPy and bm25s: see testdata/documents/answers.py.
func TestDocumentJobsAgreeWithOtherPackages(t *testing.T) {
	answers, files := documentData(t, "answers/*.csv"), documentData(t, "*.txt")
	generated := strings.SplitAfter(generateText(t, documentsAndQueries, 120, 1), "\n")
	files["queries.txt"] = strings.Join(generated[120:], "")
	rand.New(rand.NewPCG(1, 0)).Shuffle(120, func(i, j int) { generated[i], generated[j] = generated[j], generated[i] })
	files["documents.jsonl"] = strings.Join(generated[:120], "")
	inFolderWith(t, files)
	for name, answer := range answers {
		command, rows, _ := strings.Cut(answer, "\n")
		args, want := strings.Fields(command), parse(t, rows)
		t.Run(name, func(t *testing.T) {
			for _, w := range []way{{1, 1024, 1 << 20, false, false, false}, {3, 3, 300, true, true, false}, {2, 64, 5000, false, true, true}} {
				if args[len(args)-1] != "--terms" {
					w.expect(t, want, documentJobs[args[0]], args[1:]...)
					continue
				}
				dir := t.TempDir()
				if _, _, err := w.try(t, textcluster.Define, append(args[1:], dir)...); err != nil {
					t.Fatal(err)
				}
				if err := compare(withRoundedWeights(readParts(t, dir)), withRoundedWeights(want)); err != nil {
					t.Errorf("%+v: %v", w, err)
				}
			}
		})
	}
}

// withRoundedWeights allows for the job's adding in units of 2⁻³².
func withRoundedWeights(rows table) (rounded table) {
	for _, row := range rows {
		weight, _ := strconv.ParseFloat(row[3], 64)
		rounded = append(rounded, slices.Concat(row[:3], cells(math.Round(weight*1e6))))
	}
	return rounded
}

func TestDocumentIDsAndTies(t *testing.T) {
	inFolderWith(t, map[string]string{
		"query":       "Apple",
		"clean.txt":   "pear\n\napple\n" + strings.Repeat("fig\n", 6) + "apple\n",
		"saved.txt":   "\ufeffpear\r\n \r\napple\r\n" + strings.Repeat("fig\r", 6) + "apple",
		"damaged.txt": "pear\n\xff\napple\n" + strings.Repeat("?!\n", 6) + "apple\n",
		"z.txt.zstd":  "\x28\xb5\x2f\xfd\x20\x0b\x59\x00\x00pear\napple\n", // a frame of one raw block
		"two/a.txt":   "\napple\n",
		"two/b.txt":   "\ufeffapple\r\napple\r\n",
		"named":       "\ufeff" + `{"k":"b","t":"apple"}` + "\r\n\r\n" + `{"t":"apple","k":10,"id":1}` + "\r\n" + `{"k":"a","t":"\u0041pple"}`,
	})
	for args, want := range map[string][]string{
		"clean.txt":                         {"3", "10"},
		"saved.txt":                         {"3", "10"},
		"z.txt.zstd":                        {"2"},
		"damaged.txt --skip-malformed":      {"3", "10"},
		"two":                               {"two/a.txt:2", "two/b.txt:1", "two/b.txt:2"},
		"two --input-format files":          {"two/b.txt", "two/a.txt"},
		"named --id-field k --text-field t": {"a", "b", "10"},
		"two --top 1":                       {"two/a.txt:2"},
		"clean.txt --qgrams 9":              {"3", "10"},
	} {
		for _, w := range []way{plainly, {parallelism: 3, batchSize: 1, splitSize: 3}} {
			printed, _, err := w.try(t, bm25.Define, strings.Fields("--queries query --input "+args)...)
			if err != nil {
				t.Fatalf("%s: %v", args, err)
			}
			var ids []string
			for _, row := range parse(t, printed)[1:] {
				ids = append(ids, row[2])
			}
			if !slices.Equal(ids, want) {
				t.Errorf("%s, %+v: got %q, want %q", args, w, ids, want)
			}
		}
	}
}

func TestTextClusterOfLikeAndEmptiedDocuments(t *testing.T) {
	inFolderWith(t, map[string]string{"in.txt": "a b\nrare\nc d\nb a b a\nc d\n"})
	args := strings.Fields("--input in.txt --min-df 2 --method hierarchical --k 2")
	result := plainly.expect(t, parse(t, "1,0\n2,-1\n3,1\n4,0\n5,1\n"), textcluster.Define, args...)
	if got := result.Counters["documents with no terms left"]; got != 1 {
		t.Errorf("%d documents with no terms were counted, want 1", got)
	}
	expectError(t, "--k is 5, but in.txt has only 4 documents with terms", textcluster.Define, append(args, "--k", "5")...)
	expectError(t, "--k is 4, but in.txt has only 3 documents whose terms differ", textcluster.Define, "--input", "in.txt", "--k", "4")
	expectError(t, "--k is 1, but in.txt has only 0 documents whose", textcluster.Define, "--input", "in.txt", "--k", "1", "--min-df", "3")
}

func TestDocumentJobsRefuseBadInput(t *testing.T) {
	const good = `{"id":1,"text":"a b"}` + "\n\n"
	const cluster, search = "textcluster --k 1 --input bad", "bm25 --input good --queries bad"
	for i, c := range []struct{ command, text, message string }{
		{cluster, good + `{"id":2,"text":"c}`, "bad: line 3, column "},
		{cluster, good + `{"text":"c"}`, "bad: line 3, column 1 (id): the key is missing"},
		{cluster, good + `{"id":2,"text":null}`, "bad: line 3, column 1 (text): the key is missing"},
		{cluster, good + `{"id":[2],"text":"c"}`, "line 3, column 1 (id): expected a string or a number, not [2]"},
		{cluster, good + `{"id":"","text":"c"}`, "line 3, column 1 (id): the id is empty"},
		{cluster, good + `{"id":2,"text":7}`, "line 3, column 1 (text): expected a string, not 7"},
		{cluster, good + `{"id":2,"text":" - "}`, "bad: line 3, column 1 (text): the text has no words"},
		{cluster, good + `{"id":"1","text":"c"}`, `bad: line 3: the id "1" is already that of bad: line 1`},
		{cluster, "plain words", "--input-format lines reads plain text"},
		{cluster + " --skip-malformed", "[\n" + good + "]", "indented JSON"},
		{cluster + " --input-format files", "a\x00b", "not text"},
		{cluster, "", "bad has no documents"},
		{cluster + " --method hierarchical", "\n\n", "bad has no documents"},
		{cluster + " --k 2", good, "--k is 2, but bad has only 1 documents"},
		{cluster + " --method hierarchical --input-format lines", strings.Repeat("a\n", 32_769), "bad has 32769 documents, and --method hierarchical takes at most 32768"},
		{cluster + " --k 0", good, "--k is required"},
		{cluster + " --method ward", good, "--method must be"},
		{cluster + " --linkage single", good, "--linkage needs"},
		{cluster + " --method hierarchical --linkage ward", good, "--linkage must be"},
		{cluster + " --max-df 2", good, "--max-df is a share"},
		{search, "", "bad has no queries"},
		{search, "a\n???\n", "bad: line 2, column 1: the text has no words"},
		{search, good, "this looks like JSON: set --queries-format"},
		{search + " --queries-format jsonl", good + good, `bad: line 3: the id "1" is already`},
		{search + " --b NaN", "a", "--b must be"},
		{"bm25 --input bad --queries good --queries-format jsonl", "", "bad has no documents"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			inFolderWith(t, map[string]string{"good": good, "bad": c.text})
			args := strings.Fields(c.command)
			expectError(t, c.message, documentJobs[args[0]], args[1:]...)
		})
	}
}
