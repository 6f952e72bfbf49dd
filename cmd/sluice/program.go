package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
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
	if info.IsDir() {
		if path, err = buildPackage(path); err != nil {
			return failed(err)
		}
	}
	err = syscall.Exec(path, append([]string{filepath.Base(path)}, args...), os.Environ())
	return failed(fmt.Errorf("%s cannot be run as a job: %w", job, err))
}

// buildPackage builds into the user's cache, so that an unchanged job is not linked again.
func buildPackage(folder string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "sluice", "jobs", fmt.Sprintf("%.8x", sha256.Sum256([]byte(folder))), filepath.Base(folder))
	build := exec.Command("go", "build", "-o", binary, ".")
	build.Dir, build.Stdout, build.Stderr = folder, os.Stderr, os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("building %s: %w", folder, err)
	}
	return binary, nil
}
