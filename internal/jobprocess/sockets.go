package jobprocess

import (
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func (p *Process) pair(kind int) (*net.UnixConn, error) {
	syscall.ForkLock.RLock()
	ends, err := unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	p.childEnds = append(p.childEnds, os.NewFile(uintptr(ends[1]), "link"))
	conn, err := adopt(ends[0])
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// adopt turns a descriptor into a connection that no child inherits.
func adopt(descriptor int) (net.Conn, error) {
	file := os.NewFile(uintptr(descriptor), "link")
	defer file.Close()
	return net.FileConn(file)
}
