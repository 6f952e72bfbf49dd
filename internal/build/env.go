// Package build is a job's graph while it is being made: the shape that the
// planner sees, and beside it the typed code of each node and edge.
package build

import (
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/sluice-engine/sluice/internal/exchange"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/secrets"
	"github.com/sluice-engine/sluice/internal/site"
)

// Defaults are what a job's settings say about building it.
type Defaults struct {
	Parallelism   int
	Mode          graph.Mode
	CheckpointDir string
	// CheckpointInterval is 0 without a CheckpointDir.
	CheckpointInterval time.Duration
	Stdin              io.Reader
	Stdout             io.Writer
	// Shipped has the path of each shipped file, by name.
	Shipped map[string]string
	Secrets *secrets.Set
	// Relay is nil unless the job runs on a cluster.
	Relay SharedStdout
	// Detached is set if reading Stdin would fail, for want of a client.
	Detached bool
}

// SharedStdout is what it takes for several processes to share one standard output.
type SharedStdout interface {
	// Header is Stdout for what only the first to write under that name gets printed.
	Header(name string) io.Writer
	// Hold keeps what a subtask writes under a name, and Held gives it to the coordinator.
	Hold(name string) io.Writer
	Held(name string) (io.ReadCloser, error)
}

// Env collects a job. Its fields are hidden because dataflow.Env is the same type.
type Env struct {
	defaults Defaults
	nodes    []*Node
	edges    []graph.Edge
	code     []exchange.Edge
	loops    []graph.Loop
	shared   map[reflect.Type]any
	keys     graph.Key
	err      error
}

// NewEnv returns an empty Env.
func NewEnv(defaults Defaults) *Env { return &Env{defaults: defaults, shared: map[reflect.Type]any{}} }

// Defaults returns the job's defaults.
func (e *Env) Defaults() Defaults { return e.defaults }

// NewKey returns a Key that the job has not had.
func (e *Env) NewKey() graph.Key {
	e.keys++
	return graph.PairKey + e.keys
}

// Fail records why the job cannot be built, with the user's line. The first reason stands.
func (e *Env) Fail(err error) {
	if e.err == nil && err != nil {
		e.err = fmt.Errorf("%w\n  at %s", err, site.OfUser())
	}
}

// Failf is Fail with a format.
func (e *Env) Failf(format string, args ...any) { e.Fail(fmt.Errorf(format, args...)) }

func (e *Env) refuse(what string, kind reflect.Type, cause error) {
	e.Failf("%s %v cannot be sent between processes or stored: %w", what, kind, cause)
}

// Shared returns the job's one value of a type, by which connectors find each other.
func Shared[T any](e *Env) *T {
	kind := reflect.TypeFor[T]()
	if e.shared[kind] == nil {
		e.shared[kind] = new(T)
	}
	return e.shared[kind].(*T)
}

// Program is a planned job with its code.
type Program struct {
	Plan  *graph.Plan
	Nodes []*Node
	Edges []exchange.Edge
}

// Finish plans what has been built.
func (e *Env) Finish(settings graph.Settings) (*Program, error) {
	if e.err != nil {
		return nil, e.err
	}
	g := graph.Graph{Edges: e.edges, Loops: e.loops}
	for _, node := range e.nodes {
		g.Nodes = append(g.Nodes, node.Node)
	}
	plan, err := graph.NewPlan(g, settings)
	if err != nil {
		return nil, err
	}
	return &Program{Plan: plan, Nodes: e.nodes, Edges: e.code}, nil
}
