package jobs_test

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/jobs/logreg"
)

const patients, otherPatients = "testdata/logreg/train.csv", "testdata/logreg/test.csv"

func weightRows(weights ...float64) (rows table) {
	for feature, weight := range weights {
		rows = append(rows, cells(float64(feature), weight))
	}
	return rows
}

func sameFigures(a, b map[string]float64) bool {
	return maps.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= 1e-9 })
}

// The answers are those of testdata/logreg/make.py.
func TestLogRegAgainstNumPyAndScikitLearn(t *testing.T) {
	var answers struct {
		Cases map[string]struct {
			Flags   string
			Test    bool
			Weights []float64
			Figures map[string]float64
		}
	}
	text, err := os.ReadFile("testdata/logreg/answers.json")
	if err == nil {
		err = json.Unmarshal(text, &answers)
	}
	if err != nil || len(answers.Cases) == 0 {
		t.Fatal("no answers:", err)
	}
	for name, c := range answers.Cases {
		t.Run(name, func(t *testing.T) {
			args := append(strings.Fields(c.Flags), "--input", patients)
			if c.Test {
				args = append(args, "--test", otherPatients)
			}
			for _, w := range []way{plainly, {parallelism: 3, batchSize: 1, splitSize: 500, wire: true, streaming: true}} {
				if got := w.expect(t, weightRows(c.Weights...), logreg.Define, args...).Gauges; !sameFigures(got, c.Figures) {
					t.Errorf("%+v: got %v, want %v", w, got, c.Figures)
				}
			}
		})
	}
}

func naiveDescent(rows [][]float64, iterations int, rate, lambda float64) []float64 {
	weights := make([]float64, len(rows[0]))
	for range iterations {
		gradient := make([]float64, len(weights))
		for _, row := range rows {
			x := append([]float64{1}, row[:len(row)-1]...)
			var logit float64
			for j := range x {
				logit += weights[j] * x[j]
			}
			miss := 1/(1+math.Exp(-logit)) - row[len(row)-1]
			for j := range x {
				gradient[j] += miss * x[j] / float64(len(rows))
			}
		}
		for j := range weights {
			weights[j] -= rate * (gradient[j] + lambda*float64(min(j, 1))*weights[j])
		}
	}
	return weights
}

func TestLogRegAgainstNaiveCode(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand, ways []way) {
		var rows [][]float64
		var lines []string
		dim, iterations, lambda := oneOf(random, 1, 4, 9), oneOf(random, 1, 3), oneOf(random, 0, 0.5)
		for range 1 + random.IntN(60) {
			var row []float64
			for range dim {
				row = append(row, math.Round(1024*random.NormFloat64())/1024)
			}
			row = append(row, float64(random.IntN(2)))
			rows, lines = append(rows, row), append(lines, strings.Join(cells(row...), ","))
		}
		want, input := weightRows(naiveDescent(rows, iterations, 0.1, lambda)...), dealt(t, random, lines)
		for _, w := range ways[:2] {
			w.expect(t, want, logreg.Define, "--input", input, "--iterations", strconv.Itoa(iterations), "--lambda", cells(lambda)[0])
		}
	})
}

func TestLogRegLearnsFromGeneratedRows(t *testing.T) {
	text := generateText(t, logreg.Generate, 1500, 1)
	var rows [][]float64
	for _, line := range parse(t, text)[1:] {
		row := make([]float64, 83)
		for j := range row {
			row[j], _ = strconv.ParseFloat(line[j], 64)
		}
		rows = append(rows, row)
	}
	result := plainly.expect(t, weightRows(naiveDescent(rows, 10, 1, 0)...), logreg.Define,
		"--input", file(t, text), "--test", file(t, generateText(t, logreg.Generate, 500, 2)), "--iterations", "10", "--rate", "1")
	if result.Read != 2000 || result.Gauges["accuracy"] < 0.65 || result.Gauges["F1"] < 0.4 {
		t.Errorf("%d rows gave %v", result.Read, result.Gauges)
	}
}

func TestLogRegFiguresWithNoPositives(t *testing.T) {
	// So many doubtful rows in one block would make their likelihood underflow.
	got := plainly.expect(t, weightRows(0, 0), logreg.Define, "--input", file(t, strings.Repeat("1,0\n", 3000)), "--iterations", "0").Gauges
	if want := map[string]float64{"accuracy": 1, "precision": 0, "recall": 0, "F1": 0, "loss": math.Ln2}; !sameFigures(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLogRegMayOvershootAndRecover(t *testing.T) {
	rows := [][]float64{{7, 0}, {3, 0}, {0, 0}, {-4, 0}}
	args := []string{"--input", file(t, "7,0\n3,0\n0,0\n-4,0\n"), "--rate", "1", "--iterations"}
	expectError(t, "after step 1 the loss is above the 0.693147", logreg.Define, append(args, "1")...)
	plainly.expect(t, weightRows(naiveDescent(rows, 30, 1, 0)...), logreg.Define, append(args, "30")...)
}

func TestLogRegDoesNotRetryAWrongWidth(t *testing.T) {
	if _, _, err := plainly.try(t, logreg.Define, "--input", patients, "--test", file(t, "1,0\n")); err == nil || strings.Contains(err.Error(), "tried") {
		t.Errorf("got %v", err)
	}
}

func TestBadLabelledRowsAndFlags(t *testing.T) {
	good := file(t, "1,2,0\n3,4,1\n")
	in := func(text string, flags ...string) []string { return append(flags, "--input", file(t, text)) }
	for message, args := range map[string][]string{
		"--input is required":         {},
		"both be standard input":      {"--input", "-", "--test", "-"},
		"--iterations must not":       {"--input", good, "--iterations", "-1"},
		"--rate must be":              {"--input", good, "--rate", "NaN"},
		"--lambda must be":            {"--input", good, "--lambda", "-1"},
		"0.txt: line 3, column 3":     in("a,b,y\n1,2,0\n1,2,2\n"),
		"must be 0 or 1, not 0.5":     {"--input", good, "--test", file(t, "1,2,0.5\n")},
		"but this row has 2":          in("1,2,0\n3,4,1\n5,1\n"),
		"line 2, column 2":            in("1,2,0\n3,,1\n"),
		"not a finite number":         in("1,2,0\n3,Inf,1\n"),
		"needs features and then":     in("0\n1\n"),
		"0.txt has no rows":           in(""),
		"has no rows":                 {"--input", good, "--test", file(t, "a,b,y\n")},
		"0.txt has rows of 4":         {"--input", good, "--test", file(t, "1,2,3,0\n")},
		"1.txt has rows of 2":         {"--input", folder(t, "1,2,0\n", "1,0\n")},
		"put them in one order":       in("a,b,y\n1,2,0\n", "--test", file(t, "b,a,y\n2,1,0\n")),
		"are too large to hold":       in("1e200,1\n-1e200,0\n"),
		"or scale each feature":       in("70,1\n80,0\n90,1\n", "--iterations", "20"),
		"diverges: after step":        {"--input", patients, "--rate", "14", "--iterations", "41"},
		"--rate times --lambda below": {"--input", patients, "--lambda", "30", "--iterations", "5"},
	} {
		expectError(t, message, logreg.Define, args...)
	}
}
