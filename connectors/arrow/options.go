package arrow

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v14/arrow/ipc"
)

// Option changes how files are read or written.
type Option func(*settings)

type settings struct {
	columns     []string
	compression []ipc.Option
	stream      bool
	err         error
}

func newSettings(options []Option) (s settings) {
	for _, option := range options {
		option(&s)
	}
	return s
}

// Columns has [Rows] or [Batches] read only these columns, in this order.
func Columns(names ...string) Option {
	return func(s *settings) { s.columns = slices.Clone(names) }
}

// Compress sets how batches are written: "zstd", "lz4" or "none", the default.
func Compress(name string) Option {
	codecs := map[string][]ipc.Option{"zstd": {ipc.WithZstd()}, "lz4": {ipc.WithLZ4()}, "none": nil}
	return func(s *settings) {
		var known bool
		if s.compression, known = codecs[name]; !known {
			s.err = fmt.Errorf("arrow: the compression must be zstd, lz4 or none, not %q", name)
		}
	}
}

// Stream writes the IPC stream format, which has no footer, in place of the file
// format. Records are passed on as they arrive, so it suits a pipe.
func Stream() Option { return func(s *settings) { s.stream = true } }
