// Package operators makes flows from flows. Import it as op.
//
// An operator that takes a dataflow.Flow works on a DataSet and on a
// DataStream, with the same meaning. One that needs its input to end takes a
// DataSet, so using it on a stream does not compile.
//
// An operator whose name ends in With is given, in place of its function, one
// that makes it for each subtask. That is the place to open a client, get a
// counter, or read a BroadcastSet.
package operators
