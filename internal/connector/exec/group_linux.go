package exec

import "syscall"

// ownGroup lets a whole shell pipeline be stopped, and ends the command if we are killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
