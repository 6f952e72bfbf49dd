package build

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"sync"
	"unsafe"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/site"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// Node is an operator and its code.
type Node struct {
	graph.Node
	Env    *Env
	Number int
	// Open makes one subtask.
	Open func(*task.Context) (task.Instance, error)
	// Tables and Parameters are stored with the operator's state, and must fit on restore.
	Tables     []state.Declaration
	Parameters string

	// List is set for a source, and Committer for a committing sink.
	List      func(*Call) ([]Listed, error)
	Committer Committer
	// MaxRate is a source's own limit on records a second, or 0.
	MaxRate float64
	// Checkpointed, if set, is told a source's positions in each checkpoint that completes.
	Checkpointed func(call *Call, positions [][]byte) error
	// Migrate rewrites a stored position or prepared piece for today's type.
	Migrate func(stored control.Table, data []byte) ([]byte, error)

	// Sorted is set if the records of its first output are in order across its subtasks.
	Sorted bool

	fixedParallelism       bool
	sides, inputs, outputs int
}

// NewNode adds an operator.
func NewNode(env *Env, config Config, traits graph.Traits) *Node {
	n := &Node{
		Node: graph.Node{Name: config.Name, ID: config.ID, Group: config.Group, Labels: config.Labels, Site: site.OfUser(), Parallelism: config.Parallelism, Traits: traits | config.Traits},
		Env:  env, Number: len(env.nodes), fixedParallelism: config.Parallelism > 0,
	}
	if !n.fixedParallelism {
		n.Parallelism = env.defaults.Parallelism
	}
	env.nodes = append(env.nodes, n)
	return n
}

// NextInput numbers a further input of the node.
func (n *Node) NextInput() int {
	n.inputs++
	return n.inputs
}

func (n *Node) nextSide() int {
	n.sides++
	return -n.sides
}

// NextOutput numbers a further output of the node.
func (n *Node) NextOutput() int {
	n.outputs++
	return n.outputs
}

// Declare adds a table to the node's state.
func Declare[V any](n *Node, spec state.Spec[V]) state.Spec[V] {
	spec.Values = CodecOf[V](n.Env, "state "+spec.Name+" of type")
	n.declare(spec.Declaration())
	return spec
}

func (n *Node) declare(table state.Declaration) {
	if slices.ContainsFunc(n.Tables, func(d state.Declaration) bool { return d.Name == table.Name }) {
		n.Env.Failf("%s has two states named %q", n.Name, table.Name)
	}
	n.Tables = append(n.Tables, table)
}

// DeclareOpaque declares the type of a source's positions or a sink's pieces,
// which the JobManager keeps as bytes.
func DeclareOpaque[V any](n *Node, name string) *codec.Codec[V] {
	spec := Declare(n, state.Spec[V]{Name: name})
	current := sync.OnceValue(spec.Declaration().Describe)
	n.Migrate = func(stored control.Table, data []byte) ([]byte, error) {
		if bytes.Equal(stored.Value, current().Value) {
			return data, nil
		}
		decoder, err := spec.Declaration().Decoder(stored)
		if err != nil {
			return nil, err
		}
		value := new(V)
		if _, err := decoder.Decode(data, unsafe.Pointer(value)); err != nil {
			return nil, err
		}
		return spec.Values.Append(nil, value)
	}
	return spec.Values
}

// Listed is a split as its source listed it.
type Listed struct {
	control.Split
	Input, Version string
}

// Committer is the coordinator's side of a committing sink.
type Committer interface {
	Begin(*Call) error
	Commit(call *Call, commit Commit) error
	Abort(*Call) error
}

// Commit is dataflow.Commit with its pieces encoded.
type Commit struct {
	Prepared            [][]byte
	Checkpoint          control.CheckpointID
	First, Closed, Last bool
}

// Call hides a CallInfo from user code: dataflow.Coordinator is the same type.
type Call struct{ info CallInfo }

// CallInfo is what a source or sink may ask about a call from the coordinator.
type CallInfo struct {
	Context context.Context
	Node    *graph.Node
	Run     control.Run
	Lineage []control.CheckpointID
	// Taken is the version of each input that the source's splits have come from.
	Taken map[string]string
	// Listed is set if the source has been listed before, in this run or one that it goes on from.
	Listed bool
	Logger *slog.Logger
}

// NewCall wraps a CallInfo.
func NewCall(info CallInfo) *Call { return &Call{info} }

// Info unwraps it.
func (c *Call) Info() CallInfo { return c.info }
