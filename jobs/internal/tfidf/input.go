package tfidf

import (
	"cmp"
	"errors"
	"flag"
	"path"
	"strings"

	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
)

// A layout is how a file holds documents.
type layout string

const (
	jsonLines  layout = "jsonl"
	plainLines layout = "lines"
	wholeFiles layout = "files"
)

var layoutByExtension = map[string]layout{".jsonl": jsonLines, ".ndjson": jsonLines, ".json": jsonLines, ".txt": plainLines}

// An Input is the documents or the queries that a job's flags name.
type Input struct {
	Path             string
	flag, plural     string
	given, otherwise layout
}

// DocumentFlags defines --input and --input-format.
func DocumentFlags(flags *flag.FlagSet) *Input {
	return (&Input{flag: "input", plural: "documents", otherwise: jsonLines}).define(flags)
}

// QueryFlags defines --queries and --queries-format.
func QueryFlags(flags *flag.FlagSet) *Input {
	return (&Input{flag: "queries", plural: "queries", otherwise: plainLines}).define(flags)
}

func (in *Input) define(flags *flag.FlagSet) *Input {
	flags.StringVar(&in.Path, in.flag, "", "the `"+in.plural+"`"+endpoint.Inputs)
	usage := "the `format` of the " + in.plural + ": jsonl, lines for one a line, or files for one a file (default: by extension, or else " + string(in.otherwise) + ")"
	flags.Func(in.flag+"-format", usage, func(name string) error {
		if in.given = layout(name); in.given != jsonLines && in.given != plainLines && in.given != wholeFiles {
			return errors.New("expected jsonl, lines or files")
		}
		return nil
	})
	return in
}

// Name is what messages call the input.
func (in *Input) Name() string {
	if in.Path == "-" || in.Path == "/dev/stdin" {
		return "standard input"
	}
	return in.Path
}

func (in *Input) layoutOf(file string) layout {
	file = strings.ToLower(file)
	if extension := path.Ext(file); extension == ".gz" || extension == ".zst" || extension == ".zstd" {
		file = strings.TrimSuffix(file, extension)
	}
	return cmp.Or(in.given, layoutByExtension[path.Ext(file)], in.otherwise)
}
