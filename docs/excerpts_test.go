// Package docs_test holds the manual to code that runs.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func contentsOf(t *testing.T, patterns ...string) map[string]string {
	all := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if all[path] = string(content); err != nil {
				t.Fatal(err)
			}
		}
	}
	return all
}

func blocksOf(page, kind string) (blocks []string) {
	for _, found := range regexp.MustCompile("(?s)```"+kind+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, found[1])
	}
	return blocks
}

func squeezed(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoBlocksAreExcerptsOfCodeThatRuns(t *testing.T) {
	var code string
	for _, content := range contentsOf(t, "*_test.go", "../examples/*/*.go") {
		code += squeezed(content)
	}
	gap := regexp.MustCompile(`\n\s*(\.\.\.)?\n`)
	for path, page := range contentsOf(t, "*.md", "../README.md") {
		for _, block := range blocksOf(page, "go") {
			for _, part := range gap.Split(block, -1) {
				if !strings.Contains(code, strings.TrimPrefix(squeezed(part), "import _ ")) {
					t.Errorf("%s has this, and no test does:\n%s", path, part)
				}
			}
		}
	}
}

// The blocks that can run by themselves also do, among the tests of clusters.
func TestCommandsHaveOnlyFlagsThatExist(t *testing.T) {
	known := strings.Split(regexp.MustCompile(` <.*>`).ReplaceAllString(contentsOf(t, "../api/cli.txt")["../api/cli.txt"], ""), "\n")
	command := regexp.MustCompile(`(?m)(?:^|[( ]|bin/)(sluice [a-z][^|&#)\n]*)`)
	for path, page := range contentsOf(t, "*.md", "../README.md") {
		for _, found := range command.FindAllStringSubmatch(strings.ReplaceAll(strings.Join(blocksOf(page, "sh example"), ""), "\\\n", ""), -1) {
			owner := "sluice"
			for _, word := range strings.Fields(found[1])[1:] {
				switch {
				case slices.Contains(known, owner+" "+word) && word[0] != '-':
					owner += " " + word
				case strings.HasSuffix(owner, " run") || strings.HasSuffix(owner, " plan"):
					if slices.Contains(known, "job "+word) {
						owner = "job " + word
					} else if word == "." || strings.HasPrefix(word, "./") {
						owner = "the user's job"
					}
				}
				if word[0] == '-' && len(word) > 1 && owner != "the user's job" && !slices.Contains(known, owner+" "+word) {
					t.Errorf("%s gives %s the flag %s", path, owner, word)
				}
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for path, page := range contentsOf(t, "*.md", "../README.md", "../bench/README.md") {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			target := filepath.Join(filepath.Dir(path), found[1])
			if found[1] == "" {
				target = path
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(contentsOf(t, target)[target], -1), func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == found[2]
			}) {
				t.Errorf("%s: %s has no heading %s", path, target, found[2])
			}
		}
	}
}
