package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// The types of Thrift's compact protocol.
const (
	thriftTrue = 1 + iota
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
	thriftUUID
)

const maxThriftDepth = 16

// A walker goes through Thrift data and allocates nothing. The library keeps its
// page headers to itself, and believes the lengths in a footer.
type walker struct {
	in *bufio.Reader
	// number is given each integer and bool, with the ids of the fields that lead to it.
	number func(path []int, n int64)
	// end is called after each struct.
	end  func(path []int)
	path []int
}

func (w *walker) walkStruct() error {
	depth := len(w.path)
	if depth == maxThriftDepth {
		return errors.New("its metadata is nested too deeply")
	}
	for w.path = append(w.path, 0); ; {
		head, err := w.in.ReadByte()
		if err != nil || head == 0 {
			if w.path = w.path[:depth]; w.end != nil {
				w.end(w.path)
			}
			return err
		}
		if w.path[depth] += int(head >> 4); head>>4 == 0 {
			id, err := binary.ReadVarint(w.in)
			if err != nil {
				return err
			}
			w.path[depth] = int(id)
		}
		if kind := head & 15; kind == thriftTrue || kind == thriftFalse {
			w.number(w.path, int64(thriftFalse-kind))
		} else if err := w.walkValue(kind); err != nil {
			return err
		}
	}
}

func (w *walker) walkValue(kind byte) (err error) {
	var size uint64
	switch kind {
	case thriftI16, thriftI32, thriftI64:
		n, err := binary.ReadVarint(w.in)
		w.number(w.path, n)
		return err
	case thriftStruct:
		return w.walkStruct()
	case thriftList, thriftSet:
		return w.walkList()
	case thriftTrue, thriftFalse, thriftByte:
		size = 1
	case thriftDouble:
		size = 8
	case thriftUUID:
		size = 16
	case thriftBinary:
		size, err = binary.ReadUvarint(w.in)
	default: // Parquet has no maps.
		err = fmt.Errorf("its metadata has a value of type %d", kind)
	}
	if err == nil {
		_, err = w.in.Discard(int(min(size, math.MaxInt32)))
	}
	return err
}

func (w *walker) walkList() error {
	head, err := w.in.ReadByte()
	count, kind := uint64(head>>4), head&15
	if count == 15 {
		count, err = binary.ReadUvarint(w.in)
	}
	if kind == thriftList || kind == thriftSet {
		return errors.New("its metadata has a list of lists")
	}
	for ; count > 0 && err == nil; count-- {
		err = w.walkValue(kind)
	}
	return err
}
