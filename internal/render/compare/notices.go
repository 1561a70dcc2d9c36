package compare

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Stakes says how the replicas shift between two versions of an object. One that comes or goes has no shift.
func Stakes(before, after map[string]any) report.Stakes {
	from, to := replicas(before), replicas(after)
	if before == nil || after == nil || ptr.Equal(from, to) {
		return report.Stakes{}
	}
	return report.Stakes{Replicas: &report.Shift{From: from, To: to}}
}

// replicas returns the number in one of the fields that a Schedule splits by default.
func replicas(content map[string]any) *int64 {
	for _, field := range []string{"replicas", "maxReplicas", "completions"} {
		if count, found, _ := unstructured.NestedInt64(content, "spec", field); found {
			return &count
		}
	}
	return nil
}

// LosesData reports whether a change to an object deletes what no manifest brings back.
func LosesData(object *unstructured.Unstructured, action report.Action, shift *report.Shift) bool {
	if action == report.Deleted || action == report.Recreated {
		return manifest.HoldsData(object)
	}
	return shift != nil && ptr.Deref(shift.To, 1) < ptr.Deref(shift.From, 1) && manifest.LosesClaimsWhenScaled(object.Object)
}

// gravity has the kinds of notice, the gravest first.
var gravity = []report.NoticeKind{
	report.NoticeData, report.NoticeKind(report.Renamed), report.NoticeKind(report.Retargeted), report.NoticeKind(report.Leaves), report.NoticeKind(report.Joins),
	report.NoticeMoves, report.NoticeDeleted, report.NoticeRecreated, report.NoticeReleased, report.NoticeReplicas,
}

// Notices returns what a reviewer of a diff could miss, each thing once.
func Notices(result report.Fleet) (notices []report.Notice) {
	type subject struct {
		kind     report.NoticeKind
		id       manifest.ID
		from, to int64
		// twin tells apart the objects of one cluster that differ only in their namespace.
		twin int
	}
	positions := map[subject]int{}
	add := func(cluster string, notice report.Notice, object *report.Object) {
		s := subject{kind: notice.Kind}
		if object != nil {
			s.id = anywhere(*object)
			notice.Object = &report.Object{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
		}
		if shift := notice.Replicas; shift != nil {
			s.from, s.to = ptr.Deref(shift.From, -1), ptr.Deref(shift.To, -1)
		}
		for ; ; s.twin++ {
			i, known := positions[s]
			if !known {
				notice.Clusters = []string{cluster}
				positions[s], notices = len(notices), append(notices, notice)
				return
			}
			if named := notices[i].Clusters; named[len(named)-1] != cluster {
				notices[i].Clusters = append(named, cluster)
				return
			}
		}
	}
	arrivals := arrivalsIn(result)
	for _, cluster := range result.Clusters {
		if cluster.Change != "" {
			add(cluster.Name, report.Notice{Kind: report.NoticeKind(cluster.Change)}, nil)
		}
		for i := range cluster.Objects {
			for _, notice := range noticesOf(cluster.Objects[i], arrivals) {
				add(cluster.Name, notice, &cluster.Objects[i])
			}
		}
	}
	slices.SortStableFunc(notices, func(a, b report.Notice) int { return slices.Index(gravity, a.Kind) - slices.Index(gravity, b.Kind) })
	return notices
}

// anywhere is an object's identity across clusters, each of which may have a namespace of its own.
func anywhere(object report.Object) manifest.ID {
	id := object.ID()
	id.Namespace = ""
	return id
}

// arrivalsIn returns the clusters that gain an object. One that only moves it to another namespace gains nothing.
func arrivalsIn(result report.Fleet) map[manifest.ID][]string {
	arrivals := map[manifest.ID][]string{}
	for _, cluster := range result.Clusters {
		gained := map[manifest.ID]int{}
		for _, object := range cluster.Objects {
			if object.Action == report.Created && object.Hook == "" {
				gained[anywhere(object)]++
			} else if object.Leaving() {
				gained[anywhere(object)]--
			}
		}
		for id, count := range gained {
			if count > 0 {
				arrivals[id] = append(arrivals[id], cluster.Name)
			}
		}
	}
	return arrivals
}

func noticesOf(object report.Object, arrivals map[manifest.ID][]string) (notices []report.Notice) {
	if !object.Action.Changes() || object.Hook != "" {
		return nil
	}
	if object.LosesData {
		notices = append(notices, report.Notice{Kind: report.NoticeData})
	}
	switch to := arrivals[anywhere(object)]; {
	case object.Action == report.Deleted && to != nil:
		notices = append(notices, report.Notice{Kind: report.NoticeMoves, To: to})
	case object.Action == report.Deleted:
		notices = append(notices, report.Notice{Kind: report.NoticeDeleted})
	case object.Action == report.Released:
		notices = append(notices, report.Notice{Kind: report.NoticeReleased})
	case object.Action == report.Recreated:
		notices = append(notices, report.Notice{Kind: report.NoticeRecreated})
	}
	if object.Replicas != nil {
		notices = append(notices, report.Notice{Kind: report.NoticeReplicas, Replicas: object.Replicas})
	}
	return notices
}
