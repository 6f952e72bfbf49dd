package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/sluice-engine/sluice/"

var internalPath = regexp.MustCompile(`\binternal[/.]`)

// goFeatures has a line for each thing that another module can use. None may need a type from an internal package.
func goFeatures(t *testing.T) (lines []string) {
	list := func(args ...string) []string {
		printed, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
		if err != nil {
			t.Fatalf("go list: %v", err)
		}
		return strings.Fields(string(printed))
	}
	public := slices.DeleteFunc(list("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, module+"..."), internalPath.MatchString)
	// Go's cache of test results knows only the files that a test looks at itself.
	for _, path := range public {
		if _, err := os.ReadDir("../../" + strings.TrimPrefix(path, module)); err != nil {
			t.Fatal(err)
		}
	}
	compiled := list(append([]string{"-export", "-f", "{{.Export}}"}, public...)...)
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[slices.Index(public, path)]) })
	for _, path := range public {
		imported, err := imports.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range imported.Scope().Names() {
			if object := imported.Scope().Lookup(name); object.Exported() {
				lines = append(lines, objectFeatures(strings.TrimPrefix(path, module)+"."+name, object)...)
			}
		}
	}
	for _, line := range lines {
		if internalPath.MatchString(line) {
			t.Errorf("no other module can use this: %s", line)
		}
	}
	return lines
}

func spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) })
}

// A parameter's name is not promised. In a type's text, it is the word between ( or a comma and a type.
var parameterName = regexp.MustCompile(`([(]|, )[a-z_]\w* ([^ ])`)

func spellUnnamed(t types.Type) string {
	text := spell(t)
	for range 2 { // since two matches can overlap
		text = parameterName.ReplaceAllString(text, "$1$2")
	}
	return onlyResult.ReplaceAllString(text, ") $1")
}

// One result is in brackets only if it had a name.
var onlyResult = regexp.MustCompile(`\) \(((?:[^(),]|\([^()]*\))*)\)`)

func objectFeatures(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprint(name, " const ", spell(object.Type()), " = ", object.Val())}
	case *types.TypeName:
		if alias, is := object.Type().(*types.Alias); is {
			return []string{name + " = " + spell(alias.Rhs())}
		}
		return typeFeatures(name, object.Type().(*types.Named))
	}
	return []string{name + " " + spellUnnamed(object.Type())}
}

func typeFeatures(name string, t *types.Named) []string {
	lines, receiver := []string{spell(t) + " type"}, types.Type(types.NewPointer(t))
	switch under := t.Underlying().(type) {
	case *types.Struct:
		for field := range under.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" field "+spellUnnamed(field.Type()))
			}
		}
		if types.Comparable(t) {
			lines = append(lines, name+" is comparable")
		}
	case *types.Interface:
		// One that others can implement must not gain a method.
		if receiver = t; !slices.ContainsFunc(slices.Collect(under.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			return append(lines, name+" is "+spellUnnamed(under))
		}
	default:
		lines = append(lines, name+" is "+spellUnnamed(under))
	}
	for method := range types.NewMethodSet(receiver).Methods() {
		if own := method.Obj(); own.Exported() {
			lines = append(lines, name+"."+own.Name()+" "+spellUnnamed(method.Type()))
			if types.NewMethodSet(t).Lookup(nil, own.Name()) != nil {
				lines = append(lines, name+"."+own.Name()+" needs no pointer")
			}
		}
	}
	return lines
}
