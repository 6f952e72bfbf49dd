package jobprocess

import "syscall"

// childAttributes has the kernel kill the child with its parent, even if it is stopped.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
