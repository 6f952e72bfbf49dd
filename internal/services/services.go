// Package services runs the real servers that the connectors are tested against,
// on loopback, with all their files in the checkout's .services folder.
package services

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A system is servers that work together.
type system struct {
	// start fetches their programs, writes their settings in a folder,
	// starts them, and returns the variables by which clients find them.
	start func(ctx context.Context, folder string) (map[string]string, error)
	// resume is for a system that is up already, if starting its dead servers is not enough.
	resume func(ctx context.Context) error
	// needs is a system that is started alongside, and with whose files this one's are lost.
	needs string
}

var systems = map[string]system{
	"etcd":     {start: startEtcd},
	"hdfs":     {start: startHDFS},
	"kafka":    {start: startKafka},
	"postgres": {start: startPostgres},
	"s3":       {start: startS3},
	"yarn":     {start: startYARN, resume: resumeYARN, needs: "hdfs"},
}

// root is the .services folder of the checkout that the working folder is in.
func root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "services")); err == nil {
			break
		}
	}
	return filepath.Join(dir, ".services")
}

// Up starts the named systems with those that they need, or all, and writes .services/env for a
// shell to source. Of a system that is up already, it starts the servers that are not running.
func Up(ctx context.Context, names ...string) error {
	known, wanted := slices.Sorted(maps.Keys(systems)), map[string]bool{}
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no %q, only %s", name, strings.Join(known, ", "))
		}
		for ; name != ""; name = systems[name].needs {
			wanted[name] = true
		}
	}
	// What a failed start has left goes first, or one system might read another's old files.
	for name := range wanted {
		if !isUp(name) {
			if err := remove(name); err != nil {
				return err
			}
		}
	}
	var starting errgroup.Group
	for name := range wanted {
		starting.Go(func() error { return up(ctx, name) })
	}
	err := starting.Wait()
	var all []byte
	for _, name := range known {
		own, _ := os.ReadFile(filepath.Join(root(), name, "env")) // or it is not up
		all = append(all, own...)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(root(), "env"), all, 0o600))
}

func isUp(name string) bool {
	_, err := os.Stat(pathOf(name, "env"))
	return err == nil
}

// remove ends a system and those that need it, and removes their data.
func remove(name string) error {
	for other, s := range systems {
		if s.needs == name {
			if err := remove(other); err != nil {
				return err
			}
		}
	}
	if err := end(name); err != nil {
		return err
	}
	return os.RemoveAll(pathOf(name, ""))
}

// end kills the servers of the systems that match a pattern, and what they have started.
func end(pattern string) error {
	servers := serversOf(pattern)
	return errors.Join(Kill(servers...), killContainers(servers...))
}

func up(ctx context.Context, name string) error {
	folder := filepath.Join(root(), name)
	if isUp(name) {
		if resume := systems[name].resume; resume != nil {
			return resume(ctx)
		}
		return Start(ctx, serversOf(name)...)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	variables, err := systems[name].start(ctx, folder)
	if err != nil {
		return fmt.Errorf("%s did not start: %w", name, errors.Join(err, end(name)))
	}
	var lines []byte
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		lines = fmt.Appendf(lines, "export %s='%s'\n", key, strings.ReplaceAll(variables[key], "'", quotedQuote))
	}
	return os.WriteFile(filepath.Join(folder, "env"), lines, 0o600)
}

const quotedQuote = `'\''`

// Down ends all servers and containers, and removes their data.
func Down() error {
	if err := end("*"); err != nil {
		return err
	}
	return os.RemoveAll(root())
}

// Load sets in this process the variables of some systems, which must be up.
func Load(names ...string) error {
	for _, name := range names {
		lines, err := os.ReadFile(filepath.Join(root(), name, "env"))
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is not running: make services-up starts it", name)
		}
		for line := range strings.Lines(string(lines)) {
			key, value, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(line, "export "), "'\n"), "='")
			err = errors.Join(err, os.Setenv(key, strings.ReplaceAll(value, quotedQuote, "'")))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takenPorts keeps apart the servers that are starting at once.
var takenPorts sync.Map

// freePorts are below those that the kernel hands out, so a server that is killed can have its own again.
func freePorts(count int) (ports []int) {
	for len(ports) < count {
		port := 20000 + rand.IntN(10000)
		if _, taken := takenPorts.LoadOrStore(port, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", loopback(port)); err == nil && listener.Close() == nil {
			ports = append(ports, port)
		}
	}
	return ports
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
