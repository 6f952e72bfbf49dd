package bm25

import (
	"io"

	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

// Generate writes rows documents to documents.jsonl, and to queries.txt a query for
// every ten of them, from 1 to 1,000. It gets both files from create.
func Generate(create func(name string) (io.Writer, error), rows int64, seed uint64) error {
	g := tfidf.NewGenerator(rows, seed)
	documents, err := create("documents.jsonl")
	if err != nil {
		return err
	}
	if err := g.WriteDocuments(documents); err != nil {
		return err
	}
	queries, err := create("queries.txt")
	if err != nil {
		return err
	}
	return g.WriteQueries(queries, min(max(rows/10, 1), 1000))
}
