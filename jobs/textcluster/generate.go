package textcluster

import (
	"io"

	"github.com/sluice-engine/sluice/jobs/internal/tfidf"
)

// Generate writes rows documents on up to 500 topics, as JSON Lines.
func Generate(w io.Writer, rows int64, seed uint64) error {
	return tfidf.NewGenerator(rows, seed).WriteDocuments(w)
}
