package control

import "time"

// Level is how near a task runs to its data. Lower is nearer.
type Level uint8

// The levels, with Spark's meanings.
const (
	ProcessLocal Level = iota
	NodeLocal
	// NoPreference is that of a task whose data is equally near everywhere.
	NoPreference
	RackLocal
	Anywhere
	// Levels is their number.
	Levels
)

func (l Level) String() string {
	return [Levels]string{"PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"}[l]
}

// Waits is how long a task waits for a slot at each level before it takes the next too.
type Waits [Levels]time.Duration
