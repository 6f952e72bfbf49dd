// Package bm25 finds the best documents for each of a batch of queries.
package bm25

import (
	"cmp"
	"flag"
	"iter"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
	op "github.com/sluice-engine/sluice/operators"
)

type row struct {
	Query string
	Rank  int
	ID    string
	Score float64
}

type job struct {
	input, queries *tfidf.Input
	settings       *tfidf.Settings
	output         string
	top            int
	k1, b          float64
	ioFlags        dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{input: tfidf.DocumentFlags(flags), queries: tfidf.QueryFlags(flags), settings: tfidf.Flags(flags), ioFlags: endpoint.Flags(flags)}
	flags.StringVar(&j.output, "output", "", "the `folder` for the rankings"+endpoint.Outputs)
	flags.IntVar(&j.top, "top", 10, "the most documents for a query")
	flags.Float64Var(&j.k1, "k1", 1.2, "how slowly the repeats of a term stop adding to a score")
	flags.Float64Var(&j.b, "b", 0.75, "how much a document's length counts against it, from 0 to 1")
	return j.build
}

func (j *job) check() error {
	switch {
	case j.input.Path == "" || j.queries.Path == "":
		return dataflow.Usagef("--input and --queries are required")
	case j.input.Path == "-" && j.queries.Path == "-":
		return dataflow.Usagef("only one of --input and --queries can be standard input")
	case j.top < 1:
		return dataflow.Usagef("--top must be above 0")
	case !(0 <= j.k1 && j.k1 <= 1e6):
		return dataflow.Usagef("--k1 must be from 0 to 1e6")
	case !(0 <= j.b && j.b <= 1):
		return dataflow.Usagef("--b must be from 0 to 1")
	}
	return j.settings.Check()
}

func (j *job) build(env *dataflow.Env) error {
	if err := j.check(); err != nil {
		return err
	}
	corpus, asked := j.settings.Read(env, j.input, j.ioFlags), j.settings.Read(env, j.queries, j.ioFlags)
	queries := op.NewBroadcastSet(asked.Bags)
	frequencies := op.NewBroadcastSet(corpus.Frequencies(askedTerms(corpus.Bags, queries, asked.Size)))
	local := op.MapPartition(corpus.Bags, func(s *dataflow.Subtask, bags iter.Seq[tfidf.Bag], emit func(ranking)) error {
		all, queriesErr := queries.Records(s)
		terms, termsErr := frequencies.Records(s)
		size, sizeErr := corpus.Size.Records(s)
		if err := cmp.Or(queriesErr, termsErr, sizeErr); err != nil {
			return err
		}
		scorer := j.newScorer(all, terms, size[0])
		for bag := range bags {
			scorer.score(bag)
		}
		for _, r := range scorer.rankings {
			r.trim(j.top)
			emit(r)
		}
		return nil
	}, op.Uses(queries, frequencies, corpus.Size), dataflow.Name("Score"), dataflow.ReadOnly())
	merged := op.Reduce(op.KeyBy(local, func(r ranking) string { return r.Query }), func(a, b ranking) ranking {
		a.Hits = append(a.Hits, b.Hits...)
		a.trim(j.top)
		return a
	}, dataflow.Name("Merge"))
	endpoint.Write(rowsOf(merged), j.output, csv.Of[row](), j.ioFlags)
	return nil
}

// askedTerms is the terms of each document that are in any query. It waits for the size
// of the queries, which comes only if they are sound.
func askedTerms(bags dataflow.DataSet[tfidf.Bag], queries *op.BroadcastSet[tfidf.Bag], size *op.BroadcastSet[tfidf.Size]) dataflow.DataSet[string] {
	return op.FlatMapWith(bags, func(s *dataflow.Subtask) (func(tfidf.Bag, func(string)) error, error) {
		all, err := queries.Records(s)
		asked := map[string]bool{}
		for _, query := range all {
			for _, term := range query.Terms {
				asked[term] = true
			}
		}
		return func(bag tfidf.Bag, emit func(string)) error {
			for _, term := range bag.Terms {
				if asked[term] {
					emit(term)
				}
			}
			return nil
		}, err
	}, op.Uses(queries, size), dataflow.Name("Asked terms"), dataflow.ReadOnly())
}

// rowsOf lists the queries in order of id.
func rowsOf(rankings dataflow.DataSet[op.Pair[string, ranking]]) dataflow.DataSet[row] {
	type query = op.Pair[string, ranking]
	byID := op.Ascending(func(q query) int { return len(q.Key) }).Then(op.Ascending(func(q query) string { return q.Key }))
	return op.FlatMapWith(op.Sort(rankings, byID), func(s *dataflow.Subtask) (func(query, func(row)) error, error) {
		return func(q query, emit func(row)) error {
			if len(q.Value.Hits) == 0 {
				s.Counter("queries with no match").Add(1)
			}
			for i, h := range q.Value.Hits {
				emit(row{q.Key, i + 1, h.ID, h.Score})
			}
			return nil
		}, nil
	}, dataflow.Name("Rank"))
}
