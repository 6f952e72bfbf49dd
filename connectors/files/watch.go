package files

import (
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
)

// Watch returns the records of the files that are in a folder or appear there,
// without end. Each path is read exactly once, across restarts too, as soon as
// two listings in a row show it with the same size and time. A file that changes
// after that fails the job.
//
// Watch takes [PollEvery] and all the options of [Read].
func Watch[T any](env *dataflow.Env, folder string, f format.Input[T], options ...dataflow.Option) dataflow.DataStream[T] {
	w := &watcher[T]{watchConfig: watchConfig{pollEvery: time.Second}}
	w.source, options = newSource(env, folder, f, dataflow.ApplyOptions(&w.watchConfig, options))
	if w.pollEvery <= 0 {
		env.Fail(fmt.Errorf("files.PollEvery(%v): the pause must be above zero", w.pollEvery))
	}
	w.job.watched = append(w.job.watched, folder)
	return dataflow.ReadStream[T, position](env, w, withName("Watch files", options)...)
}

type watcher[T any] struct {
	*source[T]
	watchConfig
	versions map[string]string // by path, in the last listing
	listedAt time.Time
}

func (w *watcher[T]) ListEvery() time.Duration { return w.pollEvery }

func (w *watcher[T]) Splits(c *dataflow.Coordinator) ([]dataflow.Split[position], error) {
	// A restart lists at once, too soon for a file that looks the same to be settled.
	if time.Since(w.listedAt) < w.pollEvery/2 {
		return nil, nil
	}
	root, err := locate(c.Context(), w.path)
	if err != nil {
		return nil, err
	}
	if !root.Dir {
		return nil, fmt.Errorf("%s is not a folder, so it cannot be watched", w.path)
	}
	found := lister{ctx: c.Context(), changing: true}
	if err := found.walk(root); err != nil {
		return nil, err
	}
	var settled []input
	versions := make(map[string]string, len(found.files))
	for _, in := range found.files {
		version := versionOf(in.Info)
		if versions[in.path] = version; w.versions[in.path] == version {
			settled = append(settled, in)
		}
	}
	w.versions, w.listedAt = versions, time.Now()
	return w.cutAll(c, settled)
}
