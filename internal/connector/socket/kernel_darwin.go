package socket

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// growReceiveBuffer gets as near to size as it may. macOS refuses a size that is too large.
func growReceiveBuffer(conn *net.UDPConn, size int) {
	for size > datagramRoom && conn.SetReadBuffer(size) != nil {
		size /= 2
	}
}

// kernelDrops returns zeros, as macOS counts drops only for the whole host.
func kernelDrops(*net.UDPConn) (drops, buffer uint32) { return 0, 0 }

// unacknowledged returns how many of the bytes written the other host has yet to acknowledge.
func unacknowledged(conn syscall.Conn) (int, error) {
	return ask(conn, func(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_NWRITE) })
}
