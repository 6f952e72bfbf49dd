package timings

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const sample = "testdata/version-1.json"

func load(t *testing.T, path string) *Profile {
	t.Helper()
	p, err := Load(t.Context(), path, "scans")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func expect(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > want/100 {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestEstimatesFromAStoredProfile(t *testing.T) {
	m := NewModel(load(t, sample))
	expect(t, "a task alone", m.Seconds("align", "big", 0), 2)
	expect(t, "one beside two others", m.Seconds("align", "big", 2), 3)
	expect(t, "one that is new to a node half again as slow as the mean", m.Seconds("measure", "small", 0), 1.5)
	expect(t, "a transfer", m.Transfer("big", "small", 2e6), 2)
	expect(t, "one the other way", m.Transfer("small", "big", 2e6), 2)
	expect(t, "one within a node", m.Transfer("big", "big", 2e6), 0)
}

func TestTimesAndInterferenceAreLearnt(t *testing.T) {
	m := NewModel(load(t, sample))
	for i := range 3000 {
		others := float64(i % 4)
		m.Observe("align", "big", 5*(1+0.5*others), others)
	}
	expect(t, "a task alone", m.Seconds("align", "big", 0), 5)
	expect(t, "one beside two others", m.Seconds("align", "big", 2), 10)
}

func TestASavedProfileReplacesTheLast(t *testing.T) {
	p, path := load(t, sample), filepath.Join(t.TempDir(), "new", "profile.json")
	for p.Records[0] = range 2 {
		if err := p.Save(t.Context(), path); err != nil {
			t.Fatal(err)
		} else if got := load(t, path); !reflect.DeepEqual(got, p) {
			t.Errorf("got %+v, want %+v", got, p)
		}
	}
}

func TestAnEditedProfileIsReadOrRefusedWithItsCause(t *testing.T) {
	content, err := os.ReadFile(sample)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := parse([]byte("\uFEFF" + strings.ReplaceAll(string(content), "\n", "\r\n"))); err != nil {
		t.Error(err)
	}
	for _, c := range [][3]string{
		{`"version": 1`, `"version": 2`, "its version is 2"},
		{`[12],`, `[12]`, "line 5"},
		{`"slots": 1`, `"slot": 1`, `unknown field "slot"`},
		{`"align": 6`, `"align": -6`, "the seconds of align on small"},
		{`"to": "small"`, `"to": "other"`, "must join two of the nodes"},
		{`"name": "small"`, `"name": "big"`, "a name of its own"},
	} {
		if _, err := parse([]byte(strings.Replace(string(content), c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gives %v", c[1], err)
		}
	}
}

func TestOneSlowTaskDoesNotCondemnItsNode(t *testing.T) {
	m, p := NewModel(nil), &Profile{Operators: map[string]Operator{"align": {}}, Nodes: []Node{{Name: "a"}, {Name: "b"}}}
	m.Observe("align", "a", 100, 0)
	for range 99 {
		m.Observe("align", "b", 1, 0)
	}
	m.Fill(p)
	expect(t, "the slow node's time", p.Nodes[0].Seconds["align"], math.Sqrt(100*1.99))
	expect(t, "the other's", p.Nodes[1].Seconds["align"], 1)
}
