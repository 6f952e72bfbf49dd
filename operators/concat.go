package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// Concat is history and then live data, as one input: the sources of live read
// nothing until those of history have ended. State and event time go on across the
// change. Until then the watermark follows history alone, so a live record is late
// if it is behind the end of history by more than the allowed delay.
//
// Live's sources settle where they start when the job does. Once a checkpoint is
// past the end of history, that input is never looked at again.
func Concat[E dataflow.Extent, T any](history dataflow.DataSet[T], live dataflow.Flow[E, T]) dataflow.Flow[E, T] {
	return dataflow.Flow[E, T](build.Then(build.Flow[T](history), build.Flow[T](live)))
}
