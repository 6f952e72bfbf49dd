package settings

import "context"

type overrideKey struct{}

// WithOverride returns a context under which a job's settings are changed after
// they are complete. It is how a test sets what users have no option for.
func WithOverride(ctx context.Context, change func(*Settings)) context.Context {
	return context.WithValue(ctx, overrideKey{}, change)
}

// Override applies the change that a context carries, if any.
func (s *Settings) Override(ctx context.Context) {
	if change, ok := ctx.Value(overrideKey{}).(func(*Settings)); ok {
		change(s)
	}
}
