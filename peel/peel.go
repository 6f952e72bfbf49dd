// Package peel runs the experiments of a bundle: a folder with one YAML file that
// has systems, data sets, experiments and suites. The manual is docs/peel.md.
package peel

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-engine/sluice/internal/console"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/dataset"
	"github.com/sluice-engine/sluice/peel/internal/machine"
	"github.com/sluice-engine/sluice/peel/internal/results"
	"github.com/sluice-engine/sluice/peel/internal/systems"
)

// The folders that Peel makes in a bundle's.
const (
	dataFolder     = "data"
	resultsFolder  = "results"
	outdatedFolder = "outdated"
	reportsFolder  = "reports"
	workFolder     = ".peel"
	// builtFolder is for what a bundle's own commands make, which puts no run out of date.
	builtFolder = ".build"
)

// Config names a suite of a bundle. All but Host must be set.
type Config struct {
	// Folder is the bundle's.
	Folder, Suite string
	// Host chooses the bundle's overrides. The default is this machine's name.
	Host string
	// Sluice is the path of the sluice command, and Generators what its gen can make.
	Sluice     string
	Generators []string
	// Progress gets a line for each run, and the warnings.
	Progress *os.File
}

// lab is a suite that is open.
type lab struct {
	bundle *bundle.Bundle
	suite  *bundle.Suite
	out    *console.Console
	files  *dataset.Store
	// folder has the suite's results.
	folder string

	// These are set by occupy.
	fleet   *machine.Fleet
	stage   *systems.Stage
	version string
	// idle has each meter's recording of some nodes at rest.
	idle map[string][]results.Watts
}

func open(c Config) (_ *lab, err error) {
	hostName, _ := os.Hostname() // or no override applies
	l := &lab{out: console.New(c.Progress), idle: map[string][]results.Watts{}}
	if l.bundle, err = bundle.Load(c.Folder, cmp.Or(c.Host, hostName), c.Generators); err != nil {
		return nil, err
	} else if c.Host != "" && !l.bundle.HasOverrides(c.Host) {
		return nil, control.Misusef("the bundle has no overrides for %q", c.Host)
	} else if l.suite, err = l.bundle.Suite(c.Suite); err != nil {
		return nil, err
	}
	l.folder, l.files = filepath.Join(l.bundle.Folder, resultsFolder, c.Suite), &dataset.Store{Bundle: l.bundle.Folder, Sluice: c.Sluice, Say: l.out.Print}
	return l, nil
}

// occupy makes the lab ready to run things. Leave stops all that has been started since.
func (l *lab) occupy(ctx context.Context) (leave func(), err error) {
	if err := l.bundle.CheckMeters(l.suite); err != nil {
		return nil, err
	}
	work := filepath.Join(l.bundle.Folder, workFolder)
	if holder, _ := daemondir.Holder(work); holder != 0 {
		return nil, fmt.Errorf("process %d is running this bundle, and would disturb the measurements", holder)
	}
	claimed, err := daemondir.Claim(work)
	if err != nil {
		return nil, err
	}
	l.fleet = &machine.Fleet{Scratch: claimed.Scratch}
	l.stage = &systems.Stage{Files: l.files, Fleet: l.fleet, Notes: work, Say: l.out.Print}
	l.stage.Recover(ctx)
	version, _ := machine.Local(ctx, "", []string{l.files.Sluice, "version"}).Output() // or the first job says what is wrong
	l.version = strings.TrimSpace(string(version))
	return func() {
		l.out.Erase()
		l.stage.Stop(func(*systems.Running) bool { return true })
		l.fleet.Close()
		_, _ = os.RemoveAll(claimed.Scratch), claimed.Close() // the next run clears what is left
	}, nil
}
