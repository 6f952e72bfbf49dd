// Package dataflow is where a Sluice job is built and run.
//
// A job is a function that describes a graph: sources make flows, the operators
// of package operators make flows from flows, and sinks take them. Nothing is
// read until the function has returned.
//
//	func main() {
//		input := flag.String("input", "-", "text to read")
//		dataflow.Main(func(env *dataflow.Env) error {
//			words := op.FlatMap(files.Read(env, *input, lines.Text()), text.Words)
//			counts := op.Count(op.KeyBy(words, func(word string) string { return word }))
//			files.Write(counts, "-", csv.Of[op.Pair[string, int64]]())
//			return nil
//		})
//	}
//
// Running in parallel sets a few rules.
//   - The function that builds a job does no I/O and builds the same graph each time.
//   - A function given to an operator is called from many goroutines at once.
//     One made for a Subtask is called from one.
//   - A record belongs to whoever received it, who may keep or change it until
//     passing it on. A slice of records is only lent.
//   - Records, keys and state are plain data. A type with a func, channel or
//     interface in it is refused when the job is built.
package dataflow
