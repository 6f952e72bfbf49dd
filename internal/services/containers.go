package services

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// killContainers ends the processes in the containers of some NodeManagers. They have sessions
// of their own, and so outlive Kill. It finds them in /proc, and finds none where that is missing.
func killContainers(nodeManagers ...string) error {
	for _, name := range nodeManagers {
		if err := await(context.Background(), func() bool {
			pids := containerProcesses(name)
			for _, pid := range pids {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may be on its way out
			}
			return len(pids) == 0
		}); err != nil {
			return fmt.Errorf("the containers of %s were not ended: %w", name, err)
		}
	}
	return nil
}

// containerProcesses goes by a variable that YARN gives every container.
// A working folder would also match the shell of someone who is looking around.
func containerProcesses(nodeManager string) (pids []int) {
	mark := []byte("\x00LOCAL_DIRS=" + pathOf(nodeManager, "local") + "/")
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		variables, _ := os.ReadFile(path) // or it has ended, or is another user's
		if pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil && bytes.Contains(append([]byte{0}, variables...), mark) {
			pids = append(pids, pid)
		}
	}
	return pids
}
