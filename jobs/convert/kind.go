package convert

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// A kind is a format, as the flags name it.
type kind string

const (
	kindCSV         kind = "csv"
	kindJSONL       kind = "jsonl"
	kindParquet     kind = "parquet"
	kindArrow       kind = "arrow"
	kindArrowStream kind = "arrows"
)

var extensions = map[string]kind{
	".csv": kindCSV, ".tsv": kindCSV,
	".jsonl": kindJSONL, ".ndjson": kindJSONL, ".json": kindJSONL,
	".parquet": kindParquet, ".parq": kindParquet, ".pq": kindParquet,
	".arrow": kindArrow, ".arrows": kindArrow, ".feather": kindArrow, ".ipc": kindArrow,
}

func (k *kind) set(name string) error {
	if *k = kind(strings.ToLower(name)); !k.isColumnar() && *k != kindCSV && *k != kindJSONL {
		return errors.New("expected csv, jsonl, parquet, arrow or arrows")
	}
	return nil
}

func (k kind) isColumnar() bool { return k == kindParquet || k == kindArrow || k == kindArrowStream }

// kindOf is "" if the extension is not known.
func kindOf(name string) kind {
	name = strings.ToLower(strings.TrimSuffix(name, "/"))
	if extension := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".zstd"}, extension) {
		name = strings.TrimSuffix(name, extension)
	}
	return extensions[path.Ext(name)]
}
