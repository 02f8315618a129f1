package socket

import (
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// growReceiveBuffer gets as near to size as it may: past net.core.rmem_max only with privileges.
func growReceiveBuffer(conn *net.UDPConn, size int) {
	if _, err := ask(conn, func(fd int) (int, error) {
		return 0, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, size)
	}); err != nil {
		_ = conn.SetReadBuffer(size) // a buffer that is too small shows as drops
	}
}

// kernelDrops returns how many datagrams the socket has dropped, and the size of its buffer.
func kernelDrops(conn *net.UDPConn) (drops, buffer uint32) {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _ = ask(conn, func(fd int) (int, error) { // a kernel that cannot say leaves zeros
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
			uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
		return 0, errno
	})
	return info[unix.SK_MEMINFO_DROPS], info[unix.SK_MEMINFO_RCVBUF] / 2 // it doubles what it is asked for
}

// unacknowledged returns how many of the bytes written the other host has yet to acknowledge.
func unacknowledged(conn syscall.Conn) (int, error) {
	return ask(conn, func(fd int) (int, error) { return unix.IoctlGetInt(fd, unix.SIOCOUTQ) })
}
