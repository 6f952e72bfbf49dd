package arrow

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/ipc"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// fileInput is in the IPC file format.
type fileInput struct {
	*ipc.FileReader
	source  *columnar.Source
	offsets []int64
}

func openFile(file format.File, content io.Reader) (_ input, err error) {
	f := &fileInput{}
	if f.source, err = columnar.NewSource(file, content); err != nil {
		return nil, err
	}
	err = columnar.Guard(func() (err error) {
		if err = f.readFooter(); err == nil {
			f.FileReader, err = ipc.NewFileReader(io.NewSectionReader(f.source, 0, f.source.Size), ipc.WithAllocator(&boundedAllocator{}))
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(f.source.Explain(err), f.source.Close())
	}
	return f, nil
}

type block struct {
	Offset     int64
	HeaderSize int32
	_          int32
	BodySize   int64
}

func (f *fileInput) readFooter() error {
	tail := make([]byte, 4+len(fileMagic))
	end := f.source.Size - int64(len(tail))
	if _, err := f.source.ReadAt(tail, end); err != nil || string(tail[4:]) != fileMagic {
		return columnar.ErrNoFooter
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > min(end, maxMetadataSize) {
		return fmt.Errorf("its footer is said to take %d bytes", size)
	}
	stored := make([]byte, size)
	if _, err := f.source.ReadAt(stored, end-size); err != nil {
		return err
	}
	footer := rootOf(stored)
	if err := checkSchema(footer.table(footerSchema)); err != nil {
		return err
	}
	var blocks []block
	for _, field := range []int{footerDictionaries, footerBatches} {
		start, n := footer.vector(field, binary.Size(block{}))
		listed := make([]block, n)
		if _, err := binary.Decode(stored[start:], binary.LittleEndian, listed); err != nil {
			return err
		}
		blocks, f.offsets = append(blocks, listed...), make([]int64, n)
		for i, b := range listed {
			f.offsets[i] = b.Offset
		}
	}
	return f.checkBlocks(blocks, end-size)
}

// checkBlocks makes sure that the footer lists every batch once, since it alone
// says how many there are. Only the schema comes before them.
func (f *fileInput) checkBlocks(blocks []block, footerStart int64) error {
	const padding = 64 // is less than any message, and more than the mark at their end
	slices.SortFunc(blocks, func(a, b block) int { return cmp.Compare(a.Offset, b.Offset) })
	head := make([]byte, 16)
	if _, err := f.source.ReadAt(head, 0); err != nil {
		return err
	}
	end := int64(-1) // as some writers do not frame the schema
	if string(head[8:12]) == continuation {
		end = 16 + int64(binary.LittleEndian.Uint32(head[12:]))
	}
	for _, b := range append(blocks, block{Offset: footerStart}) {
		if b.Offset < max(end, 0) || end >= 0 && b.Offset > end+padding || b.HeaderSize < 0 || b.BodySize < 0 || b.BodySize > footerStart {
			return errors.New("its footer does not match its batches")
		} else if b.BodySize > maxBatchSize {
			return tooLarge(b.BodySize)
		}
		end = b.Offset + int64(b.HeaderSize) + b.BodySize
	}
	return nil
}

func (f *fileInput) starts() []int64 { return f.offsets }

func (f *fileInput) batch(index int64) (record arrow.Record, err error) {
	if index >= int64(len(f.offsets)) {
		return nil, io.EOF
	}
	err = columnar.Guard(func() (err error) {
		if record, err = f.RecordAt(int(index)); err != nil {
			return err
		}
		return verify(record)
	})
	if err != nil {
		return nil, f.source.Explain(fmt.Errorf("batch %d: %w", index+1, err))
	}
	return record, nil
}

func (f *fileInput) Close() error { return f.source.Close() }
