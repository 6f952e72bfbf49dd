package parquet

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/task"
)

const maxPageSize = 256 << 20

// The kinds of page, in parquet.thrift.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// header is a PageHeader of parquet.thrift.
type header struct {
	kind, size, storedSize int64
	crc                    uint32
	hasCRC                 bool
	values, encoding       int32
	// In version 1 these are the levels' encodings, and in version 2 their lengths.
	def, rep     int32
	uncompressed bool
}

func (h *header) set(path []int, n int64) {
	field := [2]int{path[0]}
	if len(path) == 2 {
		field[1] = path[1]
	} else if len(path) > 2 {
		return
	}
	switch field {
	case [2]int{1}:
		h.kind = n
	case [2]int{2}:
		h.size = n
	case [2]int{3}:
		h.storedSize = n
	case [2]int{4}:
		h.crc, h.hasCRC = uint32(n), true
	case [2]int{5, 1}, [2]int{7, 1}, [2]int{8, 1}:
		h.values = int32(n)
	case [2]int{5, 2}, [2]int{7, 2}, [2]int{8, 4}:
		h.encoding = int32(n)
	case [2]int{5, 3}, [2]int{8, 5}:
		h.def = int32(n)
	case [2]int{5, 4}, [2]int{8, 6}:
		h.rep = int32(n)
	case [2]int{8, 7}:
		h.uncompressed = n == 0
	}
}

// A pager gives a column chunk's pages to the library, which decodes them. Unlike
// the library's own, it verifies checksums, goes on behind an empty page, and
// never reuses a page of strings, so that they can be cut from it.
type pager struct {
	file.PageReader // Only seeking calls the other methods.

	in          *bufio.Reader
	chunkSize   int64
	compression compress.Compression
	left        int64 // of the chunk's values
	keepsPages  bool
	// Pages in the encoding undone go through undo, if that is set.
	undone     parquet.Encoding
	undo       undoer
	levelKinds int // how many of repetition and definition its pages have

	header       header
	page         file.Page
	err          error
	stored, data []byte
}

func (p *pager) Page() file.Page { return p.page }

func (p *pager) Err() error { return p.err }

func (p *pager) Close() error { return nil }

// GetDictionaryPage is called only if no dictionary came first.
func (p *pager) GetDictionaryPage() (*file.DictionaryPage, error) {
	return nil, errors.New("a page needs a dictionary, and there is none")
}

func (p *pager) Next() bool {
	for p.page = nil; p.page == nil && p.err == nil && p.left > 0; {
		p.page, p.err = p.readPage()
	}
	return p.page != nil
}

// readPage returns nil for a page that holds no values.
func (p *pager) readPage() (file.Page, error) {
	p.header = header{}
	h := &p.header
	if err := (&walker{in: p.in, number: h.set}).walkStruct(); err != nil {
		return nil, fmt.Errorf("a page's header: %w", err)
	}
	isData := h.kind == dataPage || h.kind == dataPageV2
	switch {
	case min(h.size, h.storedSize, int64(h.values), int64(h.def), int64(h.rep)) < 0 || h.storedSize > p.chunkSize,
		isData && int64(h.values) > p.left, h.kind == dictionaryPage && int64(h.values) > h.size,
		h.kind == dataPageV2 && int64(h.def)+int64(h.rep) > min(h.size, h.storedSize):
		return nil, errors.New("a page's header has impossible sizes")
	case max(h.size, h.storedSize) > maxPageSize:
		return nil, columnar.Refusef("a page takes %d bytes, and the limit is %d MiB", max(h.size, h.storedSize), maxPageSize>>20)
	case h.kind != dictionaryPage && (!isData || h.values == 0):
		_, err := p.in.Discard(int(h.storedSize))
		return nil, err
	}
	data, err := p.readBody()
	if err == nil && isData && p.undo != nil && parquet.Encoding(h.encoding) == p.undone {
		data, err = p.makePlain(data)
	}
	if err != nil {
		return nil, err
	}
	body, encoding := memory.NewBufferBytes(data), parquet.Encoding(h.encoding)
	if !isData {
		return file.NewDictionaryPage(body, h.values, encoding), nil
	}
	if p.left -= int64(h.values); h.kind == dataPageV2 {
		return file.NewDataPageV2(body, h.values, 0, 0, encoding, h.def, h.rep, int32(h.size), false), nil
	}
	return file.NewDataPageV1(body, h.values, encoding, parquet.Encoding(h.def), parquet.Encoding(h.rep), int32(h.size)), nil
}

func (p *pager) readBody() ([]byte, error) {
	h := &p.header
	var data []byte
	if p.keepsPages || h.kind == dictionaryPage {
		data = make([]byte, h.size)
	} else {
		p.data = task.Resize(p.data, int(h.size))
		data = p.data[:h.size:h.size]
	}
	var levels int64 // are not compressed in version 2
	if h.kind == dataPageV2 {
		levels = int64(h.def) + int64(h.rep)
	}
	stored, compressed := data, p.compression != compress.Codecs.Uncompressed && !h.uncompressed && h.storedSize > levels
	if compressed {
		p.stored = task.Resize(p.stored, int(h.storedSize))
		stored = p.stored
	} else if h.size != h.storedSize {
		return nil, errors.New("an uncompressed page has two sizes")
	}
	if _, err := io.ReadFull(p.in, stored); err != nil {
		return nil, err
	}
	if h.hasCRC && crc32.ChecksumIEEE(stored) != h.crc {
		return nil, errors.New("a page does not match its checksum")
	} else if !compressed {
		return data, nil
	}
	copy(data, stored[:levels])
	return data, decompress(p.compression, data[levels:], stored[levels:])
}

// cutsFromPages reports whether the strings of the current page are decoded as parts of pages.
func (p *pager) cutsFromPages() bool {
	encoding := parquet.Encoding(p.header.encoding)
	return encoding == parquet.Encodings.Plain || encoding == parquet.Encodings.PlainDict || encoding == parquet.Encodings.RLEDict
}
