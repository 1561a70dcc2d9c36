package commands

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// exitCode is an outcome that a command has already explained. Any other error
// is printed, and means that the command never got as far as a cluster.
type exitCode int

const (
	exitOK exitCode = 0
	// exitFailed: it ran, and some cluster or object failed or is not Ready.
	exitFailed exitCode = 1
	// exitRefused: bad usage or bad files. Nothing was written to any cluster.
	exitRefused exitCode = 2
	// exitBug: the plugin panicked. It is EX_SOFTWARE of sysexits.h.
	exitBug         exitCode = 70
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
func (c *cli) conclude(succeeded bool, printing error) error {
	if printing != nil {
		c.printer.Error(printing)
	}
	if c.lacksContext {
		return exitRefused
	}
	if printing != nil || !succeeded {
		return exitFailed
	}
	return nil
}

// reportBug ends a command that has panicked. Its locks have been given up on the way here.
func (c *cli) reportBug(bug *parallel.Panic) exitCode {
	c.printer.Error(fmt.Errorf("%w\nthis is a bug in kubectl fed %s, and the command may be half done; "+
		"'kubectl fed status' shows where it stands\n"+
		"please report it at https://github.com/kubectl-fed/kubectl-fed/issues, with the lines below", bug, c.version))
	_, _ = c.streams.ErrOut.Write(bug.Stack)
	return exitBug
}
