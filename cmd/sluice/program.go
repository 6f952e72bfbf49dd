package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/settings"
)

// runProgram replaces this process with a job binary, building it first from a folder.
func runProgram(job string, args []string) error {
	path, err := filepath.Abs(job)
	if err != nil {
		return failed(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%q is no built-in job (%s), job binary or Go package's folder", job, strings.Join(builtinNames(), ", "))
	}
	switch {
	case forCluster():
		path, err = prepareForCluster(path, info.IsDir(), args)
	case info.IsDir():
		path, err = buildPackage(path, "")
	}
	if err != nil {
		return failed(err)
	}
	err = syscall.Exec(path, append([]string{filepath.Base(path)}, args...), os.Environ())
	return failed(fmt.Errorf("%s cannot be run as a job: %w", job, err))
}

// prepareForCluster returns the binary that is to be the job's client. If a file
// cannot be that here, this process is, and never returns.
func prepareForCluster(path string, isFolder bool, args []string) (string, error) {
	if !isFolder {
		if platform, err := blobs.Inspect(path); err != nil || platform != blobs.Platform || unix.Access(path, unix.X_OK) != nil {
			submit(filepath.Base(path), client.Program{Args: args, Binaries: []string{path}})
		}
		return path, nil
	}
	cluster, err := client.Connect(os.Getenv(settings.Variable("jobmanager")), os.Getenv(settings.Variable("token-file")))
	if err != nil {
		return "", err
	}
	platforms, err := cluster.Platforms(context.Background())
	binaries := make([]string, len(platforms))
	for i := 0; i < len(platforms) && err == nil; i++ {
		binaries[i], err = buildPackage(path, platforms[i])
	}
	if err = cmp.Or(err, os.Setenv(settings.BinariesVariable, strings.Join(binaries, string(os.PathListSeparator)))); err != nil {
		return "", err
	}
	if _, err := blobs.Inspect(binaries[0]); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if own := slices.Index(platforms, blobs.Platform); own >= 0 {
		return binaries[own], nil
	}
	return buildPackage(path, blobs.Platform)
}

// buildPackage builds into the user's cache, so that an unchanged job is not linked
// again. For a platform, such as linux/arm64, it makes a static binary.
func buildPackage(folder, platform string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "sluice", "jobs", fmt.Sprintf("%.8x", sha256.Sum256([]byte(folder+platform))), filepath.Base(folder))
	build := exec.Command("go", "build", "-o", binary, ".")
	build.Dir, build.Stdout, build.Stderr = folder, os.Stderr, os.Stderr
	if system, architecture, cross := strings.Cut(platform, "/"); cross {
		build.Env = append(build.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0")
	}
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("building %s: %w", strings.TrimSuffix(folder+" for "+platform, " for "), err)
	}
	return binary, nil
}
