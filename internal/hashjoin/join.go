package hashjoin

import (
	"context"
	"slices"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/spill"
)

// The sides of a Join.
const (
	Left = iota
	Right
)

// maxLevel is how often a partition is divided at most.
const maxLevel = 8

// Lone says which of a side's records a Join gives by themselves.
type Lone uint8

// The choices.
const (
	NoneAlone Lone = iota
	Matched
	Unmatched
)

// Join is one subtask of a join. The batches that it gives are lent, and their
// records share what they point to with others that it has given or will.
type Join struct {
	Context   context.Context
	Disk      *spill.Disk
	Allowance *memory.Allowance
	Sides     [2]Side
	// Pairs, unless it is nil, takes records whose keys are equal, place by place.
	Pairs func(left, right records.Batch) error
	// Alone takes the records that Lone asks for.
	Lone  [2]Lone
	Alone func(side int, batch records.Batch) error
}

// keysOnly reports whether all that matters of a side is which keys it has.
func (j *Join) keysOnly(side int) bool { return j.Pairs == nil && j.Lone[side] == NoneAlone }

// NewTable returns an empty Table for a side, for one Probe. The caller closes it.
func (j *Join) NewTable(side int) *Table {
	return newTable(j.Sides[side], j.Disk, j.Allowance, 0, j.keysOnly(side))
}

// NewLastingTable is NewTable for any number of Probes, with memory of its own.
func (j *Join) NewLastingTable(side int, allowance *memory.Allowance) *Table {
	t := newTable(j.Sides[side], j.Disk, allowance, 0, j.keysOnly(side))
	t.lasting = true
	return t
}

// Probe joins the records that it is given with those of a Table.
type Probe struct {
	join  *Join
	table *Table
	// built is the table's side, and side the other.
	built, side int
	// fixed is set if the table's side must always be the one that is built on.
	fixed bool

	keysOf  func(records.Batch) []string
	index   *hashtable.Index
	matched []bool
	spilled *spill.Partitions
	pushed  int64
	// met, if set, is told which records have a partner, in place of their being given alone.
	met func(ids []int32)

	ids, picked, rows []int32
	places            [][]int32
	subset            records.Batch
	gathered          [2]records.Batch
}

// Probe starts probing a sealed Table of one side. The caller closes the Probe.
func (j *Join) Probe(t *Table, built int) *Probe {
	side := j.Sides[1-built]
	p := &Probe{
		join: j, table: t, built: built, side: 1 - built, keysOf: side.NewKeys(), index: t.index.Reader(), subset: side.Kind.New(),
		gathered: [2]records.Batch{j.Sides[Left].Kind.New(), j.Sides[Right].Kind.New()},
	}
	if j.Lone[built] != NoneAlone {
		p.matched = make([]bool, t.index.End())
	}
	if t.spilled != nil {
		p.spilled = j.Disk.NewPartitions(t.divider.FanOut, side.Kind)
	}
	return p
}

// Push joins a batch, now or in Finish.
func (p *Probe) Push(batch records.Batch) (err error) {
	p.pushed += int64(batch.Len())
	if p.spilled != nil {
		if p.picked, err = p.table.divide(batch, p.keysOf(batch), p.spilled, &p.places, p.picked); err != nil || len(p.picked) == 0 {
			return err
		}
		p.subset.Reset()
		p.subset.Gather(batch, p.picked)
		batch = p.subset
	}
	p.ids = slices.Grow(p.ids[:0], batch.Len())[:batch.Len()]
	p.index.LookupAll(p.keysOf(batch), p.ids)
	for i := 0; p.matched != nil && i < len(p.ids); i++ {
		if id := p.ids[i]; id != hashtable.Absent {
			p.matched[id] = true
		}
	}
	if p.join.Pairs != nil {
		if err := p.givePairs(batch); err != nil {
			return err
		}
	}
	if p.met != nil {
		p.met(p.ids)
		return nil
	}
	return p.giveAlone(batch, func(i int) bool { return p.ids[i] != hashtable.Absent })
}

func (p *Probe) givePairs(batch records.Batch) error {
	t := &p.table.resident
	limit := batchLimit(t.width() + batch.Size()/batch.Len())
	picked, rows := p.picked[:0], p.rows[:0]
	for i, id := range p.ids {
		if id == hashtable.Absent {
			continue
		}
		for row := t.last(id); row != none; row = t.before(row) {
			if len(rows) == limit {
				if err := p.give(batch, picked, rows); err != nil {
					return err
				}
				picked, rows = picked[:0], rows[:0]
			}
			picked, rows = append(picked, int32(i)), append(rows, row)
		}
	}
	if p.picked, p.rows = picked, rows; len(rows) == 0 {
		return nil
	}
	return p.give(batch, picked, rows)
}

