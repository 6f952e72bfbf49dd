package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/bm25"
	"github.com/sluice-engine/sluice/jobs/components"
	"github.com/sluice-engine/sluice/jobs/convert"
	"github.com/sluice-engine/sluice/jobs/foreach"
	"github.com/sluice-engine/sluice/jobs/greenbuildings"
	"github.com/sluice-engine/sluice/jobs/kmeans"
	"github.com/sluice-engine/sluice/jobs/levenshtein"
	"github.com/sluice-engine/sluice/jobs/logreg"
	"github.com/sluice-engine/sluice/jobs/mobility"
	"github.com/sluice-engine/sluice/jobs/nexmark"
	"github.com/sluice-engine/sluice/jobs/pagerank"
	"github.com/sluice-engine/sluice/jobs/terasort"
	"github.com/sluice-engine/sluice/jobs/textcluster"
	"github.com/sluice-engine/sluice/jobs/tpchq3"
	"github.com/sluice-engine/sluice/jobs/tracking"
	"github.com/sluice-engine/sluice/jobs/urban"
	"github.com/sluice-engine/sluice/jobs/wordcount"
)

type builtin struct {
	name, about string
	define      func(*flag.FlagSet) func(*dataflow.Env) error
	generate    generator
}

var builtins = []builtin{
	{"wordcount", "count the words of a text", wordcount.Define, oneFile(wordcount.Generate)},
	{"greenbuildings", "summarise sensor readings by windows of time", greenbuildings.Define, oneFile(greenbuildings.Generate)},
	{"kmeans", "cluster points", kmeans.Define, oneFile(kmeans.Generate)},
	{"levenshtein", "find the nearest words of a dictionary", levenshtein.Define, severalFiles(levenshtein.Generate)},
	{"logreg", "fit a logistic regression", logreg.Define, oneFile(logreg.Generate)},
	{"sort", "sort records of 100 bytes, as TeraSort does", terasort.Define, oneFile(terasort.Generate)},
	{"tpch-q3", "find the unshipped orders of most value, as TPC-H query 3 does", tpchq3.Define, severalFiles(tpchq3.Generate)},
	{"pagerank", "rank the vertices of a graph", pagerank.Define, oneFile(pagerank.Generate)},
	{"components", "find the connected components of a graph", components.Define, oneFile(components.Generate)},
	{"nexmark", "answer a query of the Nexmark benchmark, over auctions and bids", nexmark.Define, oneFile(nexmark.Generate)},
	{"mobility", "summarise counts of people by area, time and type of user", mobility.Define, oneFile(mobility.Generate)},
	{"urban", "find a city's places, and the routes between them, in geotagged posts", urban.Define, oneFile(urban.Generate)},
	{"textcluster", "cluster documents by their words", textcluster.Define, oneFile(textcluster.Generate)},
	{"bm25", "find the best documents for each query", bm25.Define, severalFiles(bm25.Generate)},
	{"tracking", "follow objects through the frames of some cameras", tracking.Define, nil},
	{"foreach", "run commands for each folder, with a split and a join", foreach.Define, severalFiles(foreach.Generate)},
	{"convert", "convert between CSV, JSON Lines, Parquet and Arrow", convert.Define, oneFile(greenbuildings.Generate)},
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
