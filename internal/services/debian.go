package services

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Debian returns the program that matches a pattern, such as /usr/bin/NAME, and the
// variables to run it with. If the machine lacks it, a Debian package is unpacked in
// the user's cache with whatever it needs. That takes no rights, and starts nothing.
func Debian(ctx context.Context, pattern, name string) (program string, env []string, err error) {
	if installed, _ := filepath.Glob(pattern); installed != nil {
		return installed[0], nil, nil
	}
	folder, err := fetched([]string{"debian", name}, func(folder string) error {
		apt := []string{"apt-get", "-q", "-y", "-o", "Debug::NoLocking=1", "-o", "Dir::State::Lists=" + folder + "/lists", "-o", "Dir::Cache=" + folder + "/cache"}
		for _, step := range [][]string{
			{"mkdir", "-p", folder + "/lists/partial", folder + "/cache/archives/partial"},
			append(apt[:len(apt):len(apt)], "update"),
			append(apt, "install", "--download-only", "--reinstall", "--no-install-recommends", name),
			{"find", folder + "/cache", "-name", "*.deb", "-exec", "dpkg-deb", "--extract", "{}", folder, ";"},
		} {
			if err := run(ctx, step...); err != nil {
				return err
			}
		}
		return os.RemoveAll(folder + "/cache")
	})
	unpacked, _ := filepath.Glob(folder + pattern)
	if err != nil || unpacked == nil {
		return "", nil, cmp.Or[error](err, &exec.Error{Name: pattern, Err: exec.ErrNotFound})
	}
	libraries, _ := filepath.Glob(folder + "/usr/lib/*-linux-gnu")
	// Some find their own libraries by an absolute path, in a folder below.
	private, _ := filepath.Glob(folder + "/usr/lib/*-linux-gnu/*/*.so")
	for _, library := range private {
		libraries = append(libraries, filepath.Dir(library))
	}
	return unpacked[0], []string{"LD_LIBRARY_PATH=" + strings.Join(slices.Compact(libraries), ":")}, nil
}
