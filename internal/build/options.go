package build

import "github.com/sluice-engine/sluice/internal/graph"

// Option sets something in a configuration of one type.
type Option struct {
	name  string
	apply func(config any) bool
}

// anyOption is Option or dataflow.Option.
type anyOption interface {
	~struct {
		name  string
		apply func(config any) bool
	}
}

// NewOption returns an option that configurations of type C take.
func NewOption[C any](name string, set func(*C)) Option {
	return Option{name, func(config any) bool {
		typed, fits := config.(*C)
		if fits {
			set(typed)
		}
		return fits
	}}
}

// Apply applies the options that fit a configuration, and returns the others.
func Apply[O anyOption, C any](config *C, options []O) (rest []O) {
	for _, option := range options {
		if apply := Option(option).apply; apply != nil && !apply(config) {
			rest = append(rest, option)
		}
	}
	return rest
}

// Config is what every operator's options can set.
type Config struct {
	Name, ID, Group string
	Parallelism     int
	Labels          []string
	Traits          graph.Traits
	// Invalid is a setting that was out of range.
	Invalid error
}

// SourceConfig is what every source's options can set.
type SourceConfig struct {
	SkipMalformed bool
	MaxRate       float64
}

// Configure returns an operator's Config, and fails the job on an option that
// nothing has taken.
func Configure[O anyOption](env *Env, name string, options []O) Config {
	config := Config{Name: name}
	for _, option := range Apply(&config, options) {
		env.Failf("the option %s does not apply to %s", Option(option).name, name)
	}
	env.Fail(config.Invalid)
	return config
}

// Before is the configuration of the node that does a part of an operator's work before its shuffle.
func (c Config) Before(part string) Config {
	return Config{Name: c.Name + " (" + part + ")", Labels: c.Labels}
}
