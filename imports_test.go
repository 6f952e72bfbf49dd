package sluice_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/sluice-engine/sluice/"

// layers are the top folders. One may import only itself and those on later lines.
var layers = [][]string{
	{"cmd", "bench", "examples"},
	{"jobs", "jobtest", "yarn", "peel"},
	{"jobmanager", "taskmanager"},
	{"operators", "connectors", "workflow"},
	{"dataflow", "text", "vector"},
	{"internal"},
}

// asUsersWrite are the top folders that keep to the public API, in their tests too.
var asUsersWrite = []string{"jobs", "examples"}

func layerOf(path string) (top string, layer int) {
	top, _, _ = strings.Cut(path, "/")
	return top, slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, top) })
}

// forEachImport visits the imports from this module, whatever a file's build tags.
func forEachImport(t *testing.T, visit func(file, imported string)) {
	seen := 0
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "testdata") {
			return filepath.SkipDir
		}
		if filepath.Ext(path) != ".go" {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if imported, ours := strings.CutPrefix(imported, module); ours {
				seen++
				visit(path, imported)
			}
		}
		return nil
	})
	if err != nil || seen == 0 {
		t.Fatalf("%d imports were found: %v", seen, err)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	forEachImport(t, func(file, imported string) {
		from, above := layerOf(file)
		to, below := layerOf(imported)
		switch {
		case strings.HasSuffix(file, "_test.go"):
		case above < 0 || below < 0:
			t.Errorf("%s imports %s, and one of them is in no layer", file, imported)
		case from != to && below <= above:
			t.Errorf("%s imports %s, which is not below it", file, imported)
		}
	})
}

func TestJobsAndExamplesKeepToThePublicAPI(t *testing.T) {
	forEachImport(t, func(file, imported string) {
		from, _ := layerOf(file)
		if to, _ := layerOf(imported); slices.Contains(asUsersWrite, from) && to == "internal" {
			t.Errorf("%s imports %s", file, imported)
		}
	})
}
