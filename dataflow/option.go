package dataflow

import (
	"cmp"
	"errors"
	"strings"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/settings"
)

// Option is a trailing argument of an operator, source or sink. A later one
// overrides an earlier one, and one that does not apply fails the build.
type Option build.Option

// Name names an operator in plans, counters and errors.
func Name(name string) Option {
	return NewOption("Name", func(c *build.Config) { c.Name = name })
}

// ID names an operator's state in checkpoints, so that it is found again
// however the job changes round it. The default survives adding and removing
// steps that have no state.
func ID(id string) Option {
	return NewOption("ID", func(c *build.Config) {
		if c.ID = id; id == "" || strings.ContainsAny(id, "/,") {
			c.Invalid = errors.New("an operator's id must not be empty or hold a slash or a comma")
		}
	})
}

// Parallelism sets how many subtasks an operator has. Sources, keyed operators
// and those after a Rebalance or Broadcast default to the job's parallelism, and
// the others to their input's.
func Parallelism(subtasks int) Option {
	return NewOption("Parallelism", func(c *build.Config) {
		if c.Parallelism = subtasks; c.Invalid == nil {
			c.Invalid = settings.CheckParallelism(subtasks)
		}
	})
}

// NewChain runs an operator on another goroutine than its input.
func NewChain() Option {
	return NewOption("NewChain", func(c *build.Config) { c.Traits |= graph.StartsChain })
}

// SlotGroup puts an operator, and those after it, in a slot-sharing group. Only
// operators of one group share a chain or a slot. The first group is "default".
func SlotGroup(name string) Option {
	return NewOption("SlotGroup", func(c *build.Config) {
		if c.Group = name; name == "" {
			c.Invalid = errors.New("a slot-sharing group's name must not be empty")
		}
	})
}

// On keeps an operator to the TaskManagers that have all of some labels. Each is
// KEY=VALUE, or KEY for any value. A job is refused if no TaskManager has them.
func On(wanted ...string) Option {
	return NewOption("On", func(c *build.Config) {
		c.Labels = labels.Join(wanted)
		for _, label := range wanted {
			c.Invalid = cmp.Or(c.Invalid, labels.Check(label))
		}
	})
}

// HardPlacement has a source on a cluster read each split only on one of the
// split's Hosts. The job fails if none of those has a TaskManager.
func HardPlacement() Option {
	return NewOption("HardPlacement", func(c *build.Config) { c.Traits |= graph.StaysLocal })
}

// ReadOnly promises that an operator neither changes what its input records
// point to nor passes any of it on. They are then not copied for it where a flow
// branches or an iteration reads them again.
func ReadOnly() Option {
	return NewOption("ReadOnly", func(c *build.Config) { c.Traits |= graph.ReadOnly })
}

// NewOption makes an option for a connector whose settings are a C.
func NewOption[C any](name string, set func(*C)) Option { return Option(build.NewOption(name, set)) }

// ApplyOptions applies the options made for a C, and returns the rest, which
// the connector passes on to Read or Write.
func ApplyOptions[C any](config *C, options []Option) (rest []Option) {
	return build.Apply(config, options)
}

// MaxRate limits a source to so many records a second, over all its subtasks. With 0 it has
// no limit of its own. The job's, from WithMaxRate or --max-rate, holds if it is lower.
func MaxRate(recordsPerSecond float64) Option {
	return NewOption("MaxRate", func(c *build.SourceConfig) { c.MaxRate = recordsPerSecond })
}
