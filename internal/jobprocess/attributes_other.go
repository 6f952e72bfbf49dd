//go:build !linux

package jobprocess

import "syscall"

// childAttributes leaves it to the child to exit when its link closes.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
