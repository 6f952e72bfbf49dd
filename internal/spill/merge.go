package spill

import (
	"bytes"
	"context"
	"math"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/kernels"
)

// lookAhead is how far beyond a run's entry its bytes are prefetched.
const lookAhead = 64

// Run is entries in order of their keys.
type Run struct {
	// Next returns the run's next block, which is good until the next call, or nil.
	Next func(*Buffer) ([]byte, error)
	// Largest is the size of its largest block.
	Largest int
}

// Merger gives the entries of several runs in order, and equal keys in order of their runs.
type Merger struct {
	ctx     context.Context
	cursors []cursor
	// losers is a tournament: node i has the loser between nodes 2i and 2i+1, and
	// node 0 the winner. The cursors are the nodes from len(cursors) on.
	losers  []player
	started bool
	err     error
}

type player struct {
	prefix uint64
	cursor int
}

type cursor struct {
	// entry is nil once the run has ended, and rest is what follows it in its block.
	entry, key, rest []byte
	value            int
	next             func(*Buffer) ([]byte, error)
	buffer           Buffer
}

func newMerger(ctx context.Context, runs []Run) *Merger {
	m := &Merger{ctx: ctx, cursors: make([]cursor, len(runs)), losers: make([]player, len(runs))}
	for i, run := range runs {
		m.cursors[i].next = run.Next
	}
	return m
}

// Next returns the next entry, which is good until the next call. When there is
// none, Err says whether that is the end.
func (m *Merger) Next() (key, value []byte, ok bool) {
	c := m.next()
	if c == nil {
		return nil, nil, false
	}
	return c.key, c.entry[c.value:], true
}

// Err is why Next stopped short, if it did.
func (m *Merger) Err() error { return m.err }

func (m *Merger) next() *cursor {
	switch {
	case len(m.cursors) == 0:
		return nil
	case m.started:
		m.replay(m.advance(m.losers[0].cursor))
	default:
		m.started, m.losers[0] = true, m.play(1)
	}
	if c := &m.cursors[m.losers[0].cursor]; c.entry != nil && m.err == nil {
		return c
	}
	m.cursors = nil
	return nil
}

func (m *Merger) advance(index int) player {
	c := &m.cursors[index]
	if len(c.rest) == 0 {
		if m.err == nil {
			m.err = m.ctx.Err()
		}
		if m.err == nil {
			c.rest, m.err = c.next(&c.buffer)
		}
		if len(c.rest) == 0 {
			*c = cursor{}
			return player{math.MaxUint64, index}
		}
	}
	key, value, end := bounds(c.rest)
	c.entry, c.key, c.value, c.rest = c.rest[:end], key, value, c.rest[end:]
	// The processor follows only a few of the runs by itself.
	if len(c.rest) > lookAhead && len(m.cursors) > 4 {
		kernels.PrefetchEach([]unsafe.Pointer{unsafe.Pointer(&c.rest[lookAhead])})
	}
	return player{prefixOf(c.key), index}
}

// play starts the runs below a node, and returns their winner.
func (m *Merger) play(node int) player {
	if node >= len(m.cursors) {
		return m.advance(node - len(m.cursors))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.prefix < winner.prefix || loser.prefix == winner.prefix && m.winsTie(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

// replay takes a run's new entry up to the root. Who wins cannot be predicted,
// so the players change places by a mask and not by a branch.
func (m *Merger) replay(p player) {
	losers := m.losers
	for node := (p.cursor + len(losers)) / 2; node > 0; node /= 2 {
		other := &losers[node]
		var swap uint64
		if other.prefix < p.prefix {
			swap = math.MaxUint64
		}
		if other.prefix == p.prefix && m.winsTie(*other, p) {
			swap = math.MaxUint64
		}
		prefixes, cursors := (other.prefix^p.prefix)&swap, (other.cursor^p.cursor)&int(swap)
		other.prefix, other.cursor = other.prefix^prefixes, other.cursor^cursors
		p.prefix, p.cursor = p.prefix^prefixes, p.cursor^cursors
	}
	losers[0] = p
}

func (m *Merger) winsTie(a, b player) bool {
	x, y := &m.cursors[a.cursor], &m.cursors[b.cursor]
	if x.entry == nil || y.entry == nil {
		return y.entry == nil && x.entry != nil
	}
	order := bytes.Compare(x.key, y.key)
	return order < 0 || order == 0 && a.cursor < b.cursor
}
