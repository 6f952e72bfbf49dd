package build

import "slices"

// DropTargets are the side outputs that an operator was given for what it drops.
type DropTargets []DropTarget

// DropTarget is a side output of some record type T.
type DropTarget struct {
	// Side is the side output as its user has it, and AddTo a func(*Node) Flow[T] that makes it an output of a node.
	Side, AddTo any
}

// Drops reports whether a target is for records of type T.
func Drops[T any](target DropTarget) bool {
	_, fits := target.AddTo.(func(*Node) Flow[T])
	return fits
}

// DropsOf gives a node the side output for its dropped records of type T, if there is one among targets.
func DropsOf[T any](node *Node, targets DropTargets) (side *Flow[T]) {
	for _, target := range targets {
		if addTo, fits := target.AddTo.(func(*Node) Flow[T]); fits {
			side = new(addTo(node))
		}
	}
	return side
}

// Check fails the job if a target is for none of some types, each given as its Drops.
func (targets DropTargets) Check(node *Node, accepted ...func(DropTarget) bool) {
	for _, target := range targets {
		if !slices.ContainsFunc(accepted, func(fits func(DropTarget) bool) bool { return fits(target) }) {
			node.Env.Failf("%s drops no records of the type that its op.DroppedTo takes", node.Name)
		}
	}
}
