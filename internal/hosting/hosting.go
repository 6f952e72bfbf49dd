// Package hosting is what a JobManager and a resource manager that provides its
// TaskManagers, such as YARN, know of each other.
package hosting

import (
	"context"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
)

// SlotTimeout is the default --slot-timeout where slots come through a queue.
const SlotTimeout = 5 * time.Minute

// Host provides TaskManagers. Its methods are for any goroutine, and must not wait.
type Host interface {
	// Attach is called once, when the JobManager listens and has its jobs.
	Attach(Cluster)
	Limits() Limits
	// Wants reports whether a TaskManager of that name may join.
	Wants(name string) bool
	// Waiting says why TaskManagers that were asked for have not come, or is "".
	Waiting() string
	// Shutdown ends the cluster for good.
	Shutdown()
}

type hostKey struct{}

// With gives a Host to the JobManager that is run with the context, which keeps it out of the public Config.
func With(ctx context.Context, host Host) context.Context {
	return context.WithValue(ctx, hostKey{}, host)
}

// From returns what With has given, or nil.
func From(ctx context.Context) Host {
	host, _ := ctx.Value(hostKey{}).(Host)
	return host
}

// Limits are how large a hosted cluster can be.
type Limits struct {
	// Slots is those of each TaskManager.
	Slots, TaskManagers int
	// Jobs is the most that can be running or waiting, and Remedy says how to have more.
	Jobs   int
	Remedy string
}

// Cluster is a JobManager as its Host sees it. Its methods are for any goroutine.
type Cluster interface {
	// URL leads to the REST API, and Address is its host and port.
	URL() string
	Address() string
	Demand() Demand
	// Dismiss takes out a TaskManager if it is still idle, and reports whether it has.
	Dismiss(name string) bool
	// Ended says why a TaskManager has ended, or is given up. Jobs that had workers there are told.
	Ended(name, cause string)
	// Warn adds to the log of each job that has not ended.
	Warn(message string)
	// Jobs lists them, oldest first.
	Jobs() []Job
}

// Demand is what the jobs need now.
type Demand struct {
	// Lacking is how many more slots they could use than the TaskManagers that have joined offer.
	Lacking int
	// Unread has, by host, the size of the input that waits to be read there.
	Unread map[string]int64
	// Stranded has the hosts of input that must be read where it is, and has no TaskManager. One of each list is needed.
	Stranded [][]string
	// Joined has each TaskManager by name, with true if it runs no task and holds no result that is needed.
	Joined map[string]bool
}

// Job is how one is doing.
type Job struct {
	api.Summary
	Error   string
	Stopped bool
	// Attached is set if it was submitted by a client that waits for its results. Fetched is when one last read or asked for them.
	Attached bool
	Fetched  time.Time
}
