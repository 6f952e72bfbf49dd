package jobmanager

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/graph"
)

// bodies are the types that routes take and give. Those within them are found by reflection.
var bodies = []any{
	api.Problem{}, api.Overview{}, api.Leadership{}, api.TaskManagers{}, api.Submission{}, api.Jobs{}, api.Job{},
	api.Collected{}, api.Stop{}, api.Savepoint{}, api.LogLine{}, graph.Plan{}, api.Profile{}, api.Session{}, api.Targets{},
}

type openAPI struct {
	Paths      map[string]map[string]yaml.Node
	Components map[string]map[string]yaml.Node
}

type schema struct {
	Ref               string `yaml:"$ref"`
	Type, Description string
	Required          []string
	AllOf             []schema `yaml:"allOf"`
	Properties        map[string]schema
	Items             *schema
	// Values is a schema, or false.
	Values yaml.Node `yaml:"additionalProperties"`
}

func readOpenAPI(t *testing.T) (described openAPI) {
	t.Helper()
	if err := yaml.Unmarshal(description, &described); err != nil {
		t.Fatal(err)
	}
	return described
}

func decodeYAML[T any](t *testing.T, node yaml.Node) (value T) {
	t.Helper()
	if err := node.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func expectDescribed(t *testing.T, what string, inCode, described []string) {
	t.Helper()
	for _, name := range inCode {
		if !slices.Contains(described, name) {
			t.Errorf("%s: openapi.yaml lacks %q", what, name)
		}
	}
	for _, name := range described {
		if !slices.Contains(inCode, name) {
			t.Errorf("%s: only openapi.yaml has %q", what, name)
		}
	}
}

func TestOpenAPIHasTheRoutesThatAreServed(t *testing.T) {
	var described []string
	for path, item := range readOpenAPI(t).Paths {
		delete(item, "parameters")
		for method, node := range item {
			pattern := strings.ToUpper(method) + " " + path
			operation := decodeYAML[struct {
				Summary   string
				Responses map[string]any
				Security  []any
			}](t, node)
			if answers := operation.Responses; operation.Summary == "" || answers["401"] == nil && operation.Security == nil || answers["200"] == nil && answers["204"] == nil {
				t.Errorf("%s needs a summary, and its answers with the token and without", pattern)
			}
			described = append(described, pattern)
		}
	}
	served := []string{"GET /healthz", "GET /readyz", "POST /session"} // by the guard
	served = slices.AppendSeq(slices.AppendSeq(served, maps.Keys(new(server).routes())), maps.Keys(new(daemon).ownRoutes()))
	expectDescribed(t, "routes", served, described)
}

func TestOpenAPIRefersOnlyToWhatItHas(t *testing.T) {
	components := readOpenAPI(t).Components
	for _, ref := range regexp.MustCompile(`#/components/(\w+)/(\w+)`).FindAllStringSubmatch(string(description), -1) {
		if _, found := components[ref[1]][ref[2]]; !found {
			t.Errorf("there is no %s", ref[0])
		}
	}
}

func TestOpenAPIHasTheFieldsOfTheBodies(t *testing.T) {
	schemas, objects := readOpenAPI(t).Components["schemas"], map[string]object{}
	for _, body := range bodies {
		shapeOf(reflect.TypeOf(body), objects)
	}
	expectDescribed(t, "schemas", slices.Collect(maps.Keys(objects)), slices.Collect(maps.Keys(schemas)))
	for name, node := range schemas {
		s := decodeYAML[schema](t, node)
		var fields []string
		for _, embedded := range s.AllOf {
			fields = append(fields, embedded.shape(t))
		}
		for field, property := range s.Properties {
			if fields = append(fields, field+": "+property.shape(t)); property.Description == "" {
				t.Errorf("%s.%s has no description", name, field)
			}
		}
		expectDescribed(t, "fields of "+name, objects[name].fields, fields)
		expectDescribed(t, "required fields of "+name, objects[name].required, s.Required)
	}
}

// shape spells a schema's type as shapeOf does a Go type.
func (s schema) shape(t *testing.T) string {
	switch {
	case s.Type == "array" && s.Items != nil:
		return "array of " + s.Items.shape(t)
	case s.Type == "object":
		return "object of " + decodeYAML[schema](t, s.Values).shape(t)
	}
	return s.Type + strings.TrimPrefix(s.Ref, "#/components/schemas/")
}

// object is a struct as JSON has it. A field is "name: shape", or an embedded struct's name.
type object struct{ fields, required []string }

// shapeOf spells a type as JSON has it, and adds the structs in it to objects.
func shapeOf(of reflect.Type, objects map[string]object) string {
	switch zero := reflect.Zero(of); {
	case of == reflect.TypeFor[time.Time]() || of == reflect.TypeFor[[]byte]() || of.Kind() == reflect.String:
		return "string"
	case of == reflect.TypeFor[api.Millis]() || zero.CanFloat():
		return "number"
	case zero.CanInt() || zero.CanUint():
		return "integer"
	case of.Kind() == reflect.Bool:
		return "boolean"
	case of.Kind() == reflect.Slice:
		return "array of " + shapeOf(of.Elem(), objects)
	case of.Kind() == reflect.Map:
		return "object of " + shapeOf(of.Elem(), objects)
	case of.Kind() == reflect.Pointer:
		return shapeOf(of.Elem(), objects)
	}
	var o object
	for field := range of.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "-" || !field.IsExported():
		case field.Anonymous:
			o.fields = append(o.fields, shapeOf(field.Type, objects))
		default:
			if o.fields = append(o.fields, name+": "+shapeOf(field.Type, objects)); !strings.Contains(options, "omit") {
				o.required = append(o.required, name)
			}
		}
	}
	objects[of.Name()] = o
	return of.Name()
}
