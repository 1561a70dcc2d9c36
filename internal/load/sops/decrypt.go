package sops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"
)

const (
	// timeLimit leaves room for a key service, or for a touch of a hardware key.
	timeLimit = time.Minute
	// oldestSops is the first version that decrypts its standard input.
	oldestSops = "3.10"
	// maxRunning is how many sops processes run at once.
	maxRunning = 8

	// The exit codes of sops.
	exitUndecryptable = 25
	exitWrongMAC      = 51
	exitNoKey         = 128
)

var (
	// decrypted has a func() (*plaintext, error) for each file, by format and digest.
	decrypted sync.Map
	running   = make(chan struct{}, maxRunning)
)

// decrypt runs sops once for each content. A failure is not remembered, since a key service may come back.
func (f *File) decrypt(ctx context.Context) (*plaintext, error) {
	key := string(f.plainFormat()) + f.Digest
	stored, _ := decrypted.LoadOrStore(key, sync.OnceValues(func() (*plaintext, error) { return f.run(ctx) }))
	once, _ := stored.(func() (*plaintext, error))
	plain, err := once()
	if err != nil {
		decrypted.Delete(key)
	}
	return plain, err
}

func (f *File) run(ctx context.Context) (*plaintext, error) {
	running <- struct{}{}
	defer func() { <-running }()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("sops did not finish within %s", timeLimit))
	defer cancel()
	command := exec.CommandContext(ctx, "sops", "decrypt", "--input-type", string(f.format), "--output-type", string(f.plainFormat()))
	command.Stdin, command.WaitDelay = bytes.NewReader(f.text), time.Second
	text, err := command.Output()
	if err != nil {
		return nil, explain(ctx, err)
	}
	return f.plaintextOf(text), nil
}

// explain gives a cause, and a next step on a second line. It leaves out the words of sops, which may quote a value or its hash.
func explain(ctx context.Context, err error) error {
	const details = "'sops decrypt' on the file gives the details"
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w\ncheck that its key service can be reached", context.Cause(ctx))
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("sops is not on the PATH\ninstall it: https://getsops.io")
	case !exited:
		return fmt.Errorf("%w\ncheck that sops is installed properly", err)
	case exit.ExitCode() == exitNoKey:
		return errors.New("sops has no key for it\n" +
			"give sops the key, as with SOPS_AGE_KEY_FILE, or choose --clusters that do not need the file; " + details)
	case exit.ExitCode() == exitWrongMAC, exit.ExitCode() == exitUndecryptable:
		return errors.New("its MAC does not match, so it was changed without sops\nrestore it from version control, and make the change with 'sops edit'")
	}
	return fmt.Errorf("sops ended with %w\nit has to be version %s or newer; %s", err, oldestSops, details)
}
