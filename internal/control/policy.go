package control

import (
	"fmt"
	"slices"
)

// Policy is the order in which a job's ready tasks start.
type Policy string

// The policies.
const (
	// FIFO is the order in which they became ready.
	FIFO Policy = "fifo"
	// LNS is most successors first, and LNSNL most direct successors.
	LNS   Policy = "lns"
	LNSNL Policy = "lnsnl"
	// SPT is the shortest minimum completion time first, and LPT the longest.
	SPT Policy = "spt"
	LPT Policy = "lpt"
	// CriticalPath is the longest chain of tasks to the job's end first.
	CriticalPath Policy = "critical-path"
)

// Policies lists them.
var Policies = []Policy{FIFO, LNS, LNSNL, SPT, LPT, CriticalPath}

// Check says so if there is no such policy.
func (p Policy) Check() error {
	if !slices.Contains(Policies, p) {
		return fmt.Errorf("--scheduler must be fifo, lns, lnsnl, spt, lpt or critical-path, not %q", p)
	}
	return nil
}
