package sops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

// Need says how much a file's values matter to a run.
type Need int

// The needs, from the least to the greatest.
const (
	// Unneeded files are not decrypted.
	Unneeded Need = iota
	// Welcome files are decrypted if that can be done.
	Welcome
	// Required files are decrypted, or else are an error.
	Required
)

// Opener stands between the encrypted files of one source and their reader, and remembers
// what it did with each. It is safe for concurrent use.
type Opener struct {
	decrypt func(*File) (*plaintext, error)
	mutex   sync.Mutex
	opened  map[string]Opened
}

// Opened is what became of a file.
type Opened struct {
	*File
	// Sealed says that it was not decrypted, and Hidden that its objects were left out, since even their names are encrypted.
	Sealed, Hidden bool
	// Values are those that were decrypted.
	Values []string
}

// NewOpener returns one that asks need about each encrypted file.
func NewOpener(ctx context.Context, need func(*File) Need) *Opener {
	return &Opener{opened: map[string]Opened{}, decrypt: func(f *File) (*plaintext, error) {
		if need(f) == Unneeded {
			return nil, nil
		}
		plain, err := f.decrypt(ctx)
		if need(f) == Welcome {
			err = nil
		}
		return plain, err
	}}
}

// Prepare decrypts, several at a time, files that are about to be read. Their errors are left for then.
func (o *Opener) Prepare(files []Opened) {
	parallel.Each(files, maxRunning, func(_ int, f Opened) { _, _ = o.decrypt(f.File) })
}

// Manifests returns the text to read in place of a file's data: the data itself unless
// it is encrypted, and nil if the file is Hidden. An error is to follow the file's name.
func (o *Opener) Manifests(name string, data []byte) ([]byte, error) { return o.open(name, data, true) }

// Values is Manifests for a file that holds no objects, and so is never Hidden.
func (o *Opener) Values(name string, data []byte) ([]byte, error) { return o.open(name, data, false) }

func (o *Opener) open(name string, data []byte, objects bool) ([]byte, error) {
	f := recognize(name, data)
	if f == nil {
		return data, nil
	}
	plain, err := o.decrypt(f)
	if err != nil {
		return nil, fmt.Errorf("cannot be decrypted: %w", err)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch {
	case plain != nil:
		o.opened[name] = Opened{File: f, Values: plain.values}
		return slices.Clone(plain.text), nil
	case objects && f.hidesIdentity():
		o.opened[name] = Opened{File: f, Sealed: true, Hidden: true}
		return nil, nil
	}
	o.opened[name] = Opened{File: f, Sealed: true}
	return f.standIn(), nil
}

// Files returns the encrypted files that have been read, ordered by name.
func (o *Opener) Files() []Opened {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.SortedFunc(maps.Values(o.opened), func(a, b Opened) int { return strings.Compare(a.Name, b.Name) })
}

// Sealed reports whether any file was not decrypted.
func (o *Opener) Sealed() bool {
	return slices.ContainsFunc(o.Files(), func(f Opened) bool { return f.Sealed })
}

// Hidden reports whether the objects of any file were left out.
func (o *Opener) Hidden() bool {
	return slices.ContainsFunc(o.Files(), func(f Opened) bool { return f.Hidden })
}

// Secrets returns the values that were decrypted, sorted.
func (o *Opener) Secrets() (values []string) {
	for _, f := range o.Files() {
		values = append(values, f.Values...)
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
