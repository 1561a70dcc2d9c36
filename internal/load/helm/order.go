package helm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
)

// document is one object in a template's output.
type document struct {
	source.Piece
	kind string
	hook bool
}

// inOrder cuts the templates' output into objects, in Helm's order: by kind and file, with the hooks last and no tests.
func (c *Chart) inOrder(files map[string]string) (pieces []source.Piece, _ error) {
	var documents []document
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		found, err := c.split(name, files[name])
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	rank := func(d document) int {
		rank := slices.Index(releaseutil.InstallOrder, d.kind)
		if rank < 0 {
			rank = len(releaseutil.InstallOrder)
		}
		if d.hook {
			rank += len(releaseutil.InstallOrder) + 1
		}
		return rank
	}
	slices.SortStableFunc(documents, func(a, b document) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.kind, b.kind)) })
	for _, d := range documents {
		pieces = append(pieces, d.Piece)
	}
	return pieces, nil
}

func (c *Chart) split(name, text string) ([]document, error) {
	key := [3]string{c.release.Chart, name, text}
	known, _ := c.splits.Load(key)
	if documents, ok := known.([]document); ok {
		return documents, nil
	}
	hooks, objects, err := releaseutil.SortManifests(map[string]string{name: text}, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var documents []document
	for _, object := range objects {
		documents = append(documents, document{source.Piece{File: c.path(name), Text: []byte(object.Content + "\n")}, object.Head.Kind, false})
	}
	for _, hook := range hooks {
		if slices.Equal(hook.Events, []releasev1.HookEvent{releasev1.HookTest}) {
			continue
		}
		documents = append(documents, document{source.Piece{File: c.path(name), Text: []byte(hook.Manifest + "\n")}, hook.Kind, true})
	}
	c.splits.Store(key, documents)
	return documents, nil
}
