package arrow

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/bitutil"
	"github.com/apache/arrow/go/v14/arrow/memory"
)

var errShortBuffer = errors.New("it has fewer values than it says")

// verify makes sure that a record from a file can be used without a panic, which the library does not.
func verify(record arrow.Record) error {
	if record.NumCols() == 0 && record.NumRows() != 0 {
		return errors.New("it has rows, and no columns")
	}
	for i, column := range record.Columns() {
		err := verifyData(column.Data())
		if int64(column.Len()) != record.NumRows() {
			err = errors.New("its length is not that of its batch")
		}
		if err != nil {
			return fmt.Errorf("column %.200q: %w", record.ColumnName(i), err)
		}
	}
	return nil
}

// verifyData takes an array that has just been read, and so is no slice of another.
func verifyData(data arrow.ArrayData) error {
	n, nulls, dataType := data.Len(), data.NullN(), storageOf(data.DataType())
	switch {
	case n < 0 || n > 8*maxBatchSize || nulls > n:
		return errors.New("its length is impossible")
	case nulls == 0 || dataType.ID() == arrow.NULL:
	case len(bufferOf(data, 0))*8 < n:
		return errShortBuffer
	case nulls > 0 && nulls != n-bitutil.CountSetBits(bufferOf(data, 0), 0, n):
		return errors.New("it has another number of nulls than it says")
	}
	for _, child := range data.Children() {
		if err := verifyData(child); err != nil {
			return err
		} else if dataType.ID() == arrow.STRUCT && child.Len() < n {
			return errShortBuffer
		}
	}
	if t, ok := dataType.(arrow.FixedWidthDataType); ok && (t.BitWidth() < 0 || n > 0 && len(bufferOf(data, 1))*8/n < t.BitWidth()) {
		return errShortBuffer
	}
	switch t := dataType.(type) {
	case *arrow.DictionaryType:
		if n > 0 && slices.Max(indicesOf(t, data, 0, n)) >= int64(data.Dictionary().Len()) {
			return errors.New("it points outside its dictionary")
		}
		return verifyData(data.Dictionary())
	case arrow.BinaryDataType:
		return verifyOffsets(data, len(bufferOf(data, 2)))
	case *arrow.ListType, *arrow.LargeListType, *arrow.MapType:
		return verifyOffsets(data, data.Children()[0].Len())
	case *arrow.FixedSizeListType:
		if n > 0 && data.Children()[0].Len()/n < int(t.Len()) {
			return errShortBuffer
		}
	}
	return nil
}

func verifyOffsets(data arrow.ArrayData, limit int) error {
	n, ends := data.Len(), offsetsOf(data)
	switch {
	case n == 0:
		return nil
	case len(ends.narrow)+len(ends.wide) <= n:
		return errShortBuffer
	case ends.at(0) < 0 || ends.at(n) > limit,
		ends.narrow != nil && !slices.IsSorted(ends.narrow[:n+1]), ends.wide != nil && !slices.IsSorted(ends.wide[:n+1]):
		return errors.New("its offsets are out of order or out of range")
	case ends.at(0) > 0:
		// The library writes such an array wrongly, unless its offsets have room to spare.
		data.Buffers()[1] = memory.NewBufferBytes(slices.Concat(bufferOf(data, 1), make([]byte, 8)))
	}
	return nil
}
