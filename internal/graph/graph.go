// Package graph is a job's shape as plain data, with no record types and no
// code, and the planner that turns it into chains and stages.
//
// Operators are nodes. A chain is nodes that one goroutine runs by direct
// calls, and a task is one parallel instance of a chain. A stage is chains
// joined by pipelined edges, which therefore run at the same time. Blocking
// edges order the stages.
package graph

import (
	"fmt"
	"slices"
	"time"
)

// None stands for no node, edge or loop.
const None = -1

// Graph is what a job's build function made. Nodes are in an order in which
// every edge but a loop's feedback points forward.
type Graph struct {
	Nodes []Node `json:"operators"`
	Edges []Edge `json:"edges"`
	Loops []Loop `json:"loops,omitempty"`
}

// Node is one operator.
type Node struct {
	Name string `json:"name"`
	// Site is the user's file and line that added the operator.
	Site        string `json:"site"`
	Parallelism int    `json:"parallelism"`
	Traits      Traits `json:"-"`
	// Kind is set for an operator that has state: a source, a committing sink, a
	// window and so on.
	Kind string `json:"-"`
	// ID names its state in checkpoints. The planner makes one if the user gave none.
	ID string `json:"id,omitempty"`
	// ListEvery is set for a source that gains splits while it runs.
	ListEvery time.Duration `json:"-"`
	// After is the sources that must end before this streaming one reads.
	After []int `json:"after,omitempty"`

	// Group is its slot-sharing group. The planner gives one that has none that of its inputs.
	Group string `json:"slot_group,omitempty"`

	// Labels are those that its TaskManagers must have, sorted.
	Labels []string `json:"labels,omitempty"`
	// Step is set for a workflow's, and Records for an intake whose number of records is known when the job is built.
	Step    *Step    `json:"step,omitempty"`
	Records *Records `json:"-"`

	// KeyedBy is set for an operator whose results stay with the owners of that key.
	KeyedBy Key `json:"-"`

	// The planner sets the rest.

	Chain int `json:"chain"`
	Loop  int `json:"loop"`
	// Streaming is false for an operator that runs to its end before its
	// consumers start, and sees no watermarks or barriers.
	Streaming bool `json:"streaming"`
	// SeesSplits is set on the way from a chain's head to an event-time operator.
	SeesSplits bool `json:"-"`
	// Lineage is ID or, for an operator with no state, stands for the nearest
	// ones before it that have.
	Lineage string `json:"-"`
}

func (n *Node) String() string { return fmt.Sprintf("%s (%s)", n.Name, n.Site) }

// Is reports whether the node has any of the traits.
func (n *Node) Is(traits Traits) bool { return n.Traits&traits != 0 }

// Traits are what the planner needs to know of an operator.
type Traits uint32

// The traits of a node.
const (
	Source Traits = 1 << iota
	Sink
	// Unbounded marks a source that never ends.
	Unbounded
	// NeedsEnd marks an operator that has no result until its input ends.
	NeedsEnd
	// PerRecord marks an operator that holds nothing back between batches.
	PerRecord
	// AssignsTime marks an operator that makes watermarks.
	AssignsTime
	// StartsChain keeps an operator out of its input's chain.
	StartsChain
	// ReadOnly marks an operator that can share its input records with others.
	ReadOnly
	// Commits marks a sink whose output is invisible until it is committed.
	Commits
	// PacesSplits marks an event-time operator that aligns splits or lets them idle.
	PacesSplits
	// ClosesEarly marks an operator that is given watermarks in batch mode too.
	// They are exact there, and only keep its state small.
	ClosesEarly
	// Spills marks an operator that holds as much as it is allowed, and the rest on disk.
	Spills
	// KeepsKeys marks an operator whose results have the keys of their input records.
	KeepsKeys
	// Resident marks an operator whose subtask uses a table that only one worker has.
	Resident
	// StaysLocal marks a source whose splits are read only on their hosts.
	StaysLocal
	// Collects marks a sink whose commits are made in the client.
	Collects
	// Intake marks the start of a workflow, and OnEachHost one that has a subtask on every host.
	Intake
	OnEachHost
)

// Key tells the keys that records are partitioned by apart. Two Keys that differ
// may yet be the same function.
type Key int

// NoKey is none, and PairKey the key of an operators.Pair. Each KeyBy has one above them.
const (
	NoKey Key = iota
	PairKey
)

// Partitioning says which consumer subtasks a producer's record goes to.
type Partitioning string

// The partitionings.
const (
	Forward   Partitioning = "forward"
	Hash      Partitioning = "hash"
	Rebalance Partitioning = "rebalance"
	Broadcast Partitioning = "broadcast"
	// Custom goes by a function of the user's.
	Custom Partitioning = "custom"
	// Range stores sorted runs, of which each consumer reads one range of keys.
	Range Partitioning = "range"
)

// Role is what an edge is to its consumer.
type Role string

// The roles of an edge.
const (
	// Main input is pushed to the operator.
	Main Role = "main"
	// Side input is complete before the operator starts, and read at its wish.
	Side Role = "side"
	// Stored input is read as Side input is, and is what the operator's results are made of.
	Stored Role = "stored"
	// Initial feeds a loop's head in the first round, and Feedback in the others.
	Initial  Role = "initial"
	Feedback Role = "feedback"
	// Exit reads what the last round of a loop wrote to its Feedback edge.
	Exit Role = "exit"
)

