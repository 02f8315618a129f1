package socket

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// ask runs a system call on a socket.
func ask(conn syscall.Conn, call func(fd int) (int, error)) (n int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	if closed := raw.Control(func(fd uintptr) { n, err = call(int(fd)) }); closed != nil {
		return 0, closed
	}
	return n, err
}

// pendingError returns what the network has said of earlier writes, such as that nothing listens.
func pendingError(conn syscall.Conn) error {
	code, err := ask(conn, func(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR) })
	if code != 0 {
		return syscall.Errno(code)
	}
	return err
}
