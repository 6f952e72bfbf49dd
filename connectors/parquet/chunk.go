package parquet

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// A chunk reads one column of the current row group.
type chunk struct {
	*node
	columnar.Type
	path string

	pages   pager
	decoder file.ColumnChunkReader
	values  values
	// The levels that have been read. The first taken are those of the current rows.
	defs, reps []int16
	taken      int
}

var (
	errTooFew  = errors.New("it has fewer values than its row group has rows")
	errTooMany = errors.New("it has more values than its row group has rows")
)

func (c *chunk) open(t *table, meta *metadata.ColumnChunkMetaData, bufferSize int64) error {
	column := t.footer.Schema.Column(c.column)
	start, size := meta.DataPageOffset(), meta.TotalCompressedSize()
	if at := meta.DictionaryPageOffset(); at > 0 && at < start {
		start = at
	}
	switch {
	case meta.FilePath() != "":
		return columnar.Refusef("column %.200q is kept in another file, which is not supported", c.path)
	case meta.Type() != column.PhysicalType():
		return errors.New("its type is not that of the schema")
	case start < 0 || size < 0 || start > t.source.Size-size:
		return errors.New("it is said to lie outside the file")
	}
	in, section := c.pages.in, io.NewSectionReader(t.source, start, size)
	if wanted := int(min(size, bufferSize)); in == nil || in.Size() < wanted {
		in = bufio.NewReaderSize(section, wanted)
	}
	in.Reset(section)
	c.pages = pager{
		in: in, chunkSize: size, compression: meta.Compression(), left: meta.NumValues(), stored: c.pages.stored, data: c.pages.data,
		keepsPages: meta.Type() == parquet.Types.ByteArray || meta.Type() == parquet.Types.FixedLenByteArray,
		levelKinds: int(min(c.rep, 1) + min(c.def, 1)),
	}
	c.pages.undone, c.pages.undo = undoerFor(column, t.footer.GetCreatedBy())
	c.decoder = file.NewColumnReader(column, &c.pages, memory.NewGoAllocator(), &sync.Pool{}) //nolint:staticcheck // no other takes a pager
	c.values = newValues(&c.Type, c.decoder, &c.pages)
	c.defs, c.reps, c.taken = c.defs[:0], c.reps[:0], 0
	return nil
}

// advance moves on to the levels of the next rows.
func (c *chunk) advance(rows int) error {
	c.defs = c.defs[:copy(c.defs, c.defs[c.taken:])]
	if c.rep == 0 {
		for c.taken = rows; len(c.defs) < rows; {
			if more, err := c.readLevels(rows - len(c.defs)); !more {
				return cmp.Or(err, errTooFew)
			}
		}
		return nil
	}
	c.reps = c.reps[:copy(c.reps, c.reps[c.taken:])]
	// A row is known to have ended when the next starts, or the chunk ends.
	for c.taken = 0; ; c.taken++ {
		if c.taken == len(c.reps) {
			if c.taken > columnar.MaxItems {
				return columnar.Refusef("%w", columnar.TooManyItems(c.path))
			} else if more, err := c.readLevels(1024); !more && rows > 0 {
				return cmp.Or(err, errTooFew)
			} else if !more {
				return err
			}
		}
		if starts := c.reps[c.taken] == 0; starts && rows == 0 {
			return nil
		} else if starts {
			rows--
		} else if c.taken == 0 {
			return errors.New("it starts within a row")
		}
	}
}

// readLevels reads up to n more, and at least one unless it returns false.
func (c *chunk) readLevels(n int) (bool, error) {
	if !c.decoder.HasNext() {
		return false, c.decoder.Err()
	}
	before := len(c.defs)
	defs := columnar.Extend(&c.defs, n)
	var reps []int16
	if c.rep > 0 {
		reps = columnar.Extend(&c.reps, n)
	}
	levels, values, err := c.values.read(n, defs, reps)
	if c.defs = c.defs[:before+levels]; c.rep > 0 {
		c.reps = c.reps[:before+levels]
	}
	wanted := levels
	if c.def > 0 {
		wanted = countOf(defs[:levels], c.def)
	}
	if err == nil && (levels == 0 || values != wanted) {
		err = errors.New("a page has fewer values than its header says")
	}
	return err == nil, err
}

func countOf(levels []int16, level int16) (n int) {
	for _, l := range levels {
		if l == level {
			n++
		}
	}
	return n
}

// finish is called after the row group's last row.
func (c *chunk) finish() error {
	if len(c.defs) > c.taken || c.decoder.HasNext() {
		return errTooMany
	}
	return c.decoder.Err()
}
