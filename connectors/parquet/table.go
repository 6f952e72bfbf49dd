package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

const (
	magic, encryptedMagic = "PAR1", "PARE"
	tailSize              = 8
	maxFooterSize         = 128 << 20
)

// table is an open file, and what its footer says.
type table struct {
	source  *columnar.Source
	footer  *metadata.FileMetaData
	columns columnar.Type
	root    *node
	// For each row group, where it starts and how many rows come before it.
	starts, firstRows []int64
}

func openTable(file format.File) (_ *table, err error) {
	var content io.ReadCloser
	if file.Size() < 0 {
		if content, err = file.Open(0); err != nil {
			return nil, err
		}
		defer content.Close()
	}
	t := &table{}
	if t.source, err = columnar.NewSource(file, content); err != nil {
		return nil, err
	}
	if err := columnar.Guard(t.readFooter); err != nil {
		return nil, errors.Join(t.source.Explain(err), t.source.Close())
	}
	return t, nil
}

func (t *table) readFooter() error {
	stored, err := t.footerBytes()
	if err != nil {
		return err
	}
	if err = checkFooter(stored); err == nil {
		t.footer, err = metadata.NewFileMetaData(stored, nil)
	}
	if err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	if t.columns, t.root, err = readSchema(t.footer.Schema); err != nil {
		return err
	}
	var rows int64
	for i, group := range t.footer.RowGroups {
		if len(group.Columns) != t.footer.Schema.NumColumns() || group.NumRows < 0 || group.NumRows > 0 && len(group.Columns) == 0 {
			return fmt.Errorf("row group %d has %d columns and %d rows", i+1, len(group.Columns), group.NumRows)
		}
		var start int64
		if len(group.Columns) > 0 {
			start = group.Columns[0].GetMetaData().GetDataPageOffset()
		}
		t.starts, t.firstRows, rows = append(t.starts, start), append(t.firstRows, rows), rows+group.NumRows
	}
	if rows != t.footer.NumRows {
		return fmt.Errorf("its footer counts %d rows, and its row groups %d", t.footer.NumRows, rows)
	}
	return nil
}

func (t *table) footerBytes() ([]byte, error) {
	tail := make([]byte, min(tailSize, t.source.Size))
	if _, err := t.source.ReadAt(tail, t.source.Size-int64(len(tail))); err != nil {
		return nil, err
	}
	if bytes.HasSuffix(tail, []byte(encryptedMagic)) {
		return nil, columnar.Refusef("the file is encrypted, which is not supported")
	} else if len(tail) < tailSize || !bytes.HasSuffix(tail, []byte(magic)) {
		head := make([]byte, min(int64(len(magic)), t.source.Size))
		if _, err := t.source.ReadAt(head, 0); err != nil || string(head) == magic {
			return nil, columnar.ErrNoFooter
		}
		return nil, columnar.Refusef("it is not a Parquet file: it starts with %q", head)
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > t.source.Size-tailSize {
		return nil, errors.New("its footer is said to be larger than itself")
	} else if size > maxFooterSize {
		return nil, columnar.Refusef("its footer takes %d bytes, and the limit is %d MiB", size, maxFooterSize>>20)
	}
	stored := make([]byte, size)
	_, err := t.source.ReadAt(stored, t.source.Size-tailSize-size)
	return stored, err
}

// checkFooter makes sure that all the footer announces is there, and that its
// schema is within the limits, before the library allocates or recurses on its word.
func checkFooter(stored []byte) (refusal error) {
	const schemaField, childrenField = 2, 5
	var open []int64 // how many children each enclosing group has yet to show
	var elements, children int64
	w := walker{in: bufio.NewReader(bytes.NewReader(stored))}
	w.number = func(path []int, n int64) {
		if len(path) == 2 && path[0] == schemaField && path[1] == childrenField {
			children = n
		}
	}
	w.end = func(path []int) {
		if len(path) != 1 || path[0] != schemaField {
			return
		}
		for len(open) > 0 && open[len(open)-1] <= 0 {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			open[len(open)-1]--
		}
		// A list or a map takes two groups.
		if elements++; max(elements, children) > 3*columnar.MaxColumns {
			refusal = columnar.ErrTooWide
		} else if open = append(open, children); len(open) > 2*columnar.MaxDepth+2 {
			refusal = columnar.ErrTooDeep
		}
		children = 0
	}
	if err := w.walkStruct(); err != nil {
		return err
	}
	return refusal
}
