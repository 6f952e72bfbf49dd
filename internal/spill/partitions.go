package spill

import (
	"context"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/sluice-engine/sluice/internal/records"
)

const (
	minFanOut = 4
	maxFanOut = 128
	// laneSize is how many bytes of a partition make a block.
	laneSize = 32 << 10
	// readLength is about the most records that Read passes on at once.
	readLength = 1024
)

// Divider says which partition a key is in. Each level divides by another hash,
// so that a partition which is still too large can be divided again.
type Divider struct {
	Level, FanOut int
}

// NewDivider returns a Divider with as many partitions as a holder of so many
// bytes has room to write to.
func NewDivider(level int, share int64) Divider {
	return Divider{level, int(min(max(share/8/laneSize, minFanOut), maxFanOut))}
}

// Lanes is the memory that writing to all the partitions takes.
func (d Divider) Lanes() int64 { return int64(d.FanOut) * laneSize * 3 / 2 }

// Divide lists the places of each partition's keys, in the memory of an earlier result or nil.
func (d Divider) Divide(keys []string, places [][]int32) [][]int32 {
	if places == nil {
		places = make([][]int32, d.FanOut)
	}
	for i := range places {
		places[i] = places[i][:0]
	}
	// XXH3's seeds do not give unrelated hashes for short keys, so its one hash is mixed.
	salt := uint64(d.Level+1) * 0x9e3779b97f4a7c15
	for i, key := range keys {
		high, low := bits.Mul64(xxh3.HashString(key)^salt, 0xd6e8feb86659fd93)
		partition, _ := bits.Mul64(high^low, uint64(d.FanOut))
		places[partition] = append(places[partition], int32(i))
	}
	return places
}

// Partitions is lists of records in one file, each in order of writing. Once
// flushed they can be read any number of times, from any goroutine.
type Partitions struct {
	file   *File
	lists  []list
	picked records.Batch
}

type list struct {
	// lane has the frames that are not yet in a block.
	lane   []byte
	blocks []Extent
	Volume
}

// Volume is how many records there are, and about how many bytes they take in memory.
type Volume struct{ Records, Bytes int64 }

// Plus is the two volumes together.
func (v Volume) Plus(other Volume) Volume {
	return Volume{v.Records + other.Records, v.Bytes + other.Bytes}
}

// NewPartitions returns so many empty lists of the records that a Batch has.
func (d *Disk) NewPartitions(count int, kind records.Batch) *Partitions {
	return &Partitions{file: d.NewFile(), lists: make([]list, count), picked: kind.New()}
}

// Add appends some of a batch's records to a partition.
func (p *Partitions) Add(partition int, batch records.Batch, places []int32) error {
	if len(places) == 0 {
		return nil
	}
	p.picked.Reset()
	p.picked.Gather(batch, places)
	return p.AddAll(partition, p.picked)
}

// AddAll appends a batch to a partition.
func (p *Partitions) AddAll(partition int, batch records.Batch) (err error) {
	l := &p.lists[partition]
	if l.lane, err = batch.Encode(l.lane); err != nil {
		return err
	}
	l.Volume = l.Plus(Volume{int64(batch.Len()), int64(batch.Size())})
	if len(l.lane) < laneSize {
		return nil
	}
	return p.write(l)
}

func (p *Partitions) write(l *list) error {
	if len(l.lane) == 0 {
		return nil
	}
	at, err := p.file.Append(l.lane)
	if err != nil {
		return err
	}
	if l.blocks, l.lane = append(l.blocks, at), l.lane[:0]; cap(l.lane) > 2*laneSize {
		l.lane = nil
	}
	return nil
}

// Flush makes all that was added readable, and frees the lanes.
func (p *Partitions) Flush() error {
	for i := range p.lists {
		if err := p.write(&p.lists[i]); err != nil {
			return err
		}
		p.lists[i].lane = nil
	}
	p.picked = p.picked.New()
	p.file.Rest()
	return nil
}

// Volume is what has been added to a partition.
func (p *Partitions) Volume(partition int) Volume { return p.lists[partition].Volume }

// Read passes a partition's records to visit, in the same batches each time.
// A batch is lent for the call, and its records may be kept.
func (p *Partitions) Read(ctx context.Context, partition int, visit func(records.Batch) error) error {
	var buffer Buffer
	batch := p.picked.New()
	for _, at := range p.lists[partition].blocks {
		block, err := p.file.Read(at, &buffer)
		for err == nil && len(block) > 0 {
			if block, err = batch.Decode(block); err == nil && (len(block) == 0 || batch.Len() >= readLength) {
				err = visit(batch)
				batch.Reset()
			}
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close frees the partitions' space. A nil Partitions has none.
func (p *Partitions) Close() {
	if p != nil {
		p.file.Close()
	}
}
