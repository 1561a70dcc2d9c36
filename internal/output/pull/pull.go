// Package pull writes a folder for each cluster, which kustomize, Flux and
// Argo CD can take as it is. docs/reference/formats.md describes the format.
package pull

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const (
	folderMode = 0o755
	fileMode   = 0o644
	secretMode = 0o600
)

// Options adjusts Write.
type Options struct {
	// Partial says that the objects are only some of each cluster's, so that
	// the files of the others stay, and stay listed.
	Partial bool
	// Federation names the set, if it has a name. Another set's folder is refused.
	Federation string
}

// Summary says what Write did. It counts files, each kustomization.yaml included.
type Summary struct {
	Written, Unchanged, Removed int
	Folders                     []Folder // in the order of the clusters
}

// Folder is the part of a Summary that concerns one cluster.
type Folder struct {
	Cluster, Path               string
	Written, Unchanged, Removed int
}

// Write brings the folders of the given clusters under dir up to date. If any
// of them holds something in the way, it writes nothing at all.
func Write(dir string, clusters []fleet.Cluster, options Options) (Summary, error) {
	var summary Summary
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return summary, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return summary, err
	}
	defer func() { _ = root.Close() }()

	plans, refusals := make([]*plan, len(clusters)), make([]error, len(clusters))
	encoded := map[*manifest.Object][]byte{}
	for i, cluster := range clusters {
		plans[i], refusals[i] = newPlan(root, cluster, options, encoded)
	}
	if err := errors.Join(refusals...); err != nil {
		return summary, err
	}

	for i, p := range plans {
		folder := Folder{Cluster: clusters[i].Name, Path: filepath.Join(dir, p.folder)}
		err := p.carryOut(&folder)
		summary.Folders = append(summary.Folders, folder)
		summary.Written += folder.Written
		summary.Unchanged += folder.Unchanged
		summary.Removed += folder.Removed
		if err != nil {
			return summary, fmt.Errorf("writing %s: %w", folder.Path, err)
		}
	}
	return summary, nil
}

func (p *plan) carryOut(done *Folder) error {
	if err := p.root.MkdirAll(p.folder, folderMode); err != nil {
		return err
	}
	// Files are claimed before they exist and released once gone, so that the
	// next run can finish an interrupted one.
	claimed := p.after
	claimed.Files = sets.List(sets.New(p.after.Files...).Insert(p.stale...))
	if err := p.store(claimed); err != nil {
		return err
	}
	for _, f := range p.files {
		if err := p.write(f); err != nil {
			return err
		}
		if f.unchanged {
			done.Unchanged++
		} else {
			done.Written++
		}
	}
	for _, name := range p.stale {
		if err := p.root.Remove(p.path(name)); err != nil {
			return err
		}
		done.Removed++
	}
	return p.store(p.after)
}

func (p *plan) store(m marker) error {
	data, err := m.encode()
	if err != nil || bytes.Equal(data, p.stored) {
		return err
	}
	p.stored = data
	return p.write(file{name: markerFile, data: data})
}

// write replaces a file in one step, so that no reader sees half of it.
func (p *plan) write(f file) error {
	mode := fs.FileMode(fileMode)
	if f.secret {
		mode = secretMode
	}
	if f.unchanged {
		if f.secret { // git does not keep this mode
			return p.root.Chmod(p.path(f.name), mode)
		}
		return nil
	}
	temporary := p.path(markerFile + "-" + rand.Text())
	err := p.root.WriteFile(temporary, f.data, mode)
	if err == nil {
		err = p.root.Rename(temporary, p.path(f.name))
	}
	if err != nil {
		_ = p.root.Remove(temporary)
	}
	return err
}
