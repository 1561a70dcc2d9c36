package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

func comparableText(object *manifest.Object) string {
	return canonical(tidy(object.InNamespace("").Object))
}

// renderAlone returns what some actions make of a template, or "" if the renderer objects.
func renderAlone(template map[string]any, trial actions) string {
	var input stream
	input.object(template)
	input.ours("Override", map[string]any{"name": "trial"}, trial)
	request := load.Request{Paths: []string{"-"}, Stdin: &input, Contexts: []render.Context{{Name: "trial"}}}
	fleet, warnings, err := load.Fleet(context.Background(), request)
	// A warning at the first line is about the template, and would come with any action.
	actionWarns := slices.ContainsFunc(warnings, func(w manifest.Problem) bool { return w.Origin.Line > 1 })
	if err != nil || actionWarns || len(fleet.Clusters[0].Objects) != 1 {
		return ""
	}
	return comparableText(fleet.Clusters[0].Objects[0])
}

// verify fails unless the files give each cluster exactly its own objects.
func verify(files *stream, objects []shared) error {
	const hint = "leave that object out, with -l or by naming the others"
	fleet, _, err := load.Fleet(context.Background(), load.Request{Paths: []string{"-"}, Stdin: files})
	if err != nil {
		return fmt.Errorf("the objects do not make valid files: %w", err)
	}
	type place struct {
		cluster string
		id      manifest.ID
	}
	rendered := map[place]string{}
	for _, c := range fleet.Clusters {
		for _, object := range c.Objects {
			rendered[place{c.Name, object.InNamespace("").ID()}] = comparableText(object)
		}
	}
	for _, object := range objects {
		for _, v := range object.variants {
			at := place{v.cluster, object.id}
			if rendered[at] != canonical(v.content) {
				return fmt.Errorf("%s: %s: the files would not give it back as it is\n  %s", v.cluster, object.id, hint)
			}
			delete(rendered, at)
		}
	}
	for at := range rendered {
		return fmt.Errorf("%s: %s: the files would put it there, where it was not found\n  %s", at.cluster, at.id, hint)
	}
	return nil
}
