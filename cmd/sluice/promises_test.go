package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

var record = flag.Bool("record", false, "add what is new to the files in api")

// keep fails if a recorded line no longer holds, or if one that holds is not recorded. It never removes a line.
func keep(t *testing.T, name string, holding []string) {
	path := "../../api/" + name
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	for _, line := range recorded {
		if !slices.Contains(holding, line) {
			t.Errorf("this is promised, and is gone or has changed: %s", line)
		}
	}
	if *record {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, holding))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range holding {
		if !slices.Contains(recorded, line) {
			t.Errorf("this is new, and 'make api' promises it: %s", line)
		}
	}
}

func TestTheGoAPIIsKept(t *testing.T) { keep(t, "go.txt", goFeatures(t)) }

func TestTheCommandLineIsKept(t *testing.T) {
	lines := commandFeatures(rootCommand())
	for _, job := range builtins {
		defined, flags := flag.NewFlagSet(job.name, flag.PanicOnError), new(pflag.FlagSet)
		job.define(defined)
		flags.AddGoFlagSet(defined)
		lines = append(lines, flagFeatures("job "+job.name, flags)...)
	}
	keep(t, "cli.txt", lines)
}

func commandFeatures(command *cobra.Command) []string {
	lines := flagFeatures(command.CommandPath(), command.Flags())
	for _, sub := range command.Commands() {
		if !sub.Hidden {
			lines = append(lines, commandFeatures(sub)...)
		}
	}
	return lines
}

func flagFeatures(owner string, flags *pflag.FlagSet) []string {
	lines := []string{owner}
	flags.VisitAll(func(f *pflag.Flag) {
		value := ""
		switch {
		case f.Hidden:
			return
		case f.NoOptDefVal != "":
		case slices.Contains([]string{"int", "int64", "uint", "uint64", "float64", "duration", "size"}, f.Value.Type()):
			value = " <" + f.Value.Type() + ">"
		default: // the other types' names are those of Sluice's own code
			value = " <text>"
		}
		if lines = append(lines, owner+" --"+f.Name+value); f.Shorthand != "" {
			lines = append(lines, owner+" -"+f.Shorthand+value)
		}
	})
	return lines
}

// The JobManager's own tests hold its routes and bodies to the description.
func TestTheRESTAPIIsKept(t *testing.T) {
	var description struct {
		Paths      map[string]any
		Components map[string]any
	}
	content, err := os.ReadFile("../../jobmanager/openapi.yaml")
	if err == nil {
		err = yaml.Unmarshal(content, &description)
	}
	if err != nil {
		t.Fatal(err)
	}
	keep(t, "rest.txt", slices.Concat(restFeatures("route", description.Paths), restFeatures("component", description.Components), requiredOfCallers(description.Components)))
}

// requiredOfCallers has one line for each body that callers send, so that a newly required field breaks a promise.
func requiredOfCallers(components map[string]any) (lines []string) {
	for _, name := range []string{"Submission", "Stop"} {
		required, _ := components["schemas"].(map[string]any)[name].(map[string]any)["required"].([]any)
		lines = append(lines, fmt.Sprint("body ", name, " requires only ", required))
	}
	return lines
}

// restFeatures has a line for each value in a part of the description, but for its prose.
func restFeatures(path string, part any) (lines []string) {
	switch part := part.(type) {
	case map[string]any:
		for key, value := range part {
			if _, isText := value.(string); isText && slices.Contains([]string{"description", "summary"}, key) {
				continue
			}
			lines = append(lines, restFeatures(path+" "+key, value)...)
		}
		if lines == nil {
			return []string{path}
		}
	case []any:
		for _, item := range part {
			if named, is := item.(map[string]any); is && named["name"] != nil {
				lines = append(lines, restFeatures(fmt.Sprint(path, " ", named["name"]), item)...)
			} else {
				lines = append(lines, restFeatures(path, item)...)
			}
		}
	default:
		return []string{fmt.Sprint(path, " ", part)}
	}
	return lines
}
