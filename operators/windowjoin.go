package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// WindowJoin joins every record of first with every record of second that has
// its key and is in the same window. A result has the time of the window's last
// millisecond. Late records are dropped as Window drops them; with
// AllowLateness, each one gives all of its window's pairs again.
func WindowJoin[E dataflow.Extent, K, A, B, O any](first Keyed[E, K, A], second Keyed[E, K, B], windows Windows, join func(A, B) O, options ...dataflow.Option) dataflow.Flow[E, O] {
	both, b := tag(first, second)
	both.flow = both.flow.Union(b.flow)
	var targets build.DropTargets
	options = build.Apply(&targets, options)
	late := NewSideOutput[either[A, B]]()
	if targets != nil {
		options = append(options, DroppedTo(late))
	}
	gathered := dataflow.Flow[E, Windowed[K, []either[A, B]]](window(both, "WindowJoin", windows, All[either[A, B]](), options))
	for _, target := range targets {
		forFirst := untag(target, Side(gathered, late), func(e either[A, B]) (A, bool) { return e.First, !e.IsSecond })
		forSecond := untag(target, Side(gathered, late), func(e either[A, B]) (B, bool) { return e.Second, e.IsSecond })
		if !forFirst && !forSecond {
			both.flow.Env().Failf("WindowJoin drops no records of the type that its op.DroppedTo takes")
		}
	}
	return FlatMapWith(gathered, func(*dataflow.Subtask) (func(Windowed[K, []either[A, B]], func(O)) error, error) {
		var seconds []B
		return func(met Windowed[K, []either[A, B]], emit func(O)) error {
			seconds = seconds[:0]
			for _, record := range met.Value {
				if record.IsSecond {
					seconds = append(seconds, record.Second)
				}
			}
			for _, record := range met.Value {
				for i := 0; i < len(seconds) && !record.IsSecond; i++ {
					emit(join(copyOf(first.flow.Codec(), record.First), copyOf(second.flow.Codec(), seconds[i])))
				}
			}
			return nil
		}, nil
	}, dataflow.Name("WindowJoin (pairs)"))
}

// untag gives a side output, if it is for records of type T, those that pick finds.
func untag[E dataflow.Extent, U, T any](target build.DropTarget, tagged dataflow.Flow[E, U], pick func(U) (T, bool)) bool {
	side, fits := target.Side.(*SideOutput[T])
	if fits {
		side.include(build.Flow[T](FlatMap(tagged, func(record U, emit func(T)) {
			if picked, ok := pick(record); ok {
				emit(picked)
			}
		}, dataflow.Name("WindowJoin (late)"))))
	}
	return fits
}
