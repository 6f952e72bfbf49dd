package parquet

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// Option changes how files are read or written.
type Option func(*settings)

type settings struct {
	columns      []string
	compression  compress.Compression
	rowGroupSize int64
	err          error
}

func newSettings(options []Option) settings {
	s := settings{compression: compress.Codecs.Zstd, rowGroupSize: 64 << 20}
	for _, option := range options {
		option(&s)
	}
	return s
}

// Columns has [Rows], or [Of] for Arrow batches, read only these columns, in this order.
func Columns(names ...string) Option {
	return func(s *settings) { s.columns = slices.Clone(names) }
}

// Compress sets how pages are written: "zstd", "snappy", "gzip" or "none". The
// default is zstd. Only zstd and gzip have a checksum.
func Compress(name string) Option {
	codecs := map[string]compress.Compression{
		"zstd": compress.Codecs.Zstd, "snappy": compress.Codecs.Snappy, "gzip": compress.Codecs.Gzip, "none": compress.Codecs.Uncompressed,
	}
	return func(s *settings) {
		var known bool
		if s.compression, known = codecs[name]; !known {
			s.err = fmt.Errorf("parquet: the compression must be zstd, snappy, gzip or none, not %q", name)
		}
	}
}

// RowGroupSize ends a row group once its values take about this many bytes,
// uncompressed. The default is 64 MiB. Each open file holds one row group in memory, compressed.
func RowGroupSize(bytes int64) Option {
	return func(s *settings) {
		if s.rowGroupSize = bytes; bytes < 1 {
			s.err = fmt.Errorf("parquet.RowGroupSize(%d): the least size is 1", bytes)
		}
	}
}
