package timings

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// What is assumed until something like it has been measured.
const (
	assumedSeconds      = 0.1
	assumedBandwidth    = 100e6
	assumedInterference = 0.1
)

const (
	// priorWeight is how many tasks a profile's figure counts for, beside those of this run.
	priorWeight = 3
	// priorSpread is the same for its interference, in squared deviations of the number of other tasks.
	priorSpread = 1
)

// Model gives estimates from a profile and from what is observed since.
type Model struct {
	nodes     map[string]*node
	operators map[string]*mean
	links     map[[2]string]*mean
	// anyTask is over all tasks, and anyLink over all links.
	anyTask, anyLink mean
}

// mean is a ratio of sums.
type mean struct{ sum, weight float64 }

func (m *mean) add(sum, weight float64) { m.sum, m.weight = m.sum+sum, m.weight+weight }

func (m *mean) or(otherwise float64) float64 {
	if m == nil || m.weight <= 0 {
		return otherwise
	}
	return m.sum / m.weight
}

type node struct {
	// operators is in the order that they were first seen, so that sums do not depend on a map's.
	operators           []*onNode
	named               map[string]*onNode
	interference, prior float64
}

// onNode is an operator's tasks on one node: the sums for a line through their seconds, by the number of other tasks there.
type onNode struct {
	name                                  string
	prior                                 mean
	tasks, others, seconds, squares, both float64
}

// NewModel starts from a profile, which may be nil.
func NewModel(p *Profile) *Model {
	m := &Model{nodes: map[string]*node{}, operators: map[string]*mean{}, links: map[[2]string]*mean{}}
	if p == nil {
		return m
	}
	for _, stored := range p.Nodes {
		n := m.node(stored.Name)
		n.interference, n.prior = stored.Interference, stored.Interference
		for _, operator := range slices.Sorted(maps.Keys(stored.Seconds)) {
			n.operator(operator).prior.add(priorWeight*stored.Seconds[operator], priorWeight)
			m.noteTask(operator, stored.Seconds[operator], priorWeight)
		}
	}
	for _, l := range p.Links {
		m.ObserveTransfer(l.From, l.To, l.BytesPerSecond*priorSeconds, priorSeconds)
	}
	return m
}

// priorSeconds is how much transfer a profile's bandwidth counts for.
const priorSeconds = 0.05

func entry[K comparable](all map[K]*mean, key K) *mean {
	if all[key] == nil {
		all[key] = new(mean)
	}
	return all[key]
}

func (m *Model) node(name string) *node {
	if m.nodes[name] == nil {
		m.nodes[name] = &node{named: map[string]*onNode{}, interference: assumedInterference, prior: assumedInterference}
	}
	return m.nodes[name]
}

func (n *node) operator(name string) *onNode {
	if n.named[name] == nil {
		n.named[name] = &onNode{name: name}
		n.operators = append(n.operators, n.named[name])
	}
	return n.named[name]
}

func (m *Model) noteTask(operator string, seconds, weight float64) {
	entry(m.operators, operator).add(weight*seconds, weight)
	m.anyTask.add(weight*seconds, weight)
}

// Observe learns of a task that took so many seconds, with so many others on its node on average.
func (m *Model) Observe(operator, nodeName string, seconds, others float64) {
	n := m.node(nodeName)
	o := n.operator(operator)
	o.tasks, o.others, o.seconds, o.squares, o.both = o.tasks+1, o.others+others, o.seconds+seconds, o.squares+others*others, o.both+others*seconds
	n.fitInterference()
	m.noteTask(operator, seconds/(1+n.interference*others), 1)
}

// fitInterference averages each operator's slope, as a share of its time alone, by how much the number of other tasks has varied.
func (n *node) fitInterference() {
	fit := mean{priorSpread * n.prior, priorSpread}
	for _, o := range n.operators {
		if o.tasks < 2 || o.seconds <= 0 {
			continue
		}
		if spread := o.squares - o.others*o.others/o.tasks; spread > 1e-9 {
			slope := (o.both - o.others*o.seconds/o.tasks) / spread
			alone := max((o.seconds-slope*o.others)/o.tasks, o.seconds/(o.tasks+maxInterference*o.others))
			fit.add(spread*slope/alone, spread)
		}
	}
	n.interference = min(max(0, fit.or(0)), maxInterference)
}

func (n *node) seconds(o *onNode) float64 {
	all := o.prior
	if o.tasks > 0 {
		all.add(o.seconds/(1+n.interference*o.others/o.tasks), o.tasks)
	}
	return all.or(0)
}

// ObserveTransfer learns of bytes that one node has read from another.
func (m *Model) ObserveTransfer(from, to string, bytes, seconds float64) {
	entry(m.links, [2]string{from, to}).add(bytes, seconds)
	m.anyLink.add(bytes, seconds)
}

// Knows reports whether an operator's time is known on any node.
func (m *Model) Knows(operator string) bool { return m.operators[operator] != nil }

// Mean is an operator's seconds on no node in particular.
func (m *Model) Mean(operator string) float64 {
	return m.operators[operator].or(m.anyTask.or(assumedSeconds))
}

// Seconds is what a task takes on a node beside so many others. Where its operator
// has not run, that is its mean, scaled by how the node does with other operators.
func (m *Model) Seconds(operator, nodeName string, others int) float64 {
	n := m.nodes[nodeName]
	if n == nil {
		return m.Mean(operator) * (1 + assumedInterference*float64(others))
	}
	crowding := 1 + n.interference*float64(others)
	if o := n.named[operator]; o != nil {
		return n.seconds(o) * crowding
	}
	var slowness mean
	for _, o := range n.operators {
		slowness.add(n.seconds(o), m.Mean(o.name))
	}
	return m.Mean(operator) * slowness.or(1) * crowding
}

// Transfer is the seconds that so many bytes take, which is none within a node.
func (m *Model) Transfer(from, to string, bytes int64) float64 {
	if from == to {
		return 0
	}
	return float64(bytes) / max(1, cmp.Or(m.links[[2]string{from, to}], m.links[[2]string{to, from}]).or(m.anyLink.or(assumedBandwidth)))
}

// worthKeeping doubts a node's only task among many, if it was slow. That may have been
// its record, and a node that is never tried again would keep the figure for good.
func (m *Model) worthKeeping(n *node, o *onNode) float64 {
	const many = 10
	own := n.seconds(o)
	if o.tasks == 1 && o.prior.weight == 0 && m.operators[o.name].weight >= many {
		return min(own, math.Sqrt(own*m.Mean(o.name)))
	}
	return own
}

// Fill gives a profile's nodes their figures, and adds the links between them.
func (m *Model) Fill(p *Profile) {
	named := map[string]bool{}
	for i := range p.Nodes {
		stored := &p.Nodes[i]
		n := m.node(stored.Name)
		stored.Interference, stored.Seconds, named[stored.Name] = n.interference, map[string]float64{}, true
		for _, o := range n.operators {
			if _, current := p.Operators[o.name]; current {
				stored.Seconds[o.name] = min(m.worthKeeping(n, o), maxSeconds)
			}
		}
	}
	for ends, link := range m.links {
		if named[ends[0]] && named[ends[1]] {
			p.Links = append(p.Links, Link{ends[0], ends[1], max(1, link.or(0))})
		}
	}
	slices.SortFunc(p.Links, func(a, b Link) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
}
