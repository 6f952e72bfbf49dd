package dashboard

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
)

var update = flag.Bool("update", false, "write page/api.d.ts anew")

func TestThePagesTypesAreThoseOfTheAPI(t *testing.T) {
	declared := map[string]string{}
	for _, body := range []any{api.Problem{}, api.Session{}, api.Overview{}, api.TaskManagers{}, api.Jobs{}, api.Job{}, api.Submission{}, api.Stop{}, api.Savepoint{}, api.LogLine{}, api.Profile{}} {
		declare(reflect.TypeOf(body), declared)
	}
	want := "// The bodies of the REST API. Written by go test ./internal/dashboard -update.\n"
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		want += "\n" + declared[name]
	}
	if *update {
		if err := os.WriteFile("page/api.d.ts", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile("page/api.d.ts"); err != nil || string(got) != want {
		t.Errorf("page/api.d.ts is out of date (%v): run this test with -update", err)
	}
}

// declare spells a type in TypeScript, and adds the interfaces that it needs.
func declare(of reflect.Type, declared map[string]string) string {
	switch zero := reflect.Zero(of); {
	case of == reflect.TypeFor[time.Time]() || of == reflect.TypeFor[[]byte]() || of.Kind() == reflect.String:
		return "string"
	case zero.CanInt() || zero.CanFloat():
		return "number"
	case of.Kind() == reflect.Bool:
		return "boolean"
	case of.Kind() == reflect.Slice:
		return declare(of.Elem(), declared) + "[]"
	case of.Kind() == reflect.Map:
		return "Record<string, " + declare(of.Elem(), declared) + ">"
	case of.Kind() == reflect.Pointer:
		return declare(of.Elem(), declared)
	}
	var bases []string
	var fields string
	for field := range of.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if strings.Contains(name, "-") {
			name = fmt.Sprintf("%q", name)
		}
		if options != "" {
			name += "?"
		}
		if field.Anonymous {
			bases = append(bases, declare(field.Type, declared))
		} else {
			fields += fmt.Sprintf("  %s: %s;\n", name, declare(field.Type, declared))
		}
	}
	head := "export interface " + of.Name()
	if bases != nil {
		head += " extends " + strings.Join(bases, ", ")
	}
	declared[of.Name()] = head + " {\n" + fields + "}\n"
	return of.Name()
}
