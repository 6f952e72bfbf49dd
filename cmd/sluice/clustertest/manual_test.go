package clustertest

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func blocksOf(t *testing.T, page, kind string) (blocks []string) {
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```"+kind+"\n(.*?)```").FindAllSubmatch(content, -1) {
		blocks = append(blocks, string(block[1]))
	}
	return blocks
}

// scriptOf joins a page's blocks of one kind.
func scriptOf(t *testing.T, page, kind string) string {
	return strings.Join(blocksOf(t, page, kind), "")
}

// runScript returns what a script printed, and stops any cluster that it started.
func (s site) runScript(script string) string {
	s.Helper()
	s.write("script", "trap 'sluice cluster stop >/dev/null 2>&1 || true' EXIT\n"+script)
	return s.with("PATH="+filepath.Dir(sluice)+":"+os.Getenv("PATH"), "SLUICE_LISTEN="+ownHost()+":0").run("sh -ex script")
}

// forTests uses the binary that is built already, any free port, and less data.
var forTests = strings.NewReplacer(
	"go run ./cmd/sluice", "sluice", "go build -o bin/sluice ./cmd/sluice", "",
	"sort --rows 10000000", "sort --rows 100000", "--rows 159624", "--rows 5000", "--rows 150000", "--rows 5000", "--rows 11439", "--rows 1500",
	"--ui :7471", "--ui :0",
	"peel init trial", `peel init trial && sed -i 's/rows: 4_000_000, window: 3s/rows: 20_000, window: 1ms/' trial/bundle.yaml`,
)

// The pages' sh blocks run in order.
func TestTheManualsCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("the commands work on millions of records")
	}
	t.Parallel()
	pages, _ := filepath.Glob("../../../docs/*.md")
	for _, page := range append(pages, "../../../README.md") {
		script := scriptOf(t, page, "sh")
		if script == "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			s := newSite(t)
			s.check(os.Symlink(userJob, s.path("myjob")))
			s.check(os.Symlink(filepath.Dir(sluice), s.path("bin")))
			s.runScript(forTests.Replace(script))
		})
	}
}

// In a console block, the lines that are not commands are what those print.
func TestTheExamplesPrintWhatTheirPagesShow(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the examples")
	}
	s := newSite(t)
	examples, err := filepath.Abs("../../../examples")
	s.check(err)
	s.check(os.Symlink(examples, s.path("examples")))
	command := regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*\n)`)
	for _, page := range s.glob("examples/*/README.md") {
		s.buildStatic(filepath.Join(examples, filepath.Base(filepath.Dir(page))), runtime.GOARCH)
		shown, script := scriptOf(t, page, "console"), ""
		for _, found := range command.FindAllStringSubmatch(shown, -1) {
			script += found[1]
		}
		s.contains(s.runScript(strings.ReplaceAll(script, "./examples", examples)), strings.Split(command.ReplaceAllString(shown, ""), "\n")...)
	}
}
