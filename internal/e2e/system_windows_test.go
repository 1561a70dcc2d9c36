package e2e

import (
	"errors"
	"syscall"
)

// ownSession asks for nothing, since Windows has no sessions of that kind.
func ownSession(bool) *syscall.SysProcAttr { return nil }

func makePipe(string) error { return errors.ErrUnsupported }
