package render

import (
	"fmt"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/schedule"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// countPath returns the field of a workload that its Schedule's total is split over.
func (w *workload) countPath() manifest.Path {
	switch w.id.GroupKind() {
	case manifest.Deployment, manifest.ReplicaSet, manifest.StatefulSet:
		return manifest.Path{"spec", "replicas"}
	case manifest.Job:
		return manifest.Path{"spec", "completions"}
	case manifest.Autoscaler:
		return manifest.Path{"spec", "maxReplicas"}
	}
	path, _ := manifest.ParsePath(w.schedule.Spec.ReplicasPath)
	return path
}

func (e *Evaluation) split(w *workload) {
	total, path := spec.Field{"spec", "total"}, w.countPath()
	switch {
	case path == nil:
		e.refuse(w, spec.Field{"spec", "resources"}, "name the field in spec.replicasPath, as in /spec/replicas",
			"it is not known where a %s keeps its replicas", w.id.Kind)
		return
	case len(w.parts) == 0 && w.schedule.Spec.Optional:
		return
	case len(w.parts) == 0 && w.schedule.Spec.Total > 0:
		e.refuse(w, total, "place it somewhere, or set the total to 0", "it is placed on no cluster")
		return
	case slices.ContainsFunc(w.parts, func(p part) bool { return p.Max < p.Min }):
		e.refuse(w, spec.Field{"spec", "shares"}, "keep it off that cluster with a Placement", "an autoscaler cannot have a max of 0")
		return
	}
	counts, err := schedule.Split(w.schedule.Spec.Total, w.members())
	if err != nil {
		e.refuse(w, total, fmt.Sprintf("min and max hold for each cluster of a share, and it is placed on %d", len(w.parts)), "%v", err)
		return
	}
	for i := range w.parts {
		w.parts[i].replicas = counts[i]
	}
	companion, companionOf := w.companion()
	for i, p := range w.parts {
		current := &e.renderings[p.cluster][p.template.Index]
		if mode, _ := (manifest.Path{"spec", "completionMode"}).Get((*current).object.Object); mode == "Indexed" && w.id.GroupKind() == manifest.Job {
			e.refuse(w, spec.Field{"spec", "resources"}, "place it on one cluster instead", "every cluster would run the same indexes of an Indexed Job")
			return
		}
		if *current, err = (*current).withCount(w.schedule, path, counts[i]); err != nil {
			e.refuse(w, spec.Field{"spec", "replicasPath"}, "", "%v", err)
			return
		}
		if given, _ := companion.Get((*current).object.Object); companion != nil {
			// A parallelism of 0 pauses a Job, and stays.
			if whole, ok := given.(int64); ok && whole > 0 {
				*current, _ = (*current).withCount(w.schedule, companion, companionOf(whole)[i])
			}
		}
	}
	e.workloads = append(e.workloads, w)
}

// companion returns the second field that a kind has split, and how a value of it is.
func (w *workload) companion() (manifest.Path, func(whole int64) []int64) {
	members := w.members()
	var path manifest.Path
	for i, p := range w.parts {
		switch m := &members[i]; w.id.GroupKind() {
		case manifest.Job:
			path = manifest.Path{"spec", "parallelism"}
			m.Weight, m.Min, m.Max = p.replicas, min(p.replicas, 1), schedule.Unbounded
			m.Rank = 0
		case manifest.Autoscaler:
			path = manifest.Path{"spec", "minReplicas"}
			m.Min, m.Max = 1, p.replicas
		}
	}
	splits := map[int64][]int64{}
	return path, func(whole int64) []int64 {
		if splits[whole] == nil {
			splits[whole] = schedule.Nearest(min(whole, schedule.Unbounded), members)
		}
		return splits[whole]
	}
}

// withCount sets a number, and supersedes whatever Overrides said of the field.
// On failure it returns the revision as it was.
func (r *revision) withCount(document *spec.Schedule, path manifest.Path, count int64) (*revision, error) {
	if old, ok := path.Get(r.object.Object); ok && old != nil {
		if _, whole := old.(int64); !whole {
			return r, fmt.Errorf("%s is not a whole number", path)
		}
	}
	content, err := path.With(r.object.Object, count)
	if err != nil {
		return r, err
	}
	type setting struct {
		path  string
		count int64
	}
	return r.step(setting{path.String(), count}, func() *revision {
		object := r.object.WithContent(content)
		same := func(other manifest.Path) bool { return slices.Equal(other, path) }
		object.Absent, object.Ignore = slices.DeleteFunc(slices.Clone(object.Absent), same), slices.DeleteFunc(slices.Clone(object.Ignore), same)
		return &revision{object: object, cause: &cause{&document.Header, spec.Field{"spec", "total"}}}
	}), nil
}
