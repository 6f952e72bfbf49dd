package sizing

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/format"
)

// instanceType is a machine that can be hired. Its price is for an hour.
type instanceType struct {
	Name   string    `json:"name" csv:"name,required"`
	Cores  coreCount `json:"cores" csv:"cores"`
	Memory size      `json:"memory,omitempty" csv:"memory"`
	Price  money     `json:"price" csv:"price"`
}

func readInstanceTypes(path string) (types []instanceType, err error) {
	file, err := loadText(path)
	if err != nil {
		return nil, err
	}
	reader, err := csv.Of[instanceType](csv.Header(true), csv.Comments()).Open(file, format.Part{End: -1})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	for batch := make([]instanceType, 64); err == nil; {
		var n int
		n, err = reader.Read(batch)
		types = append(types, batch[:n]...)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, err
	case len(types) == 0:
		return nil, fmt.Errorf("%s lists no instance types: expected rows under the header name,cores,memory,price", path)
	}
	return types, nil
}

// textFile is a format.File in memory.
type textFile struct {
	path string
	text []byte
}

// loadText reads UTF-8, or what else spreadsheets save: UTF-16 with its mark, and Windows-1252.
func loadText(path string) (textFile, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return textFile{}, err
	}
	unmarked := encoding.Nop
	if !utf8.Valid(content) {
		unmarked = charmap.Windows1252
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), content)
	return textFile{path, text}, err
}

func (f textFile) Name() string { return f.path }

func (f textFile) Size() int64 { return int64(len(f.text)) }

func (f textFile) Open(offset int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(f.text[offset:])), nil
}
