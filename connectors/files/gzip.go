package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

const gzipMagic = "\x1f\x8b\x08"

// A gunzipper reads all the members of a gzip file. It touches the file only
// when it is first read, since a pipe may keep it waiting.
type gunzipper struct {
	name    string
	stored  io.Reader
	members *gzip.Reader
}

func (g *gunzipper) Read(p []byte) (n int, err error) {
	if g.members == nil {
		g.members, err = gzip.NewReader(bufio.NewReaderSize(g.stored, 32<<10))
	}
	if err == nil {
		n, err = g.members.Read(p)
	}
	switch {
	case err == nil || errors.Is(err, io.EOF):
	case errors.Is(err, io.ErrUnexpectedEOF):
		// Not wrapped: to a format, that error may mean only a short last record.
		err = fmt.Errorf("%s is truncated: its gzip data ends early", g.name)
	case errors.Is(err, gzip.ErrHeader) && g.members == nil:
		err = fmt.Errorf("%s is not compressed with gzip, though its name ends in .gz", g.name)
	default:
		err = fmt.Errorf("decompressing %s: %w", g.name, err)
	}
	return n, err
}
