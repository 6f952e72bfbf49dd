package answers

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
)

const (
	recordBytes = 100
	keyBytes    = 10
)

var checksumSeed = maphash.MakeSeed()

// A sortedAnswer sums up the sort's output, which is too large to hold.
type sortedAnswer struct {
	dir      string
	records  int
	checksum uint64 // a sum of hashes, since equal keys may come in any order
	lastKey  [keyBytes]byte
}

// ReadSorted fails unless the keys ascend through all the parts.
func ReadSorted(dir string) (Answer, error) {
	a := &sortedAnswer{dir: dir}
	return a, readParts(dir, a)
}

func (a *sortedAnswer) Count() int { return a.records }

func (a *sortedAnswer) readPart(part io.Reader) error {
	buffered := bufio.NewReaderSize(part, 1<<18)
	record := make([]byte, recordBytes)
	for {
		if _, err := io.ReadFull(buffered, record); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("record %d: %w", a.records, err)
		}
		key := record[:keyBytes]
		if bytes.Compare(key, a.lastKey[:]) < 0 {
			return fmt.Errorf("record %d is out of order: its key %x follows %x", a.records, key, a.lastKey)
		}
		copy(a.lastKey[:], key)
		a.records++
		a.checksum += maphash.Bytes(checksumSeed, record)
	}
}

func (a *sortedAnswer) Compare(other Answer) error {
	b := other.(*sortedAnswer)
	if a.records == b.records && a.checksum == b.checksum {
		return nil
	}
	return fmt.Errorf("%s had %d records with checksum %x where %s had %d with %x",
		a.dir, a.records, a.checksum, b.dir, b.records, b.checksum)
}
