package dataflow

import (
	"io"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
)

// Env is the job being built.
type Env build.Env

// Fail makes the job fail to build, for that reason and with the user's line.
// A connector calls it where it has no error to return. Fail(nil) does nothing.
func (e *Env) Fail(err error) { (*build.Env)(e).Fail(err) }

// Stdin is the job's standard input.
func (e *Env) Stdin() io.Reader { return (*build.Env)(e).Defaults().Stdin }

// Stdout is the job's standard output.
func (e *Env) Stdout() io.Writer { return (*build.Env)(e).Defaults().Stdout }

// Shipped is where this process finds a file that was given to --ship. The path
// differs between processes, so open it in a subtask rather than give it to a source.
func (e *Env) Shipped(name string) string {
	path, shipped := (*build.Env)(e).Defaults().Shipped[name]
	if !shipped {
		(*build.Env)(e).Fail(Usagef("the job needs the file %s: give it with --ship", name))
	}
	return path
}

// Extent says whether a flow ends.
type Extent interface{ Bounded | Unbounded }

// Bounded is the Extent of a flow that ends.
type Bounded struct{}

// Unbounded is the Extent of a flow that may go on for ever.
type Unbounded struct{}

// Flow is a parallel sequence of records. It can be used any number of times.
type Flow[E Extent, T any] build.Flow[T]

// DataSet is a flow that ends, and so can be counted, reduced or iterated over.
type DataSet[T any] = Flow[Bounded, T]

// DataStream is a flow that may go on for ever.
type DataStream[T any] = Flow[Unbounded, T]

// Methods must spell these aliases out: the Go 1.26 compiler deadlocks in
// importing packages otherwise.

// Stream is the same records as a DataStream.
func (f Flow[E, T]) Stream() Flow[Unbounded, T] {
	return Flow[Unbounded, T](build.Flow[T](f).Unordered())
}

// Env is the job that the flow belongs to.
func (f Flow[E, T]) Env() *Env { return (*Env)(build.Flow[T](f).Env()) }

// Streaming reports whether the flow is a DataStream or the job's mode is Streaming.
func (f Flow[E, T]) Streaming() bool {
	_, unbounded := any(E{}).(Unbounded)
	return unbounded || build.Flow[T](f).Env().Defaults().Mode == graph.Streaming
}
