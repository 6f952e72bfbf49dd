// Package textcluster clusters documents by the cosine of their TF-IDF vectors.
package textcluster

import (
	"cmp"
	"flag"
	"fmt"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobs/internal/endpoint"
	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
	op "github.com/sluice-engine/sluice/operators"
)

type documents = dataflow.DataSet[tfidf.Document]

type member struct {
	tfidf.Document
	Cluster int32
}

// noCluster is for a document whose terms have all been left out.
const noCluster = -1

type row struct {
	ID      string
	Cluster int32
}

type job struct {
	input                          *tfidf.Input
	settings                       *tfidf.Settings
	output, terms, method, linkage string
	k, iterations, topTerms        int
	seed                           uint64
	ioFlags                        dataflow.Option
}

// Define defines the job's flags, and returns what builds it once they are parsed.
func Define(flags *flag.FlagSet) func(*dataflow.Env) error {
	j := &job{input: tfidf.DocumentFlags(flags), settings: tfidf.Flags(flags), ioFlags: endpoint.Flags(flags)}
	flags.StringVar(&j.output, "output", "", "the `folder` for each document's cluster"+endpoint.Outputs)
	flags.IntVar(&j.k, "k", 0, "how many clusters")
	flags.StringVar(&j.method, "method", "kmeans", "the `method`: kmeans or hierarchical")
	flags.IntVar(&j.iterations, "iterations", 20, "the most rounds of kmeans")
	flags.Uint64Var(&j.seed, "seed", 1, "picks the documents that kmeans starts from")
	flags.StringVar(&j.linkage, "linkage", "", "the `linkage` of hierarchical: average (the default), single or complete")
	flags.StringVar(&j.terms, "terms", "", "the `folder` for each cluster's heaviest terms")
	flags.IntVar(&j.topTerms, "top-terms", 10, "how many terms --terms lists for a cluster")
	return j.build
}

func (j *job) check() error {
	switch {
	case j.input.Path == "":
		return dataflow.Usagef("--input is required")
	case j.terms != "" && j.terms == cmp.Or(j.output, "-"):
		return dataflow.Usagef("--terms needs another place than the clusters go to")
	case j.k < 1:
		return dataflow.Usagef("--k is required, and must be above 0")
	case j.iterations < 0 || j.topTerms < 1:
		return dataflow.Usagef("--iterations must not be negative, and --top-terms must be above 0")
	case j.method != "kmeans" && j.method != "hierarchical":
		return dataflow.Usagef("--method must be kmeans or hierarchical, not %q", j.method)
	case j.method == "kmeans" && j.linkage != "":
		return dataflow.Usagef("--linkage needs --method hierarchical")
	case linkages[j.linkage] == nil:
		return dataflow.Usagef("--linkage must be average, single or complete, not %q", j.linkage)
	}
	return j.settings.Check()
}

func (j *job) build(env *dataflow.Env) error {
	if err := j.check(); err != nil {
		return err
	}
	corpus := j.settings.Read(env, j.input, j.ioFlags)
	all, vocabulary := corpus.Vectors()
	cluster := j.kmeans
	if j.method == "hierarchical" {
		cluster = j.hierarchical
	}
	members := cluster(op.Rebalance(j.withTerms(all, corpus.Size)))
	rows := op.Map(members, func(m member) row { return row{m.ID, m.Cluster} }, dataflow.ReadOnly())
	endpoint.Write(op.Union(rows, unclustered(all)), j.output, csv.Of[row](), j.ioFlags)
	if j.terms != "" {
		endpoint.Write(heaviestTerms(members, vocabulary, j.topTerms), j.terms, csv.Of[termRow](), j.ioFlags)
	}
	return nil
}

// withTerms keeps the documents that have terms, if their number suits --k and the method.
func (j *job) withTerms(all documents, size *op.BroadcastSet[tfidf.Size]) documents {
	return op.FlatMapWith(all, func(s *dataflow.Subtask) (func(tfidf.Document, func(tfidf.Document)) error, error) {
		only, err := size.Records(s)
		if err == nil {
			err = dataflow.Permanent(j.checkSize(only[0].Documents))
		}
		return func(d tfidf.Document, emit func(tfidf.Document)) error {
			if len(d.Terms) > 0 {
				emit(d)
			}
			return nil
		}, err
	}, op.Uses(size), dataflow.Name("Check size"))
}

func (j *job) checkSize(documents int64) error {
	switch {
	case documents < int64(j.k):
		return j.tooFew(int(documents), "documents")
	case documents > mostForHierarchy && j.method == "hierarchical":
		return fmt.Errorf("%s has %d documents, and --method hierarchical takes at most %d: use --method kmeans", j.input.Name(), documents, mostForHierarchy)
	}
	return nil
}

func (j *job) tooFew(n int, what string) error {
	return dataflow.Permanent(fmt.Errorf("--k is %d, but %s has only %d %s", j.k, j.input.Name(), n, what))
}

func unclustered(all documents) dataflow.DataSet[row] {
	return op.FlatMapWith(all, func(s *dataflow.Subtask) (func(tfidf.Document, func(row)) error, error) {
		return func(d tfidf.Document, emit func(row)) error {
			if len(d.Terms) == 0 {
				s.Counter("documents with no terms left").Add(1)
				emit(row{d.ID, noCluster})
			}
			return nil
		}, nil
	}, dataflow.Name("Unclustered"), dataflow.ReadOnly())
}
