package pagerank

import (
	"io"

	"github.com/sluice-engine/sluice/jobs/internal/edges"
)

// Generate writes rows edges "source,target" of a graph whose degrees follow a
// power law. A seed gives the same bytes on every architecture.
func Generate(w io.Writer, rows int64, seed uint64) error { return edges.Generate(w, rows, seed) }
