package main

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/greenbuildings"
	"github.com/sluice-engine/sluice/jobs/kmeans"
	"github.com/sluice-engine/sluice/jobs/wordcount"
)

type builtin struct {
	name, about string
	define      func(*flag.FlagSet) func(*dataflow.Env) error
	generate    func(w io.Writer, rows int64, seed uint64) error
}

var builtins = []builtin{
	{"wordcount", "count the words of a text", wordcount.Define, wordcount.Generate},
	{"greenbuildings", "summarise sensor readings by windows of time", greenbuildings.Define, greenbuildings.Generate},
	{"kmeans", "cluster points", kmeans.Define, kmeans.Generate},
}

func findBuiltin(name string) (builtin, bool) {
	at := slices.IndexFunc(builtins, func(b builtin) bool { return b.name == name })
	if at < 0 {
		return builtin{}, false
	}
	return builtins[at], true
}

func builtinNames() (names []string) {
	for _, b := range builtins {
		names = append(names, b.name)
	}
	return names
}

func describeBuiltins() string {
	var text strings.Builder
	for _, b := range builtins {
		fmt.Fprintf(&text, "\n  %-16s %s", b.name, b.about)
	}
	return "Built-in jobs:" + text.String()
}
