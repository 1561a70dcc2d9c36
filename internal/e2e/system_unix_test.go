//go:build unix

package e2e

import "syscall"

// ownSession detaches a process from the tests' terminal. With atTerminal, its standard output is its terminal.
func ownSession(atTerminal bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Setctty: atTerminal, Ctty: syscall.Stdout}
}

func makePipe(path string) error { return syscall.Mkfifo(path, 0o600) }
