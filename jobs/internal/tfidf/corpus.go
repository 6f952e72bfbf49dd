// Package tfidf reads documents, counts their terms and weighs them.
package tfidf

import (
	"flag"
	"fmt"
	"iter"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	op "github.com/sluice-engine/sluice/operators"
)

// Settings say how documents become terms.
type Settings struct {
	idField, textField string
	qgrams             int
	minDocuments       int64
	maxShare           float64
}

// Flags defines --id-field, --text-field, --qgrams, --min-df and --max-df.
func Flags(flags *flag.FlagSet) *Settings {
	s := &Settings{}
	flags.StringVar(&s.idField, "id-field", "id", "the `key` of the id in JSON Lines")
	flags.StringVar(&s.textField, "text-field", "text", "the `key` of the text in JSON Lines")
	flags.IntVar(&s.qgrams, "qgrams", 0, "terms are runs of so many code points, instead of words")
	flags.Int64Var(&s.minDocuments, "min-df", 1, "leave out terms that are in fewer documents than this")
	flags.Float64Var(&s.maxShare, "max-df", 1, "leave out terms that are in more than this share of the documents")
	return s
}

// Check reports a wrong use of the flags.
func (s *Settings) Check() error {
	switch {
	case s.qgrams < 0:
		return dataflow.Usagef("--qgrams must not be negative")
	case s.minDocuments < 1:
		return dataflow.Usagef("--min-df is a number of documents, and must be above 0")
	case !(0 < s.maxShare && s.maxShare <= 1):
		return dataflow.Usagef("--max-df is a share of the documents, and must be above 0 and at most 1")
	}
	return nil
}

// Size counts documents, and their terms with repeats.
type Size struct{ Documents, Terms int64 }

// A Corpus is the documents of one input.
type Corpus struct {
	Bags dataflow.DataSet[Bag]
	// Size has one record. It comes only if there are documents, and their ids differ.
	Size     *op.BroadcastSet[Size]
	settings *Settings
}

// Read reads an input. The options are for [endpoint.Read].
func (s *Settings) Read(env *dataflow.Env, in *Input, options ...dataflow.Option) Corpus {
	if kafka.IsAddress(in.Path) && in.layoutOf("") != jsonLines {
		env.Fail(dataflow.Usagef("only JSON gives ids to a topic's %s: set --%s-format to jsonl", in.plural, in.flag))
	}
	documents := endpoint.Read(env, in.Path, documentFormat{in, s}, options...)
	bags := op.MapWith(documents, func(*dataflow.Subtask) (func(document) (Bag, error), error) {
		counter := newTermCounter(s.qgrams)
		return func(d document) (Bag, error) { return counter.bagOf(d), nil }, nil
	}, dataflow.Name("Terms"))
	return Corpus{bags, op.NewBroadcastSet(sizeOf(bags, in)), s}
}

func sizeOf(bags dataflow.DataSet[Bag], in *Input) dataflow.DataSet[Size] {
	headers := op.Map(bags, func(b Bag) Header { return b.Header }, dataflow.ReadOnly())
	sizes := op.GroupReduceWith(op.KeyBy(headers, func(h Header) string { return h.ID }),
		func(*dataflow.Subtask) (func(string, iter.Seq[Header], func(Size)) error, error) {
			return sizeOfOnly, nil
		},
		op.SortedBy(op.Ascending(func(h Header) place { return h.place })), dataflow.Name("Check ids"))
	total := op.AggregateAll(sizes, op.Reducing(func(a, b Size) Size { return Size{a.Documents + b.Documents, a.Terms + b.Terms} }))
	return op.MapPartition(total, func(_ *dataflow.Subtask, total iter.Seq[Size], emit func(Size)) error {
		for size := range total {
			emit(size)
			return nil
		}
		return dataflow.Permanent(fmt.Errorf("%s has no %s", in.Name(), in.plural))
	}, dataflow.Parallelism(1), dataflow.Name("Size"))
}

// sizeOfOnly is the size of the one document that may have an id.
func sizeOfOnly(id string, headers iter.Seq[Header], emit func(Size)) error {
	var first Header
	for h := range headers {
		if first.ID != "" {
			return dataflow.Permanent(fmt.Errorf("%v: the id %.100q is already that of %v", h.place, id, first.place))
		}
		first = h
	}
	emit(Size{1, first.Length})
	return nil
}

// A Term is a word or q-gram, as the Key, and the number of documents that have it.
type Term = op.Pair[string, int64]

// Frequencies counts terms, which are given once for each document that has them,
// and keeps those within --min-df and --max-df.
func (c Corpus) Frequencies(terms dataflow.DataSet[string]) dataflow.DataSet[Term] {
	counts := op.Count(op.KeyBy(terms, func(term string) string { return term }), dataflow.Name("Frequencies"))
	return op.FlatMapWith(counts, func(s *dataflow.Subtask) (func(Term, func(Term)) error, error) {
		size, err := c.Size.Records(s)
		return func(t Term, emit func(Term)) error {
			if t.Value >= c.settings.minDocuments && float64(t.Value) <= c.settings.maxShare*float64(size[0].Documents) {
				emit(t)
			}
			return nil
		}, err
	}, op.Uses(c.Size), dataflow.Name("Limit"))
}
