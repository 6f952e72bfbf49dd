package yarnrpc

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// Container is room on a node.
type Container struct {
	ID ContainerID
	// Host and Port are its NodeManager's.
	Host     string
	Port     int
	Resource Resource
	// Request is that of the Ask which it answers, or -1 if the ResourceManager does not say.
	Request int64

	token string // encoded, and a string so that containers can be compared
}

func decodeContainer(m wire.Message) Container {
	node := m.Required(2)
	return Container{
		ID: decodeContainerID(m.Required(1)), Host: node.Text(1), Port: int(node.Int(2)),
		Resource: decodeResource(m.Child(4)), Request: m.IntOr(8, -1), token: m.Text(6),
	}
}

// Ask is a wish for containers. It stands until it is granted, or another with the same Request replaces it.
type Ask struct {
	Request  int64
	Resource Resource
	// Hosts and Racks are preferred. A host counts only if its rack is named too.
	Hosts, Racks []string
	// Strict waits for one of the Hosts or, if there are none, one of the Racks. Without it the
	// capacity scheduler waits in proportion to Count, and for a single container hardly at all.
	Strict bool
	// Count is how many are wanted from now on, so 0 cancels.
	Count int32
}

// Heartbeat is what a master has to say that it has not said before.
type Heartbeat struct {
	Asks    []Ask
	Release []ContainerID
}

func (h Heartbeat) encode(responseID int64) []byte {
	const priority, guaranteed = 1, 1 // the master's own container has priority 0
	var b wire.Builder
	for _, ask := range h.Asks {
		places := slices.Concat(ask.Hosts, ask.Racks, []string{"*"})
		slices.Sort(places)
		required := ask.Hosts
		if len(required) == 0 {
			required = ask.Racks
		}
		for _, place := range slices.Compact(places) {
			allowed := !ask.Strict || len(required) == 0 || slices.Contains(required, place)
			b = b.Bytes(1, wire.Builder{}.Bytes(1, wire.Builder{}.Int(1, priority)).Text(2, place).Bytes(3, ask.Resource.encode()).
				Int(4, int64(ask.Count)).Bool(5, allowed).Bytes(7, wire.Builder{}.Int(1, guaranteed)).Int(8, ask.Request))
		}
	}
	for _, id := range h.Release {
		b = b.Bytes(2, id.encode())
	}
	return b.Int(4, responseID).Float(5, 0) // a session has no progress to show
}

// Completed is a container that has ended.
type Completed struct {
	ID ContainerID
	// Exit is its process's status, or one of the Exit constants.
	Exit        int32
	Diagnostics string
}

// The statuses of a container that YARN has ended.
const (
	ExitAborted         = -100 // it was released, or its node was lost
	ExitDisksFailed     = -101
	ExitPreempted       = -102
	ExitVirtualMemory   = -103
	ExitPhysicalMemory  = -104
	ExitKilledByManager = -106  // the ResourceManager
	ExitUnknown         = -1000 // as when its files could not be fetched
)

// Allocation is what has happened since the last.
type Allocation struct {
	// Inherited are running containers of earlier attempts, which Register did not yet know of.
	Granted, Inherited []Container
	Completed          []Completed
	// Headroom is how much more the application could have now.
	Headroom Resource
}

// add takes in an AllocateResponseProto.
func (a *Allocation) add(reply wire.Message) {
	for m := range reply.Children(3) {
		a.Granted = append(a.Granted, decodeContainer(m))
	}
	for m := range reply.Children(17) {
		a.Inherited = append(a.Inherited, decodeContainer(m))
	}
	for m := range reply.Children(4) {
		a.Completed = append(a.Completed, Completed{decodeContainerID(m.Required(1)), int32(m.IntOr(4, ExitUnknown)), known(m.Text(3))})
	}
	a.Headroom = decodeResource(reply.Child(5))
}
