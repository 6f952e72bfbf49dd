package systems

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
)

// NewPlace returns the address of a path in HDFS that does not exist, or of a new and empty topic.
func (r *Running) NewPlace(ctx context.Context, purpose string) (string, error) {
	name := "peel-" + purpose + "-" + strings.ToLower(rand.Text()[:10])
	if r.Kind == bundle.Kafka {
		ctx, cancel := context.WithTimeout(ctx, r.Timeout)
		defer cancel()
		if err := r.createTopic(ctx, name); err != nil {
			return "", fmt.Errorf("making a topic on %s: %w", r.Name, err)
		}
	}
	return strings.TrimSuffix(r.Address, "/") + "/" + name, nil
}

// Remove removes a place with all that it holds. It cannot be cancelled.
func (r *Running) Remove(place string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if r.Kind == bundle.Kafka {
		return r.deleteTopic(ctx, path.Base(place))
	}
	store, folder, err := storage.For(ctx, place)
	if err != nil {
		return err
	}
	return store.RemoveAll(ctx, folder)
}

// loadData gives a system those of some data sets that belong on it and that it lacks, and puts their addresses in place of their paths.
func (s *Stage) loadData(ctx context.Context, r *Running, sets map[string]bundle.Data, values map[string]string) error {
	for name, d := range sets {
		if d.On != r.Name {
			continue
		}
		from := values["data."+name]
		if r.loaded[from] == "" {
			s.Say("loading the data set %s into %s", name, r.Name)
			address, err := r.load(ctx, from)
			if err != nil {
				return fmt.Errorf("loading the data set %s into %s: %w", name, r.Name, err)
			}
			r.loaded[from] = address
		}
		values["data."+name] = r.loaded[from]
	}
	return nil
}

func (r *Running) load(ctx context.Context, from string) (address string, err error) {
	place, err := r.NewPlace(ctx, "data")
	if err != nil {
		return "", err
	} else if r.Lifespan == bundle.Provided {
		r.cleanUp = append(r.cleanUp, func(context.Context) error { return r.Remove(place) })
	}
	if r.Kind == bundle.Kafka {
		return place, produce(ctx, from, place)
	}
	address = place + "/" + path.Base(from)
	return address, upload(ctx, from, address)
}
