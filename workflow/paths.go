package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

type listing struct {
	keep  func(string, fs.FileInfo) bool
	local bool
}

// Where has [Paths] give only those that pass a test. For a link, info describes what it leads to, if anything.
func Where(keep func(path string, info fs.FileInfo) bool) dataflow.Option {
	return dataflow.NewOption("workflow.Where", func(l *listing) { l.keep = keep })
}

// Local has [Paths] list its folder on every host, for data that is on the hosts' own
// disks. A host need not have the folder. A record's steps then run on the host where it
// was found, but for those with a [Pin], or with a [dataflow.On] that asks for more than that of Paths.
func Local() dataflow.Option {
	return dataflow.NewOption("workflow.Local", func(l *listing) { l.local = true })
}

// Paths begins a workflow with the absolute paths of the files and folders in a folder,
// by name, but for those whose names start with a dot. The folder must be on a file system
// that the nodes share, unless it is [Local].
func Paths(env *dataflow.Env, folder string, options ...dataflow.Option) Step[string] {
	var l listing
	node := newNode((*build.Env)(env), "Paths", dataflow.ApplyOptions(&l, options), graph.Intake)
	if node.Parallelism = 1; l.local {
		node.Traits |= graph.OnEachHost
	}
	if folder == "" || strings.Contains(folder, "://") {
		node.Env.Fail(dataflow.Usagef("%s needs a folder of the nodes' file system, which commands can open, not %q", node.Name, folder))
	}
	return begin(node, func(c *task.Context, take func(string) error) task.Instance {
		return task.Instance{Head: once(func() error {
			err := l.list(folder, take)
			if l.local && errors.Is(err, errNoFolder) {
				c.Logger().Warn("this host has no such folder", "folder", folder)
				return nil
			}
			return err
		})}
	})
}

var errNoFolder = errors.New("there is no folder")

func (l *listing) list(folder string, take func(string) error) error {
	whole, err := filepath.Abs(folder)
	entries, other := os.ReadDir(whole)
	if errors.Is(other, fs.ErrNotExist) {
		return dataflow.Permanent(fmt.Errorf("%w %s", errNoFolder, folder))
	} else if err := cmp.Or(err, other); err != nil {
		return dataflow.Permanent(err)
	}
	for _, entry := range entries {
		path := filepath.Join(whole, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if l.keep != nil {
			info, err := os.Stat(path)
			if errors.Is(err, fs.ErrNotExist) {
				info, err = entry.Info()
			}
			if err != nil {
				return dataflow.Permanent(err)
			} else if !l.keep(path, info) {
				continue
			}
		}
		if err := take(path); err != nil {
			return err
		}
	}
	return nil
}