func (p *Probe) give(batch records.Batch, picked, rows []int32) error {
	p.gathered[Left].Reset()
	p.gathered[Right].Reset()
	p.gathered[p.side].Gather(batch, picked)
	p.gathered[p.built].Gather(p.table.rows, rows)
	if err := p.join.Pairs(p.gathered[Left], p.gathered[Right]); err != nil {
		return err
	}
	return p.join.Context.Err()
}

// giveAlone gives the probing records that are wanted by themselves.
func (p *Probe) giveAlone(batch records.Batch, matched func(i int) bool) error {
	wanted := p.join.Lone[p.side]
	p.picked = p.picked[:0]
	for i := 0; wanted != NoneAlone && i < batch.Len(); i++ {
		if matched(i) == (wanted == Matched) {
			p.picked = append(p.picked, int32(i))
		}
	}
	if len(p.picked) == 0 {
		return nil
	}
	alone := p.gathered[p.side]
	alone.Reset()
	alone.Gather(batch, p.picked)
	return p.join.Alone(p.side, alone)
}

// Finish gives all that is still to be given. Unless the Table is lasting, it is then of no more use.
func (p *Probe) Finish() error {
	j, t := p.join, p.table
	if wanted := j.Lone[p.built]; wanted != NoneAlone {
		if err := t.each(batchLimit(t.width()), func(id int32) bool { return p.matched[id] == (wanted == Matched) },
			func(batch records.Batch, _ []string) error { return j.Alone(p.built, batch) }); err != nil {
			return err
		}
	}
	if p.index, p.matched = nil, nil; !t.lasting {
		t.clear()
		t.allowance.Release()
	}
	if p.spilled == nil {
		return nil
	}
	err := p.spilled.Flush()
	for partition := t.inMemory; partition < t.divider.FanOut && err == nil; partition++ {
		err = p.joinSpilled(partition)
	}
	return err
}

// Close frees the Probe's file.
func (p *Probe) Close() error {
	p.spilled.Close()
	return nil
}

func (p *Probe) joinSpilled(partition int) error {
	j := p.join
	var lists [2]*spill.Partitions
	var totals [2]int64
	lists[p.built], lists[p.side], totals[p.built], totals[p.side] = p.table.spilled, p.spilled, p.table.added, p.pushed
	built := p.built
	if !p.fixed && Needs(lists[p.side].Volume(partition)) < Needs(lists[built].Volume(partition)) {
		built = p.side
	}
	// Of such a side one record is kept for each key, however often that comes.
	if j.keysOnly(1-built) && Needs(lists[built].Volume(partition)) > j.Allowance.Share() {
		built = 1 - built
	}
	building, probing := lists[built].Volume(partition), lists[1-built].Volume(partition)
	if building.Records == 0 && j.Lone[1-built] != Unmatched || probing.Records == 0 && j.Lone[built] != Unmatched {
		return nil
	}
	level := p.table.divider.Level
	if !p.fixed && (level > 0 && !j.keysOnly(built) && building.Records > totals[built]*7/8 || level == maxLevel) {
		return p.joinInLoads(lists, partition, built)
	}
	table, err := p.table.load(j.Context, j.Sides[built], lists[built], partition, j.Allowance, p.fixed || j.keysOnly(built))
	if err != nil {
		return err
	}
	defer table.Close()
	child := j.Probe(table, built)
	defer child.Close()
	child.fixed = p.fixed
	return child.all(lists[1-built], partition)
}

func (p *Probe) all(from *spill.Partitions, partition int) error {
	if err := from.Read(p.join.Context, partition, p.Push); err != nil {
		return err
	}
	return p.Finish()
}

// joinInLoads reads all of a partition's probing side for each part of its
// building side that fits in memory.
func (p *Probe) joinInLoads(lists [2]*spill.Partitions, partition, built int) error {
	j, probing := p.join, lists[1-built]
	table := newTable(j.Sides[built], j.Disk, j.Allowance, 0, false)
	defer table.Close()
	// hasPartner has a bit for each probing record.
	hasPartner, place := make([]uint64, probing.Volume(partition).Records/64+1), 0
	probeLoad := func() error {
		load := j.Probe(table, built)
		place, load.met = 0, func(ids []int32) {
			for _, id := range ids {
				if id != hashtable.Absent {
					hasPartner[place/64] |= 1 << (place % 64)
				}
				place++
			}
		}
		return load.all(probing, partition)
	}
	err := lists[built].Read(j.Context, partition, func(batch records.Batch) error {
		if !table.fits(batch.Len()) {
			if err := probeLoad(); err != nil {
				return err
			}
		}
		table.insert(batch, table.keysOf(batch))
		return nil
	})
	if err == nil {
		err = probeLoad()
	}
	if err != nil || j.Lone[1-built] == NoneAlone {
		return err
	}
	last := j.Probe(table, built)
	place = 0
	return probing.Read(j.Context, partition, func(batch records.Batch) error {
		first := place
		place += batch.Len()
		return last.giveAlone(batch, func(i int) bool { return hasPartner[(first+i)/64]>>((first+i)%64)&1 != 0 })
	})
}
