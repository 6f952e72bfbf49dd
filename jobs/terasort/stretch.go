package terasort

import (
	"bytes"
	"hash/crc32"

	"github.com/sluice-engine/sluice/connectors/binary"
	"github.com/sluice-engine/sluice/connectors/format"
)

// A place is a record in a file, counted from 1.
type place struct {
	File   string
	Record int64
}

// A stretch sums up records that follow one another. The zero stretch has none.
type stretch struct {
	From, To          place
	FirstKey, LastKey [keySize]byte
	Records           int64
	Duplicates        int64  // records with the key of the one before
	Checksum          uint64 // the sum of the records' CRC-32s
	Disorder          place  // the first record with a lower key than the one before, if any
}

// extend adds the stretch that comes next.
func (s *stretch) extend(next stretch) {
	if s.Records == 0 {
		*s = next
		return
	}
	s.step(&next.FirstKey, next.From)
	if s.Disorder.Record == 0 {
		s.Disorder = next.Disorder
	}
	s.To, s.LastKey = next.To, next.LastKey
	s.Records, s.Duplicates, s.Checksum = s.Records+next.Records, s.Duplicates+next.Duplicates, s.Checksum+next.Checksum
}

// step compares the next key with the last.
func (s *stretch) step(key *[keySize]byte, at place) {
	switch order := bytes.Compare(key[:], s.LastKey[:]); {
	case order == 0:
		s.Duplicates++
	case order < 0 && s.Disorder.Record == 0:
		s.Disorder = at
	}
	s.LastKey = *key
}

func stretchOf(records [][recordSize]byte, from place) stretch {
	first := [keySize]byte(records[0][:])
	s := stretch{From: from, To: from, FirstKey: first, LastKey: first, Records: int64(len(records))}
	for i := range records {
		if i > 0 {
			s.To.Record++
			s.step((*[keySize]byte)(records[i][:]), s.To)
		}
		s.Checksum += uint64(crc32.ChecksumIEEE(records[i][:]))
	}
	return s
}

// stretches reads records as one stretch for each block. It is a format because
// only a format knows where a record is.
type stretches struct {
	binary.Format[[recordSize]byte]
}

func (f stretches) Open(file format.File, part format.Part) (format.Reader[stretch], error) {
	records, err := f.Format.Open(file, part)
	if err != nil {
		return nil, err
	}
	return &stretchReader{records, file.Name(), make([][recordSize]byte, 1024)}, nil
}

type stretchReader struct {
	format.Reader[[recordSize]byte]
	file  string
	block [][recordSize]byte
}

func (r *stretchReader) Read(dst []stretch) (int, error) {
	from := place{r.file, r.Rest().Start/recordSize + 1}
	n, err := r.Reader.Read(r.block)
	if n == 0 {
		return 0, err
	}
	dst[0] = stretchOf(r.block[:n], from)
	return 1, err
}
