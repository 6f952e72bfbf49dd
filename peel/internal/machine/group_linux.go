package machine

import "syscall"

// ownGroup also has the process told to end if Peel is killed, lest it disturb the runs that resume.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
