package clustertest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// bothWays are commands whose results are the same embedded and on a cluster. OUT is a folder.
var bothWays = []struct{ input, command string }{
	{"wordcount --rows 30000", "wordcount --input in --split-size 64KiB"},
	{"wordcount --rows 30000", "--mode streaming wordcount --input in --split-size 64KiB --output OUT"},
	{"greenbuildings --rows 60000", "greenbuildings --input in --split-size 128KiB --window 1m --slide 20s --output OUT"},
	{"greenbuildings --rows 60000", "greenbuildings --input in --split-size 128KiB --outliers"},
	{"greenbuildings --rows 60000", "--mode streaming greenbuildings --input in --split-size 128KiB --session 13s"},
	{"greenbuildings --rows 60000", "--mode streaming --state badger --checkpoint-dir OUT.c --checkpoint-interval 20ms greenbuildings --input in --split-size 128KiB --output OUT"},
	{"kmeans --rows 40000", "kmeans --input in --split-size 128KiB --k 6 --tolerance 1e-6"},
	{"levenshtein --rows 40000", "levenshtein --dictionary in.levenshtein/dictionary.txt --input in/words.txt --top 2"},
	{"logreg --rows 2000", "logreg --input in --split-size 128KiB --iterations 5"},
	{"sort --rows 300000", "--memory 16MiB sort --input in --split-size 4MiB --output OUT"},
	{"tpch-q3 --rows 15000", "tpch-q3 --input in --split-size 1MiB"},
	{"pagerank --rows 50000", "pagerank --input in --split-size 64KiB --output OUT"},
	{"components --rows 50000", "components --input in --split-size 64KiB"},
	{"textcluster --rows 600", "textcluster --input in --split-size 64KiB --k 20"},
	{"textcluster --rows 600", "textcluster --input in --split-size 64KiB --k 20 --method hierarchical"},
	{"bm25 --rows 600", "bm25 --input in/documents.jsonl --queries in.bm25/queries.txt --split-size 64KiB"},
	{"nexmark --rows 20000", "nexmark --input in --split-size 512KiB --query q4"},
	{"nexmark --rows 1", "--mode streaming --checkpoint-dir OUT.c --checkpoint-interval 20ms nexmark --events 100000 --query q6 --output OUT"},
	{"mobility --rows 20000", "mobility --input in --split-size 64KiB"},
	{"urban --rows 10000", "urban --input in --split-size 256KiB --result sequences"},
	{"foreach --rows 8", "foreach --input in --branch true --branch false --join cat --keep-going"},
	{"", "tracking --frames 30"},
	{"convert --rows 20000", "convert --input in* --input-format csv --split-size 64KiB"},
}

func TestBuiltInJobsGiveTheirEmbeddedResults(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	untested := strings.Fields(c.start("sluice __complete run", "").expect(0))
	for i, job := range bothWays {
		name, _, _ := strings.Cut(cmp.Or(job.input, job.command), " ")
		untested = slices.DeleteFunc(untested, func(other string) bool { return other == name })
		if testing.Short() && i%5 != 0 { // a short run takes every fifth
			continue
		}
		if job.input != "" {
			c.run("sluice gen " + job.input + " --overwrite --output in." + name)
		}
		result := func(s site, folder string, parallelism int) string {
			command := strings.NewReplacer("OUT", folder, "--input in", "--input in."+name).Replace(job.command)
			printed := s.run(fmt.Sprintf("sluice run -p %d %s", parallelism, command))
			if name == "sort" {
				for _, part := range s.glob(folder + "/part-*") {
					printed += s.read(part)
				}
				return printed
			}
			rows := append(strings.Fields(printed), s.rows(folder)...)
			slices.Sort(rows)
			return strings.Join(rows, "\n")
		}
		want := result(c.alone, fmt.Sprint("alone", i), 2)
		// A batch job may have more subtasks than there are slots.
		for _, parallelism := range []int{3, 5}[:2-strings.Count(job.command, "streaming")] {
			if got := result(c.site, fmt.Sprintf("spread%d-%d", i, parallelism), parallelism); len(want) < 100 || got != want && !alike(got, want) {
				t.Fatalf("%s at -p %d gave\n%.500s\nwant\n%.500s", job.command, parallelism, got, want)
			}
		}
		if status := c.job(name); status.RemoteBytes == 0 {
			t.Errorf("%s read nothing from another worker", job.command)
		}
	}
	if jobs := slices.DeleteFunc(untested, func(line string) bool { return line[0] == ':' }); len(jobs) > 0 {
		t.Errorf("%q were not run", jobs)
	}
}

// alike lets floats differ by a relative 1e-9.
func alike(a, b string) bool {
	cells := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
	}
	return slices.EqualFunc(cells(a), cells(b), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && strings.Contains(a+b, ".") && math.Abs(x-y) <= 1e-9*math.Abs(y)
	})
}

func TestAUsersJobGivesItsEmbeddedResult(t *testing.T) {
	c := newCluster(newSite(t), 3, 1, "")
	c.write("title.txt", "sum of\n")
	hostile := []string{"$(touch hacked)", "; touch hacked", "`id`", "a b\n'c\"", "*", ""}
	// The squares of 0 to 9 by their remainder of 4.
	want := "sum of even 120\nsum of odd 165\ngroups 2 largest 165 <nil>\n"
	for _, arg := range hostile {
		want += fmt.Sprintf("argument %q\n", arg)
	}
	for i, s := range []site{c.alone, c.site} {
		s.stdin = "even\nodd\n"
		for _, program := range []string{"sluice run --ship notes/title=title.txt userjob", "env SLUICE_SHIP=notes/title=title.txt ./userjob"} {
			if got := s.start(program+" --kind report --rows 10 --modulus 4", hostile...).expect(0, "groups: 2"); got != want {
				t.Errorf("%s gave\n%s\nwant\n%s", program, got, want)
			}
		}
		for j, command := range []string{"userjob", "userjob --kind loop", "--mode streaming userjob"} {
			folder := fmt.Sprintf("out%d-%d", i, j)
			s.run("sluice run -p 3 " + command + " --output " + folder)
			s.expectLedger(folder)
		}
		s.refuses(2, "sluice run userjob --kind other", "there is no --kind other")
		s.refuses(2, "sluice run userjob --colour red", "flag provided but not defined")
		s.refuses(1, "sluice run wordcount --input absent", "absent")
	}
	if c.glob("hacked") != nil {
		t.Error("an argument went through a shell")
	}
	uploads := strings.Count(c.jobManager.said(), "a file was uploaded")
	if downloads := strings.Count(c.taskManagers["a"].said(), "downloading a file"); uploads != 2 || downloads != 2 {
		t.Errorf("the binary and one file took %d uploads and %d downloads", uploads, downloads)
	}
}

func TestAFolderIsBuiltAndSubmitted(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles")
	}
	c := newCluster(newSite(t), 2, 1, "")
	c.run("sluice run "+c.userFolder()+" --output out", "userjob finished")
	c.expectLedger("out")
}
