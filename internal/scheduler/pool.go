package scheduler

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sluice-engine/sluice/internal/control"
)

// node is a live TaskManager.
type node struct {
	Joined
	// streaming is its slots that streaming regions have.
	id, free, streaming int
	// claimed, unless it is nil, counts the slots that are kept for a critical task. None is free then.
	claimed *int
	crowd   crowd
	// spots is where it is, at each level.
	spots [control.Levels]spot
	rank  int
}

// spot is a TaskManager, a host, a rack, or anywhere.
type spot struct {
	level control.Level
	name  string
}

// pool is the slots of all TaskManagers.
type pool struct {
	nodes  map[int]*node
	ranked ranking[*node]
	at     map[spot][]*node
	// racks has the rack of every host that has ever joined.
	racks  map[string]string
	joined int
	// streaming is the slots of streaming regions, which may never come free.
	slots, free, streaming int
	// version changes whenever a TaskManager joins or leaves.
	version int
}

func newPool() pool {
	return pool{nodes: map[int]*node{}, at: map[spot][]*node{}, racks: map[string]string{}, ranked: ranking[*node]{
		moved: func(n *node, index int) { n.rank = index },
		less: func(a, b *node) bool {
			if a.free == 0 || b.free == 0 {
				return a.free > b.free
			}
			// The one with the larger share of its slots free comes first.
			return cmp.Or(b.free*a.Slots-a.free*b.Slots, a.id-b.id) < 0
		},
	}}
}

func (p *pool) join(joined Joined) {
	n := &node{Joined: joined, id: p.joined, free: joined.Slots}
	for level, name := range [control.Levels]string{control.ProcessLocal: strconv.Itoa(n.id), control.NodeLocal: n.Host, control.RackLocal: n.Rack} {
		n.spots[level] = spot{control.Level(level), name}
		if name != "" {
			p.at[n.spots[level]] = append(p.at[n.spots[level]], n)
		}
	}
	p.nodes[n.id], p.racks[n.Host] = n, n.Rack
	p.ranked.add(n)
	p.joined, p.slots, p.free, p.version = p.joined+1, p.slots+n.Slots, p.free+n.Slots, p.version+1
}

// leave takes out a TaskManager. Its slots that are in use are never given back.
func (p *pool) leave(n *node) {
	for _, where := range n.spots {
		if p.at[where] = slices.DeleteFunc(p.at[where], func(other *node) bool { return other == n }); len(p.at[where]) == 0 {
			delete(p.at, where)
		}
	}
	delete(p.nodes, n.id)
	p.ranked.remove(n.rank)
	p.slots, p.free, p.version = p.slots-n.Slots, p.free-n.free, p.version+1
}

func (p *pool) alive(n *node) bool { return p.nodes[n.id] == n }

// change adds to a TaskManager's free slots.
func (p *pool) change(n *node, slots int) {
	if n.claimed != nil {
		*n.claimed += slots
	} else if p.alive(n) {
		n.free, p.free = n.free+slots, p.free+slots
		p.ranked.fix(n.rank)
	}
}

// claim keeps a TaskManager's slots from now on, as they come free.
func (p *pool) claim(n *node) {
	kept := n.free
	p.change(n, -kept)
	n.claimed = &kept
}

// best is the usable TaskManager at a spot that should get the next slice, or nil if none has room.
func (p *pool) best(where spot, usable func(*node) bool) (best *node) {
	candidates := p.at[where]
	if where.name == "" {
		if candidates = p.ranked.items; p.free == 0 {
			return nil
		} else if usable(candidates[0]) {
			return candidates[0]
		}
	}
	for _, n := range candidates {
		if n.free > 0 && usable(n) && (best == nil || p.ranked.less(n, best)) {
			best = n
		}
	}
	return best
}

// around lists some hosts and their racks, nearest first.
func (p *pool) around(hosts, racks []string) (spots []spot) {
	spots = make([]spot, 0, 2*len(hosts)+len(racks))
	for _, host := range hosts {
		spots = append(spots, spot{control.NodeLocal, host})
	}
	addRack := func(rack string) {
		if where := (spot{control.RackLocal, rack}); rack != "" && !slices.Contains(spots[len(hosts):], where) {
			spots = append(spots, where)
		}
	}
	for _, rack := range racks {
		addRack(rack)
	}
	for _, host := range hosts {
		addRack(p.racks[host])
	}
	return spots
}

// levelOf is how near a TaskManager is to the nearest of some spots.
func (n *node) levelOf(spots []spot) control.Level {
	if len(spots) == 0 {
		return control.NoPreference
	}
	for _, where := range spots {
		if n.spots[where.level] == where {
			return where.level
		}
	}
	return control.Anywhere
}
