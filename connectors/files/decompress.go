package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-engine/sluice/dataflow"
)

// A decompressor reads all the members or frames of a file. It touches the file
// only when it is first read, since a pipe may keep it waiting.
type decompressor struct {
	name    string
	method  *method
	stored  io.Reader
	content io.Reader
	started bool // some content has come
	err     error
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	if d.content == nil {
		d.content, err = d.method.newReader(bufio.NewReaderSize(d.stored, 32<<10))
	}
	if err == nil {
		n, err = d.content.Read(p)
	}
	if d.started = d.started || n > 0; err != nil {
		d.err = d.explain(err)
		if _, ofStore := errors.AsType[*fs.PathError](err); !ofStore && !isEnd(err) {
			d.err = dataflow.Permanent(d.err)
		}
	}
	return n, d.err
}

func (d *decompressor) explain(err error) error {
	switch {
	case isEnd(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errCutShort):
		// Not wrapped: to a format, the first may mean only a short last record.
		return fmt.Errorf("%s is truncated: its %s data ends early", d.name, d.method.name)
	case errors.Is(err, d.method.notItsData) && !d.started:
		return fmt.Errorf("%s is not compressed with %s, though its name ends in %s", d.name, d.method.name, path.Ext(d.name))
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("%s is damaged, or needs a window above the limit of %d MiB: compress it without zstd's --long", d.name, maxWindow>>20)
	}
	return fmt.Errorf("decompressing %s: %w", d.name, err)
}
