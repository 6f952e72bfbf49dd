package machine

import (
	"context"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/secure"
)

// environment is this process's without the engine's settings, which only a bundle may make.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SLUICE_") && !strings.HasPrefix(variable, secure.TokenVariable+"=")
	})
}

// Local returns a command on this machine that ends, with all that it has started, when ctx does.
func Local(ctx context.Context, folder string, arguments []string) *exec.Cmd {
	const grace = 5 * time.Second
	command := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	command.Dir, command.Env, command.SysProcAttr, command.WaitDelay = folder, environment(), ownGroup(), 2*grace
	command.Cancel = func() error {
		group := -command.Process.Pid
		err := syscall.Kill(group, syscall.SIGTERM)
		for began := time.Now(); err == nil && time.Since(began) < grace; err = syscall.Kill(group, 0) {
			time.Sleep(10 * time.Millisecond)
		}
		_ = syscall.Kill(group, syscall.SIGKILL) // they may all have ended
		return nil
	}
	return command
}

// EndGroup kills what a Local command that has ended left running.
func EndGroup(command *exec.Cmd) {
	if command.Process != nil {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // there is seldom any
	}
}

// Shrink makes this process small, since Linux starts a child's peak memory at its parent's.
func Shrink() {
	debug.FreeOSMemory()
	memory.ShedCode()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // or the peak stays
}
