package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sound = `version: 1
variables: {rows: 10, word: "a b; $HOME"}
overrides:
  big: {rows: 1000}
hosts:
  rack:
    - {address: 127.0.0.1}
    - {address: 127.0.0.2}
systems:
  store: {start: sleep 100, lifespan: suite}
  sluice: {kind: sluice, hosts: rack, needs: [store]}
data:
  text: {generate: wordcount, rows: "${rows}"}
experiments:
  count:
    system: sluice
    job: wordcount --input ${data.text} ${word} ${size}
suites:
  all:
    experiments: [count]
    cross: {workers: [1, 2]}
    zip: {slots: [1, 4], size: [s, l]}
`

func load(t *testing.T, content, host string) (*Bundle, error) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, FileName), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(folder, host, []string{"wordcount"})
}

func TestASuiteCrossesAndZips(t *testing.T) {
	for name, content := range map[string]string{"plain": sound, "from Windows": "\uFEFF" + strings.ReplaceAll(sound, "\n", "\r\n")} {
		b, err := load(t, content, "big")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for i, p := range b.Suites["all"].Points {
			got = append(got, fmt.Sprint(p.Folder(), " ", len(p.Hosts()), " ", p.Runner.Slots, " ", p.Data["text"].Rows, " ", p.Systems[0].Name))
			if want := []string{"wordcount", "--input", "${data.text}", "a b; $HOME", p.Parameters["size"]}; !slices.Equal(p.Command, want) {
				t.Errorf("%s: the command is %q", name, p.Command)
			}
			if at := b.Suites["all"].At(b.Suites["all"].Choice(i)); at != i {
				t.Errorf("%s: the choice of point %d leads to %d", name, i, at)
			}
		}
		if want := []string{
			"count,size=s,slots=1,workers=1 1 1 1000 store", "count,size=s,slots=1,workers=2 2 1 1000 store",
			"count,size=l,slots=4,workers=1 1 4 1000 store", "count,size=l,slots=4,workers=2 2 4 1000 store",
		}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnErrorGivesItsLine(t *testing.T) {
	for _, test := range []struct{ old, new, shows string }{
		{"version: 1", "version: 2", ":1: version must be 1"},
		{"rows: 10,", "rows: ten,", `:13: expected a whole number`},
		{"rows: 10,", `rows: "${rows}",`, ":2: the variable rows refers to itself"},
		{"127.0.0.2", "me@127.0.0.2", ":8: a host needs an address"},
		{"127.0.0.2", "node.example", ":11: sluice needs an address"},
		{"lifespan: suite", "lifespan: run", ":11: sluice has the lifespan experiment, and would outlive store"},
		{"lifespan: suite", "lifespan: suite, needs: [sluice]", ":10: these systems need each other"},
		{"start: sleep 100, ", "", ":10: store needs a start or a build command"},
		{"kind: sluice,", "kind: sluice, start: x,", ":11: a system of the kind sluice has no start"},
		{"start: sleep 100,", "kind: hdfs,", ":10: store needs the classpath"},
		{"start: sleep 100, lifespan: suite", "kind: kafka, lifespan: provided, address: b:9092", ":10: the address of store must start with kafka://"},
		{"generate: wordcount", "on: store, generate: wordcount", ":13: only a system of the kind hdfs or kafka holds data"},
		{"generate: wordcount", "generate: words", ":13: sluice gen makes wordcount"},
		{"generate: wordcount", "generate: wordcount, name: ../x", ":13: the name of a data set"},
		{"    system: sluice", "    runner: sluice", `:16: there is no key "runner"`},
		{"    system: sluice", "\tsystem: sluice", ":16: "},
		{"${data.text}", "${data.txt}", `:17: there is no data set "txt"`},
		{"${word}", "${wrod}", ":17: there is no ${wrod}"},
		{"${word}", "${system.kafka}", ":17: ${system.kafka} is not among"},
		{"${word}", "'open", ":17: a quote is not closed"},
		{"[count]", "count", ":20: expected a list"},
		{"[count]", "[cuont]", `:20: there is no experiment "cuont"`},
		{"workers: [1, 2]", "workers: [1, 3]", ":11: sluice has 3 workers, and the group rack has 2"},
		{"workers: [1, 2]", "workers: [1, 1]", ":19: the suite all has count,size=s,slots=1,workers=1 twice"},
		{"workers: [1, 2]", "worker: [1, 2]", ":21: nothing refers to ${worker}"},
		{"[s, l]", "[s]", ":22: slots has 2 values, and size"},
		{"workers: [1, 2]", "a: [" + strings.Repeat("1,", 200) + "], b: [" + strings.Repeat("1,", 200) + "]", ":19: the suite all has more than 10000"},
		{sound, "", "is empty"},
	} {
		if _, err := load(t, strings.Replace(sound, test.old, test.new, 1), ""); !strings.Contains(fmt.Sprint(err), test.shows) {
			t.Errorf("with %.40q: got %v, want %q", test.new, err, test.shows)
		}
	}
}
