package storage

import (
	"context"
	"time"
)

// Seize is Lock for a caller that knows the holder, if there is one, to be fenced off. It
// does not wait, and holds the folder from whenever the other lets go or is taken for dead.
func Seize(ctx context.Context, store Store, dir string) (release func()) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	released := make(chan struct{})
	go func() {
		defer close(released)
		for ctx.Err() == nil {
			if unlock, err := store.Lock(ctx, dir); err == nil {
				<-ctx.Done()
				unlock()
			}
			select {
			case <-ctx.Done():
			case <-time.After(leaseBeat):
			}
		}
	}()
	return func() {
		stop()
		<-released
	}
}
