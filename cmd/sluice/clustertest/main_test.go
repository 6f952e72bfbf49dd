// Package clustertest tests clusters of real processes, as their users see them.
package clustertest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/sluice-engine/sluice"

// The programs under test. The user's job is a module of its own.
var sluice, userJob, userModule string

// stripped makes a program quicker to link, and for each cluster to hash, store and download.
const stripped = "-ldflags=-s -w"

// buildCache is Go's, which a command must still find once its home has moved.
var buildCache []string

func TestMain(m *testing.M) {
	if runtime.GOOS != "linux" {
		return // clusters run on Linux
	}
	// The tests mostly wait, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "4")
	folder, err := os.MkdirTemp("", "clustertest")
	if err == nil {
		defer os.RemoveAll(folder)
		err = buildPrograms(folder)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func goTool(dir string, args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = dir, os.Stderr
	printed, err := command.Output()
	return strings.TrimSpace(string(printed)), err
}

func buildPrograms(folder string) error {
	sluice, userJob, userModule = filepath.Join(folder, "sluice"), filepath.Join(folder, "userjob"), filepath.Join(folder, "module", "userjob")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED"} {
		value, err := goTool("", "env", name)
		if err != nil {
			return err
		}
		buildCache = append(buildCache, name+"="+value)
	}
	root, _ := filepath.Abs("../../..")
	mod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	sums, other := os.ReadFile(filepath.Join(root, "go.sum"))
	mod = fmt.Appendf([]byte(strings.Replace(string(mod), module, "example.com/userjob", 1)), "\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	if err := errors.Join(err, other, os.CopyFS(userModule, os.DirFS("testdata/userjob")),
		os.WriteFile(filepath.Join(userModule, "go.mod"), mod, 0o600), os.WriteFile(filepath.Join(userModule, "go.sum"), sums, 0o600)); err != nil {
		return err
	}
	_, err = goTool(root, "build", stripped, "-o", sluice, "./cmd/sluice")
	_, other = goTool(userModule, "build", stripped, "-o", userJob, ".")
	return errors.Join(err, other)
}

// staticBuilds has, by its path, a function that builds a binary once.
var staticBuilds sync.Map

// buildStatic builds a package's folder as sluice run does, and returns the binary. Having no
// time limit, it fills Go's cache for the commands that have one.
func (s site) buildStatic(folder, architecture string) string {
	s.Helper()
	binary := filepath.Join(filepath.Dir(sluice), filepath.Base(folder)+"-"+architecture)
	once, _ := staticBuilds.LoadOrStore(binary, sync.OnceValue(func() error {
		build := exec.Command("go", "build", "-C", folder, stripped, "-o", binary, ".")
		build.Env, build.Stderr = s.with("CGO_ENABLED=0", "GOARCH="+architecture).env, os.Stderr
		return build.Run()
	}))
	s.check(once.(func() error)())
	return binary
}

// userFolder is the user's job as a folder for sluice run, with all that it imports compiled.
func (s site) userFolder() string {
	s.Helper()
	s.buildStatic(userModule, runtime.GOARCH)
	return userModule
}
