package exec

import "syscall"

// ownGroup lets a whole shell pipeline be stopped.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
