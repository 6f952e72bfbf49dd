package files

import (
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-engine/sluice/dataflow"
)

// replacement is what a decoder puts in place of invalid bytes.
var replacement = []byte("\uFFFD")

// charset is a text encoding other than UTF-8.
type charset struct {
	name     string
	encoding encoding.Encoding
	// spelled counts the replacement characters that encoded text really holds.
	spelled func(encoded []byte) int
}

// findCharset returns nil for UTF-8, which the formats check for themselves.
func findCharset(name string) (*charset, error) {
	if name == "" {
		return nil, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("--encoding %q is unknown: use a name such as utf-8, utf-16, windows-1252 or shift_jis", name)
	}
	switch standardName, _ := htmlindex.Name(found); standardName {
	case "utf-8":
		return nil, nil
	case "utf-16le":
		return &charset{name, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), spelledInUTF16}, nil
	case "utf-16be":
		return &charset{name, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), spelledInUTF16}, nil
	case "gb18030":
		return &charset{name, found, func(text []byte) int { return bytes.Count(text, []byte("\x84\x31\xa4\x37")) }}, nil
	}
	return &charset{name, found, func([]byte) int { return 0 }}, nil
}

func spelledInUTF16(text []byte) (count int) {
	for ; len(text) >= 2; text = text[2:] {
		if unit := string(text[:2]); unit == "\xff\xfd" || unit == "\xfd\xff" {
			count++
		}
	}
	return count
}

func (c *charset) decode(file string, encoded io.Reader) io.Reader {
	return transform.NewReader(encoded, &strictDecoder{Transformer: unicode.BOMOverride(c.encoding.NewDecoder()), charset: c, file: file})
}

// strictDecoder fails where its decoder would replace invalid bytes.
type strictDecoder struct {
	transform.Transformer
	charset *charset
	file    string
	lines   int
}

func (d *strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	replaced := bytes.Count(dst[:nDst], replacement)
	invalid := replaced > 0 && replaced > d.charset.spelled(src[:nSrc])
	if invalid {
		nDst = bytes.Index(dst[:nDst], replacement)
	}
	d.lines += bytes.Count(dst[:nDst], []byte("\n"))
	if invalid {
		err = dataflow.Permanent(fmt.Errorf("%s: line %d has bytes that are not valid %s: name the file's encoding with --encoding", d.file, d.lines+1, d.charset.name))
	}
	return nDst, nSrc, err
}
