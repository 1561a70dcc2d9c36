package pull

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// file is what one file should hold.
type file struct {
	name      string
	data      []byte
	secret    bool
	unchanged bool
}

// plan is what has to happen in one cluster's folder.
type plan struct {
	root   *os.Root
	folder string

	stored []byte // the marker as it is on disk
	before marker
	after  marker
	files  []file
	stale  []string
}

// newPlan only reads. encoded spares encoding an object that clusters share.
func newPlan(root *os.Root, cluster fleet.Cluster, options Options, encoded map[*manifest.Object][]byte) (*plan, error) {
	p := &plan{root: root, folder: folderName(cluster.Name)}
	if err := p.readMarker(options); err != nil {
		return nil, err
	}

	listed := sets.New[string]()
	for _, object := range cluster.Objects {
		id := object.ID()
		name := fileName(id)
		if listed.Has(name) {
			return nil, p.errorf(name, "would hold two objects, one of them from %s", object.Origin)
		}
		listed.Insert(name)
		if encoded[object] == nil {
			data, err := encode(pulled(object).Object)
			if err != nil {
				return nil, fmt.Errorf("%s: encoding %s: %w", object.Origin, id, err)
			}
			encoded[object] = data
		}
		p.files = append(p.files, file{name: name, data: encoded[object], secret: id.GroupKind() == manifest.Secret})
	}

	earlier := sets.New(p.before.Files...)
	for _, name := range sets.List(earlier.Difference(listed).Delete(kustomizationFile)) {
		switch data, exists, err := p.read(name); {
		case err != nil:
			return nil, err
		case exists && options.Partial:
			listed.Insert(name)
		case hasHeader(data):
			p.stale = append(p.stale, name)
		}
	}

	// It comes last, so that it never names a file that is not there yet.
	kustomization, err := encodeKustomization(sets.List(listed))
	if err != nil {
		return nil, err
	}
	p.files = append(p.files, file{name: kustomizationFile, data: kustomization})
	p.after = marker{Version: markerVersion, Federation: options.Federation, Files: sets.List(listed.Insert(kustomizationFile))}
	return p, p.compare(earlier)
}

func (p *plan) readMarker(options Options) error {
	info, err := p.root.Lstat(p.folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return p.errorf("", "cannot be read: %w", err)
	case !info.IsDir():
		return p.errorf("", "is a file or a link, not a folder: move it away")
	}
	stored, exists, err := p.read(markerFile)
	if err != nil || !exists {
		return err
	}
	p.stored = stored
	if p.before, err = parseMarker(stored); err != nil {
		return p.errorf(markerFile, "%w", err)
	}
	if owner := p.before.Federation; owner != "" && owner != options.Federation {
		return p.errorf("", "belongs to the federation %q: choose another --output-dir, or remove the folder", owner)
	}
	return nil
}

// compare finds the files that need no write, and those that must not get one.
func (p *plan) compare(earlier sets.Set[string]) error {
	var refusals []error
	for i, f := range p.files {
		switch data, exists, err := p.read(f.name); {
		case err != nil:
			refusals = append(refusals, err)
		case exists && (!earlier.Has(f.name) || !hasHeader(data)):
			refusals = append(refusals, p.errorf(f.name, "was not written by kubectl fed: move it away, or choose another --output-dir"))
		default:
			p.files[i].unchanged = bytes.Equal(data, f.data)
		}
	}
	return errors.Join(refusals...)
}

// read gives no data for anything but a regular file, so links are never followed.
func (p *plan) read(name string) (data []byte, exists bool, err error) {
	info, err := p.root.Lstat(p.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err == nil && info.Mode().IsRegular() {
		data, err = p.root.ReadFile(p.path(name))
	}
	if err != nil {
		return nil, false, p.errorf(name, "cannot be read: %w", err)
	}
	return data, true, nil
}

func hasHeader(data []byte) bool { return bytes.HasPrefix(data, []byte(header)) }

func (p *plan) path(name string) string { return filepath.Join(p.folder, name) }

func (p *plan) errorf(name, format string, args ...any) error {
	return fmt.Errorf("%s %w", filepath.Join(p.root.Name(), p.path(name)), fmt.Errorf(format, args...))
}
