package load

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/load/helm"
	"github.com/kubectl-fed/kubectl-fed/internal/load/sops"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

// chart is a Helm source with one set of values.
type chart struct {
	render.Source
	id     release.ID
	opener *sops.Opener
	open   func() (*helm.Chart, error)
	// parsed has the objects of texts that gave no message, by parsedKey. Most
	// of a chart's templates give the same text for every cluster.
	parsed *sync.Map
	// staged turns hooks into objects in stages, for an output that has no events.
	staged bool
}

type parsedKey struct{ namespace, file, text string }

// locate decides whether a chart is a local one, or one to fetch.
func locate(written *render.Release) helm.Release {
	located := helm.Release{
		Name: written.Name, Namespace: written.Namespace, Chart: written.Chart, Repo: written.Repo, Version: written.Version,
		ValuesFiles: written.ValuesFiles, OptionalFiles: written.OptionalFiles, Values: written.Values,
	}
	_, err := os.Stat(written.ChartPath)
	if written.Repo == "" && (err == nil || strings.HasPrefix(written.Chart, ".") || filepath.IsAbs(written.Chart)) {
		located.Chart, located.Local = written.ChartPath, true
	}
	return located
}

// assumed returns a first install, on a cluster as the files describe it.
func (c *chart) assumed() helm.Site {
	return helm.Site{KubeVersion: c.Release.KubeVersion, APIVersions: c.Release.APIVersions, Revision: 1}
}

// render runs the templates. It returns nil after adding an error.
func (c *chart) render(ctx context.Context, site helm.Site, problems *manifest.Problems) []release.File {
	opened, err := c.open()
	if err != nil {
		problems.Add(unbuilt(c.Source, err))
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, helm.TimeLimit)
	defer cancel()
	output, err := opened.Render(ctx, site)
	if err != nil {
		problems.Add(unbuilt(c.Source, err))
		return nil
	}
	for _, warning := range output.Warnings {
		problems.Notef(c.From, "%s: %s", title(c.Source), warning)
	}
	files := []release.File{}
	for _, piece := range output.Pieces {
		files = append(files, release.File{Name: piece.File, Text: string(piece.Text)})
	}
	return files
}

// objects returns the chart's CRDs, and the objects in what its templates gave.
func (c *chart) objects(output []release.File, problems *manifest.Problems) []*manifest.Object {
	opened, err := c.open()
	if err != nil || output == nil {
		return nil
	}
	pieces := opened.CRDs()
	for _, file := range output {
		pieces = append(pieces, source.Piece{File: file.Name, Text: []byte(file.Text)})
	}
	var documents []source.Document
	for _, piece := range pieces {
		documents = append(documents, c.parse(piece, problems)...)
	}
	if c.staged {
		documents = helm.StageHooks(documents, problems)
	} else {
		documents = helm.MarkHooks(documents, c.id.String())
	}
	if len(documents) == 0 && problems.Err() == nil {
		problems.Add(empty(c.Source))
	}
	return objectsOf(documents)
}

func (c *chart) parse(piece source.Piece, problems *manifest.Problems) []source.Document {
	key := parsedKey{file: piece.File, text: string(piece.Text)}
	if c.Release.OwnNamespace {
		key.namespace = c.id.Namespace
	}
	known, _ := c.parsed.Load(key)
	if documents, ok := known.([]source.Document); ok {
		return documents
	}
	var found manifest.Problems
	documents := source.ParseBuilt([]source.Piece{piece}, &found)
	shareable := len(found.Errors())+len(found.Warnings()) == 0
	for _, document := range documents {
		if key.namespace != "" && document.GetNamespace() == "" {
			document.SetNamespace(key.namespace)
		}
		// A hook is still to be marked or staged.
		shareable = shareable && document.Annotation(helm.HookAnnotation) == ""
	}
	if problems.Merge(found); shareable {
		c.parsed.Store(key, documents)
	}
	return documents
}
