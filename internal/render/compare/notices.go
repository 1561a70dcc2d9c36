package compare

import (
	"encoding/json"
	"slices"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// gravity has the kinds of notice, the gravest first.
var gravity = []report.NoticeKind{
	report.NoticeData, report.NoticeNarrows, report.NoticeRegenerated,
	report.NoticeKind(report.Renamed), report.NoticeKind(report.Retargeted), report.NoticeKind(report.Leaves), report.NoticeKind(report.Joins),
	report.NoticeMoves, report.NoticeDeleted, report.NoticeRecreated, report.NoticeReleased, report.NoticeHandedOver,
	report.NoticeHook, report.NoticeRestarts, report.NoticeReplicas,
}

// Notices returns what a reviewer of a diff could miss, each thing once.
func Notices(result report.Fleet) (notices []report.Notice) {
	type subject struct {
		kind report.NoticeKind
		id   manifest.ID
		// details are all else that the notice says.
		details string
		// twin tells apart the objects of one cluster that differ only in their namespace.
		twin int
	}
	positions := map[subject]int{}
	add := func(cluster string, notice report.Notice, object *report.Object) {
		details, _ := json.Marshal(notice) // It has only texts and numbers.
		s := subject{kind: notice.Kind, details: string(details)}
		if object != nil {
			s.id = anywhere(*object)
			notice.Object = &report.Object{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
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
	return GravestFirst(notices)
}

// GravestFirst sorts some notices, and keeps the order of those of one kind.
func GravestFirst(notices []report.Notice) []report.Notice {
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
	// That is also what a CRD is refused for.
	if object.Narrows != nil {
		notices = append(notices, report.Notice{Kind: report.NoticeNarrows, Stakes: report.Stakes{Narrows: object.Narrows}})
	}
	if !object.Action.Changes() {
		return notices
	}
	if object.Regenerated != nil {
		notices = append(notices, report.Notice{Kind: report.NoticeRegenerated, Stakes: report.Stakes{Regenerated: object.Regenerated}})
	}
	if kind := object.ID().GroupKind(); object.Hook != "" && (kind == manifest.Job || kind == manifest.Pod) {
		notices = append(notices, report.Notice{Kind: report.NoticeHook, Event: object.Hook})
	}
	if object.Hook != "" {
		return notices
	}
	if object.Restart != nil {
		notices = append(notices, report.Notice{Kind: report.NoticeRestarts, Stakes: report.Stakes{Restart: object.Restart}})
	}
	if object.LosesData {
		notices = append(notices, report.Notice{Kind: report.NoticeData})
	}
	switch to := arrivals[anywhere(object)]; {
	case object.Action == report.Deleted && to != nil:
		notices = append(notices, report.Notice{Kind: report.NoticeMoves, To: to})
	case object.Action == report.Deleted:
		notices = append(notices, report.Notice{Kind: report.NoticeDeleted})
	case object.HandedTo != "":
		notices = append(notices, report.Notice{Kind: report.NoticeHandedOver, App: object.HandedTo})
	case object.Action == report.Released:
		notices = append(notices, report.Notice{Kind: report.NoticeReleased})
	case object.Action == report.Recreated:
		notices = append(notices, report.Notice{Kind: report.NoticeRecreated})
	}
	if object.Replicas != nil {
		notices = append(notices, report.Notice{Kind: report.NoticeReplicas, Stakes: report.Stakes{Replicas: object.Replicas}})
	}
	return notices
}
