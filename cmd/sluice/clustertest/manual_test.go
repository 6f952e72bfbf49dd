package clustertest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// scriptOf joins a page's blocks of one kind.
func scriptOf(t *testing.T, page, kind string) (script string) {
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```"+kind+"\n(.*?)```").FindAllSubmatch(content, -1) {
		script += string(block[1])
	}
	return script
}

func (s site) runScript(script string) {
	s.Helper()
	s.write("script", script)
	s.with("PATH=" + filepath.Dir(sluice) + ":" + os.Getenv("PATH")).run("sh -ex script")
}

// The pages' sh blocks run in order. The binary is built already, so the README's go commands use that.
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
			s := newSite(t).with("SLUICE_LISTEN=" + ownHost() + ":0")
			s.check(os.Symlink(userJob, s.path("myjob")))
			s.check(os.Symlink(filepath.Dir(sluice), s.path("bin")))
			s.runScript("trap 'sluice cluster stop >/dev/null 2>&1 || true' EXIT\n" + strings.NewReplacer("go run ./cmd/sluice", "sluice", "go build -o bin/sluice ./cmd/sluice", "").Replace(script))
		})
	}
}