// Transport is how an edge's records move.
type Transport string

// The transports.
const (
	Chained   Transport = "chained"
	Pipelined Transport = "pipelined"
	Blocking  Transport = "blocking"
)

// Edge carries one output of a node to one input of another. An input with
// several edges is a union.
type Edge struct {
	From         int          `json:"from"`
	Output       int          `json:"output"`
	To           int          `json:"to"`
	Input        int          `json:"input"`
	Role         Role         `json:"role"`
	Partitioning Partitioning `json:"partitioning"`
	// Timed is set if the records have event time and the consumer needs it.
	Timed bool `json:"-"`
	// Key is what a Hash edge partitions by.
	Key Key `json:"-"`

	// The planner sets the rest.
	Transport Transport `json:"transport"`
	// ShuffleDropped is set on a Forward edge whose records are partitioned by Key already.
	ShuffleDropped bool `json:"shuffle_dropped,omitempty"`
	// Result is the edge whose records it carries: itself, or an earlier one that makes the same shuffle.
	Result int `json:"result"`
}

// Pulled reports whether the consumer reads the edge when it wishes.
func (e *Edge) Pulled() bool { return e.Role == Side || e.Role == Stored }

// ChannelOf is the channel of each producer that a consumer of a blocking edge reads.
func (e *Edge) ChannelOf(consumer int) int {
	if e.Partitioning == Forward || e.OneChannel() {
		return 0
	}
	return consumer
}

// OneChannel reports whether all consumers of a blocking edge read the same records.
func (e *Edge) OneChannel() bool {
	return e.Partitioning == Broadcast || e.Partitioning == Range || e.FromStep()
}

// Loop is a bulk iteration. Its body is Head and every node that depends on it
// other than through the exit. What the body reads from outside is computed
// once and kept.
type Loop struct {
	Head     int `json:"head"`
	Feedback int `json:"feedback_edge"`
	// While is a node of the body, or None. A round in which it receives no
	// record is the last.
	While  int `json:"while"`
	Rounds int `json:"rounds"`
}

// Plan is a Graph cut into chains and stages.
type Plan struct {
	Job       string `json:"job"`
	Streaming bool   `json:"streaming"`
	// Slots is the fewest slots that can run the job.
	Slots int `json:"slots"`
	Graph
	Chains      []Chain      `json:"chains"`
	Stages      []Stage      `json:"stages"`
	Constraints []Constraint `json:"-"`
}

// Chain is a tree of nodes, head first and each after its input.
type Chain struct {
	Nodes       []int `json:"operators"`
	Parallelism int   `json:"parallelism"`
	Stage       int   `json:"stage"`
	// FirstSlot is where among its region's slots subtask 0 of a streaming chain runs.
	FirstSlot int `json:"first_slot,omitempty"`
	// Peeks is set if the head's only consumer is an event-time operator, with
	// nothing but PerRecord operators in between.
	Peeks bool `json:"-"`
	// TimeGroup is the same for streaming chains that are connected.
	TimeGroup int `json:"-"`
	// SharesTime is set if the group's sources need to know each other's time.
	SharesTime bool `json:"-"`
}

// Stage is chains that run at the same time.
type Stage struct {
	Chains []int `json:"chains"`
	Loop   int   `json:"loop"`
	// Parallelism is that of the widest chain.
	Parallelism int `json:"parallelism"`
	// Slots is how many a region takes.
	Slots int `json:"slots"`
	// Streaming marks the one stage whose tasks all run at once, as one region.
	// Any other stage has a region for each parallel slice.
	Streaming bool `json:"streaming"`
}

// Unbounded reports whether any source never ends.
func (g *Graph) Unbounded() bool {
	return slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.Is(Unbounded) })
}

// Channels counts the pairs of subtasks that the edges join.
func (g *Graph) Channels() (channels int64) {
	for _, edge := range g.Edges {
		if first, end := edge.Peers(0, g.Nodes[edge.To].Parallelism); g.Nodes[edge.To].Step == nil {
			channels += int64(g.Nodes[edge.From].Parallelism) * int64(end-first)
		}
	}
	return channels
}

// ReadOnly reports whether an edge's consumer leaves its records as they are.
func (g *Graph) ReadOnly(edge int) bool {
	e := &g.Edges[edge]
	return (e.Role == Main || e.Role == Stored) && g.Nodes[e.To].Is(ReadOnly) || e.Partitioning == Range
}

// Inputs lists the edges that end at a node.
func (g *Graph) Inputs(node int) []int {
	return g.edgesWhere(func(e *Edge) bool { return e.To == node })
}

// Outputs lists the edges that a node writes to.
func (g *Graph) Outputs(node int) []int {
	return g.edgesWhere(func(e *Edge) bool { return e.From == node && e.Role != Exit && e.Partitioning != Dealt })
}

func (g *Graph) edgesWhere(match func(*Edge) bool) []int {
	var edges []int
	for i := range g.Edges {
		if match(&g.Edges[i]) {
			edges = append(edges, i)
		}
	}
	return edges
}

// Peers is the range of subtasks at an edge's other end that a subtask is
// joined to, where that end has the given parallelism.
func (e *Edge) Peers(subtask, parallelism int) (first, end int) {
	if e.Partitioning == Forward {
		return subtask, subtask + 1
	}
	return 0, parallelism
}
