package sops

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	// timeLimit leaves room for a key service, or for a touch of a hardware key.
	timeLimit = time.Minute
	// maxRunning is how many sops processes run at once.
	maxRunning = 8

	// The exit codes of sops.
	exitUndecryptable = 25
	exitWrongMAC      = 51
	exitNoKey         = 128
)

// plaintext is a decrypted file.
type plaintext struct {
	text []byte
	// values are those that were encrypted.
	values []string
}

var (
	// decrypted has a func() (*plaintext, error) for each file, by format and digest.
	decrypted sync.Map
	running   = make(chan struct{}, maxRunning)
)

// decrypt runs sops once for each content. A failure is not remembered, since a key service may come back.
func (f *File) decrypt(ctx context.Context) (*plaintext, error) {
	key := string(f.format) + f.Digest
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
	command := exec.CommandContext(ctx, "sops", "decrypt", "--input-type", string(f.format), "--output-type", string(f.format))
	command.Stdin, command.WaitDelay = bytes.NewReader(f.text), time.Second
	text, err := command.Output()
	if err != nil {
		return nil, explain(ctx, err)
	}
	documents, err := decode(f.format, text)
	if err != nil || len(documents) != len(f.documents) {
		// Without the values, nothing could be masked.
		return nil, errors.New("sops gave other documents than the file has\nremove any empty ones with 'sops edit'")
	}
	plain := &plaintext{text: f.aligned(text)}
	for i, document := range documents {
		plain.values = append(plain.values, secretsOf(f.documents[i], document)...)
	}
	return plain, nil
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
		return errors.New("sops has no key for it\ngive sops the key, as with SOPS_AGE_KEY_FILE, or choose --clusters that do not need the file; " + details)
	case exit.ExitCode() == exitWrongMAC, exit.ExitCode() == exitUndecryptable:
		return errors.New("its MAC does not match, so it was changed without sops\nrestore it from version control, and make the change with 'sops edit'")
	}
	return fmt.Errorf("sops ended with %w\n%s", err, details)
}

// secretsOf returns the values of a decrypted document that were encrypted, except for those that name an object.
func secretsOf(written, plain map[string]any) []string {
	if !isObject(plain) {
		return valuesAt(written, plain)
	}
	values := valuesAt(field(written, "metadata", "annotations"), field(plain, "metadata", "annotations"))
	for key := range plain {
		if slices.Contains([]string{"apiVersion", "kind", "metadata", "type"}, key) {
			continue
		}
		for _, value := range valuesAt(written[key], plain[key]) {
			values = append(values, value)
			raw, err := base64.StdEncoding.DecodeString(value)
			if err == nil && utf8.Valid(raw) && (key == "binaryData" || key == "data" && plain["kind"] == "Secret") {
				values = append(values, string(raw))
			}
		}
	}
	return values
}

func valuesAt(written, plain any) (values []string) {
	switch plain := plain.(type) {
	case map[string]any:
		for key, item := range plain {
			values = append(values, valuesAt(field(written, key), item)...)
		}
	case map[any]any:
		fields, _ := written.(map[any]any)
		for key, item := range plain {
			values = append(values, valuesAt(fields[key], item)...)
		}
	case []any:
		items, _ := written.([]any)
		// sops stores a comment in a list as an item.
		items = slices.DeleteFunc(slices.Clone(items), func(item any) bool {
			return encrypted(item) && strings.HasSuffix(fmt.Sprint(item), "type:comment]")
		})
		for i := range min(len(items), len(plain)) {
			values = append(values, valuesAt(items[i], plain[i])...)
		}
	case nil, bool:
		// To mask every "true" would hide nothing.
	default:
		if encrypted(written) {
			values = append(values, fmt.Sprint(plain))
		}
	}
	return values
}
