//go:build !unix

package testfleet

import "errors"

// Fleets run only on Unix. This file lets "go test -short" compile elsewhere.

func (*process) freeze() error { return errors.ErrUnsupported }

func (*process) thaw() error { return errors.ErrUnsupported }
