package jobs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/urban"
)

// joinedParts returns the part files of a folder as one text, with one header.
func joinedParts(t *testing.T, dir string) (all string) {
	t.Helper()
	parts, _ := filepath.Glob(filepath.Join(dir, "part-*"))
	for _, part := range parts {
		text, err := os.ReadFile(part)
		if err != nil {
			t.Fatal(err)
		}
		header, rows, _ := strings.Cut(string(text), "\n")
		if all == "" {
			all = header + "\n"
		}
		all += rows
	}
	return all
}

func TestUrbanAgainstPythonPackages(t *testing.T) {
	input := file(t, generateText(t, urban.Generate, 2000, 1))
	regions, err := os.ReadFile("urban/testdata/regions.geojson")
	if err != nil {
		t.Fatal(err)
	}
	thresholds := strings.Fields("--top 2 --min-posts 6 --min-share 0.1 --radius 25 --min-points 5 --min-support 0.03 --max-length 3")
	for _, w := range cityWays {
		output := t.TempDir()
		if _, _, err := w.try(t, urban.Define, append([]string{"--input", input, "--output", output, "--timezone", "Pacific/Auckland"}, thresholds...)...); err != nil {
			t.Fatalf("%+v: %v", w, err)
		}
		for _, result := range []string{"keywords", "sets", "sequences"} {
			expectAnswer(t, joinedParts(t, output+"/"+result), "urban/testdata/"+result+".csv")
		}
		expectText(t, joinedParts(t, output+"/regions"), string(regions))
		trajectories := slices.Collect(strings.Lines(joinedParts(t, output+"/trajectories")))
		slices.Sort(trajectories[1:])
		expectAnswer(t, strings.Join(trajectories, ""), "urban/testdata/trajectories.csv")
	}
}

func TestUrbanFindsTheGeneratedPlacesByDefault(t *testing.T) {
	printed, _, err := plainly.try(t, urban.Define, "--input", file(t, generateText(t, urban.Generate, 10_000, 1)))
	if places := strings.Count(printed, `"Polygon"`); err != nil || places != 20 {
		t.Errorf("%d places, want 20: %v", places, err)
	}
}

// everyPostCounts gives the arguments under which a single post makes a region.
func everyPostCounts(t *testing.T, result, posts string, more ...string) []string {
	return append([]string{"--input", file(t, posts), "--result", result, "--min-posts", "1", "--min-points", "1", "--top", "99"}, more...)
}

func TestUrbanReadsPostsInManySpellings(t *testing.T) {
	posts := "\uFEFF" + `{"user":7,"time":"2024-03-01T23:30:00Z","latitude":1,"longitude":1,"text":"At the #OldTown with @ann https://example.org/x 2024"}` + "\r\n\r\n" +
		`{"User_ID":"7","timestamp":"2024-03-02 00:40","lat":"2.0","lng":" 2","tags":["Cafe\u0301"],"text":null,"likes":{"n":1}}
		{"user":"7","time":1709337000,"lat":1,"lon":1,"tags":"Old Town, selfie"}
		{"user":"7","time":1709337600000,"lat":3,"lon":3,"tags":"selfie zoo"}
		{"user":"7","time":"2024-03-02T01:00:01+0100","lat":3,"lon":3}
		{"user":"7","time":"2024-03-02","lat":0,"lon":0,"text":"island"}
		{"user":"7","time":"2024-03-02","lat":null,"lon":"","text":"nowhere"}`
	args := everyPostCounts(t, "trajectories", posts, "--timezone", "Europe/Rome", "--stop-words", file(t, "Selfie\n"))
	result := plainly.expect(t, parse(t, "7,2024-03-02,oldtown café oldtown zoo"), urban.Define, args...)
	if n := result.Counters["posts with no position"]; n != 2 {
		t.Errorf("%d posts have no position, want 2", n)
	}
	for filter, want := range map[string]string{
		"--bbox 2,-5,3,3":   "café zoo",
		"--bbox 3,1,1,3":    "oldtown zoo",
		"--min-letters 4":   "oldtown café oldtown",
		"--from 1709337000": "oldtown zoo",
		"--from 2024-03-02 --until 2024-03-02T00:50": "oldtown café",
	} {
		plainly.expect(t, parse(t, "7,2024-03-02,"+want), urban.Define, append(slices.Clone(args), strings.Fields(filter)...)...)
	}
}

func TestUrbanCountsSupportAtItsLimit(t *testing.T) {
	var posts string
	for user := range 100 {
		place := `"lat":1,"lon":1,"text":"zoo"`
		if user < 7 {
			place = `"lat":2,"lon":2,"text":"park"`
		}
		posts += fmt.Sprintf(`{"user":%d,"time":"2024-03-01",%s}`+"\n", user, place)
	}
	plainly.expect(t, parse(t, "zoo,1,93,0.93\npark,1,7,0.07"), urban.Define, everyPostCounts(t, "sets", posts, "--min-support", "0.07")...)
	plainly.expect(t, parse(t, "zoo,1,93,0.93"), urban.Define, everyPostCounts(t, "sequences", posts, "--min-support", "0.071")...)
}

func TestUrbanOfNoPosts(t *testing.T) {
	output := t.TempDir()
	if _, _, err := plainly.try(t, urban.Define, "--input", file(t, ""), "--output", output); err != nil {
		t.Fatal(err)
	}
	expectText(t, joinedParts(t, output+"/regions"), `{"type":"FeatureCollection","features":[`+"\n]}\n")
	expectText(t, joinedParts(t, output+"/sets"), "regions,length,trajectories,support\n")
}

func TestUrbanNamesBadInput(t *testing.T) {
	const start = `{"user":"u","time":"2024-03-01"`
	for bad, cause := range map[string]string{
		start + `,"latitude":91,"longitude":1}`:    `latitude: expected a number from -90 to 90, not "91"`,
		start + `,"latitude":1,"longitude":"NaN"}`: "longitude: expected a number from -180 to 180",
		start + `,"latitude":1e999,"longitude":1}`: "latitude: expected a number",
		start + `,"latitude":1}`:                   "longitude is missing",
		start + `,"tags":[{}]}`:                    "tags: expected a string",
		`{"user":"u","time":"2024-02-30"}`:         "time: expected a time",
		`{"user":"u","time":20240301}`:             "time: expected a time",
		`{"user":"u"}`:                             "time is missing",
		`{"time":"2024-03-01"}`:                    "user is missing",
		`[]`:                                       "expected an object",
	} {
		expectError(t, "0.txt: line 2, column 1: "+cause, urban.Define, "--input", file(t, start+"}\n"+bad))
	}
	for _, bad := range []string{"--result all", "--radius 0", "--cell NaN", "--top 0", "--min-share 2", "--min-support 5", "--timezone Rome", "--from 2024-03-02 --until 2024-03-01"} {
		flags := strings.Fields(bad)
		expectError(t, flags[0], urban.Define, append(flags, "--input", "-")...)
	}
	expectError(t, "--input is required", urban.Define)
}
