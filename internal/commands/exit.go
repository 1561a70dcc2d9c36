package commands

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// exitCode is an outcome that a command has already explained. Any other error
// is printed, and means that the command never got as far as a cluster.
type exitCode int

const (
	exitOK exitCode = 0
	// exitFailed: it ran, and some cluster or object failed or is not Ready.
	exitFailed exitCode = 1
	// exitRefused: bad usage or bad files. Nothing was written to any cluster.
	exitRefused     exitCode = 2
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return "exit status " + strconv.Itoa(int(c)) }

var (
	errInterrupted = errors.New("interrupted")
	errTerminated  = fmt.Errorf("%w by SIGTERM", errInterrupted)
)

func exitCodeOf(ctx context.Context, err error) exitCode {
	var code exitCode
	switch {
	case err == nil:
		return exitOK
	case errors.Is(context.Cause(ctx), errInterrupted):
		return exitInterrupted
	case errors.As(err, &code):
		return code
	}
	return exitRefused
}

// conclude ends a command that has been to the clusters, where even a failure to
// print must not pass for "nothing was written".
func (a *app) conclude(succeeded bool, printing error) error {
	if printing != nil {
		a.printer.Error(printing)
	}
	if printing != nil || !succeeded {
		return exitFailed
	}
	return nil
}
