package jobs_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/kmeans"
)

type point = []float64

func squaredDistance(a, b point) (sum float64) {
	for i := range a {
		sum += (a[i] - b[i]) * (a[i] - b[i])
	}
	return sum
}

func nearest(p point, centres []point) (best int) {
	for id := range centres {
		if squaredDistance(p, centres[id]) < squaredDistance(p, centres[best]) {
			best = id
		}
	}
	return best
}

func lloyd(points, centres []point, iterations int, tolerance float64) (_ []point, rounds int) {
	for moved := math.Inf(1); rounds < iterations && moved > tolerance; rounds++ {
		next := slices.Clone(centres)
		moved = 0
		for id := range centres {
			members := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return nearest(p, centres) != id })
			if len(members) == 0 {
				continue
			}
			next[id] = make(point, len(members[0]))
			for i := range next[id] {
				for _, p := range members {
					next[id][i] += p[i]
				}
				next[id][i] /= float64(len(members))
			}
			moved = max(moved, math.Sqrt(squaredDistance(next[id], centres[id])))
		}
		centres = next
	}
	return centres, rounds
}

func randomPoints(random *rand.Rand, n, dim int) (points []point, lines []string) {
	separator := oneOf(random, ",", " ", "\t")
	for range n {
		p := make(point, dim)
		for i := range p {
			p[i] = math.Round(2e6*random.NormFloat64()) / 1024
		}
		points, lines = append(points, p), append(lines, strings.Join(cells(p...), separator))
	}
	return points, lines
}

func numbered(centres []point) (rows table) {
	for id, centre := range centres {
		rows = append(rows, append([]string{strconv.Itoa(id)}, cells(centre...)...))
	}
	return rows
}

// readParts returns the rows under the headers of a finished output folder.
func readParts(t *testing.T, dir string) (rows table) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(dir, "_SUCCESS")); err != nil {
		t.Fatal(err)
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "part-*"))
	for _, part := range parts {
		text, err := os.ReadFile(part)
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, parse(t, string(text))[1:]...)
	}
	return rows
}

func TestKMeansAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		dim, iterations, tolerance := oneOf(random, 1, 2, 3, 8, 19), oneOf(random, 0, 1, 4, 12), oneOf(random, -1.0, 0, 200)
		points, lines := randomPoints(random, 1+random.IntN(120), dim)
		start, startLines := randomPoints(random, oneOf(random, 1, 3, 9, 21), dim)
		want, rounds := lloyd(points, start, iterations, tolerance)
		var assigned table
		for _, p := range points {
			assigned = append(assigned, append([]string{strconv.Itoa(nearest(p, want))}, cells(p...)...))
		}
		input, centroids := dealt(t, random, lines), file(t, strings.Join(startLines, "\n"))
		for _, w := range ways {
			assignments := t.TempDir()
			result := w.expect(t, numbered(want), kmeans.Define, "--input", input, "--centroids", centroids,
				"--iterations", strconv.Itoa(iterations), "--tolerance", cells(tolerance)[0], "--assignments", assignments)
			if err := compare(readParts(t, assignments), assigned); err != nil || result.Round != rounds {
				t.Fatalf("%+v: %d rounds, want %d; assignments: %v", w, result.Round, rounds, err)
			}
		}
	})
}

func TestKPicksTheSameDistinctPointsEveryWay(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		points, lines := randomPoints(random, 10+random.IntN(50), oneOf(random, 1, 2, 5))
		points, lines = append(points, points...), append(lines, lines...)
		k := 1 + random.IntN(10)
		args := []string{"--input", dealt(t, random, lines), "--k", strconv.Itoa(k), "--seed", strconv.Itoa(random.IntN(9))}
		printed, _, err := plainly.try(t, kmeans.Define, append(args, "--iterations", "0")...)
		if err != nil {
			t.Fatal(err)
		}
		var start []point
		for _, row := range parse(t, printed)[1:] {
			isRow := func(p point) bool { return slices.Equal(cells(p...), row[1:]) }
			if !slices.ContainsFunc(points, isRow) || slices.ContainsFunc(start, isRow) {
				t.Fatalf("%q is no point, or is picked twice", row)
			}
			start = append(start, points[slices.IndexFunc(points, isRow)])
		}
		if len(start) != k {
			t.Fatalf("%d points were picked, want %d", len(start), k)
		}
		want, _ := lloyd(points, start, 3, -1)
		for _, w := range ways {
			w.expect(t, numbered(want), kmeans.Define, append(args, "--iterations", "3")...)
		}
	})
}

func TestKMeansGoesOnFromItsOwnOutput(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		dim := oneOf(random, 1, 2, 5)
		points, lines := randomPoints(random, 100, dim)
		start, startLines := randomPoints(random, 12, dim)
		input, centroids := dealt(t, random, lines), file(t, strings.Join(startLines, "\n"))
		for _, w := range ways {
			output := t.TempDir()
			if _, _, err := w.try(t, kmeans.Define, "--input", input, "--centroids", centroids, "--iterations", "1", "--output", output); err != nil {
				t.Fatal(err)
			}
			centroids = output
		}
		want, _ := lloyd(points, start, len(ways), -1)
		if err := compare(readParts(t, centroids), numbered(want)); err != nil {
			t.Error(err)
		}
	})
}

func TestTiesGoToTheFirstCentroidAndEmptyClustersStayPut(t *testing.T) {
	for _, c := range []struct{ points, centroids, want string }{
		{"0,0\n0,2\n", "1,1\n-1,1\n1,1\n50,50\n", "0,0,1\n1,-1,1\n2,1,1\n3,50,50\n"},
		{strings.Repeat("0\n", 99), "7\n-1\n1\n", "0,7\n1,0\n2,1\n"},
		{"x,y\n", "1,2\n", "0,1,2\n"},
		{"\uFEFFSurvey\r\nx;y\r\n1,5;-2\r\n\r\n 2,5 ; 1.004,0", "# start\n0  0\n", "0,2,501\n"},
	} {
		plainly.expect(t, parse(t, c.want), kmeans.Define, "--input", file(t, c.points), "--centroids", file(t, c.centroids), "--iterations", "1")
	}
}

func TestBadPointsAndFlags(t *testing.T) {
	points := file(t, "0,0\n-0,0\n1,1\n")
	for message, args := range map[string][]string{
		"--input is required":          {"--k", "1"},
		"either --centroids or --k":    {"--input", points},
		"--k must be above 0":          {"--input", points, "--k", "-1"},
		"--tolerance":                  {"--input", points, "--k", "1", "--tolerance", "NaN"},
		"only 2 distinct points":       {"--input", points, "--k", "3"},
		"only 0 distinct points":       {"--input", file(t, ""), "--k", "1"},
		"has no centroids":             {"--input", points, "--centroids", file(t, "")},
		"the centroids have 3":         {"--input", points, "--centroids", file(t, "1,2,3\n")},
		"rows of 2 numbers and rows o": {"--input", points, "--centroids", folder(t, "1,2\n", "1,2,3\n")},
		"line 3":                       {"--input", file(t, "1,2\n3,4\n5\n"), "--k", "1"},
		"not a finite number":          {"--input", file(t, "1,2\n3,NaN\n"), "--k", "1"},
		"scale them down":              {"--input", file(t, "1e200\n-1e200\n3e200\n"), "--centroids", file(t, "-1\n1\n")},
	} {
		expectError(t, message, kmeans.Define, args...)
	}
}
