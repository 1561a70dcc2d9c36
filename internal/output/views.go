package output

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// none fills a cell that does not apply.
const none = "-"

// unreadyStates are the states other than Ready, the worst first.
var unreadyStates = []report.State{
	report.StateFailed, report.StateUnknown, report.StateMissing, report.StateTerminating, report.StateProgressing,
}

func stateColour(state report.State) colour {
	switch state {
	case report.StateReady:
		return green
	case report.StateProgressing, report.StateTerminating:
		return yellow
	default:
		return red
	}
}

func lower(state report.State) string { return strings.ToLower(string(state)) }

// tally sums up objects: one, those of a cluster, or one across the clusters.
type tally struct {
	// objects counts those of the files, and leaving the others, whose health is of no account.
	objects, leaving int
	syncs            map[report.Sync]int
	states           map[report.State]int
	// ready and desired count the replicas of the workloads that could be read.
	workloads      int
	ready, desired int64
}

func (t *tally) add(cluster report.Cluster, object report.Object) {
	if t.states == nil {
		t.states, t.syncs = map[report.State]int{}, map[report.Sync]int{}
	}
	t.syncs[syncOf(cluster, object)]++
	if object.Leaving() {
		t.leaving++
		return
	}
	state := stateOf(cluster, object)
	t.objects++
	t.states[state]++
	if ready, desired, ok := replicasOf(cluster, object); ok {
		t.workloads++
		t.ready += ready
		t.desired += desired
	}
}

// stateOf lets nothing on a cluster that failed pass for Ready.
func stateOf(cluster report.Cluster, object report.Object) report.State {
	if object.State == "" || cluster.Error != "" && object.State == report.StateReady {
		return report.StateUnknown
	}
	return object.State
}

func replicasOf(cluster report.Cluster, object report.Object) (ready, desired int64, ok bool) {
	state := stateOf(cluster, object)
	if object.Ready == nil || object.Desired == nil || state == report.StateUnknown || state == report.StateMissing {
		return 0, 0, false
	}
	return *object.Ready, *object.Desired, true
}

func (t *tally) worst() report.State {
	for _, state := range unreadyStates {
		if t.states[state] > 0 {
			return state
		}
	}
	return report.StateReady
}

func (t *tally) readyObjects() string {
	if t.objects == 0 && t.leaving > 0 {
		return none
	}
	return fmt.Sprintf("%d/%d", t.states[report.StateReady], t.objects)
}

func (t *tally) readyReplicas() string {
	if t.workloads == 0 {
		return none
	}
	return fmt.Sprintf("%d/%d", t.ready, t.desired)
}

// total is the matrix's sum. Replicas say nothing of the clusters that have none
// to count, or of a rollout at full strength, so those are spelled out.
func (t *tally) total() string {
	if t.workloads == 0 {
		return t.readyObjects()
	}
	text := t.readyReplicas()
	for _, state := range unreadyStates {
		if n := t.states[state]; n > 0 && (state != report.StateProgressing || t.ready >= t.desired) {
			text += fmt.Sprintf(", %d %s", n, lower(state))
		}
	}
	return text
}

// summary is the one state of all the objects, or counts of those not Ready.
func (t *tally) summary() string {
	if t.objects == 0 && t.leaving > 0 {
		return none
	}
	if worst := t.worst(); t.states[worst] == t.objects {
		return string(worst)
	}
	var parts []string
	for _, state := range unreadyStates {
		if n := t.states[state]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	return strings.Join(parts, ", ")
}

// row is one object across the fleet.
type row struct {
	name string
	tally
	placed []placed
}

// placed is an object on the cluster with an index.
type placed struct {
	cluster int
	object  *report.Object
}

func rowsOf(fleet report.Fleet, names objectNames) []*row {
	var rows []*row
	byName := map[string]*row{}
	for i, cluster := range fleet.Clusters {
		for j, object := range cluster.Objects {
			name := names.of(object)
			r := byName[name]
			if r == nil {
				r = &row{name: name}
				byName[name] = r
				rows = append(rows, r)
			}
			r.add(cluster, object)
			r.placed = append(r.placed, placed{i, &cluster.Objects[j]})
		}
	}
	return rows
}

func (s stream) fittingView(fleet report.Fleet, names objectNames) table {
	rows := rowsOf(fleet, names)
	// The header alone rules out a large fleet, before its matrix is built.
	if width, _ := s.size(); s.matrixView(fleet, nil).width() <= width {
		if matrix := s.matrixView(fleet, rows); matrix.width() <= width {
			return matrix
		}
	}
	return s.objectsView(fleet, rows)
}

func (s stream) matrixView(fleet report.Fleet, rows []*row) table {
	header := []string{"OBJECT", "TOTAL"}
	for _, cluster := range fleet.Clusters {
		header = append(header, escape(cluster.Name))
	}
	t := table{header}
	for _, r := range rows {
		cells := []string{r.name, s.paint(stateColour(r.worst()), r.total())}
		for range fleet.Clusters {
			cells = append(cells, none)
		}
		for _, on := range r.placed {
			cells[2+on.cluster] = s.matrixCell(fleet.Clusters[on.cluster], *on.object)
		}
		t = append(t, cells)
	}
	return t
}

func (s stream) matrixCell(cluster report.Cluster, object report.Object) string {
	state := stateOf(cluster, object)
	ready, desired, counted := replicasOf(cluster, object)
	text := lower(state)
	switch {
	case object.Leaving() && cluster.Error == "":
		return s.paint(yellow, "stale")
	case counted && (state == report.StateReady || state == report.StateProgressing && ready < desired):
		text = fmt.Sprintf("%d/%d", ready, desired)
	case counted:
		text = fmt.Sprintf("%d/%d, %s", ready, desired, text)
	case state == report.StateReady:
		text = "ok"
	}
	tint := stateColour(state)
	// What is missing is out of sync too, and needs no second word.
	if outOfSync(cluster, object) && state != report.StateMissing {
		text += ", " + strings.ToLower(string(object.Sync))
		if tint == green {
			tint = yellow
		}
	}
	return s.paint(tint, text)
}

func (s stream) objectsView(fleet report.Fleet, rows []*row) table {
	t := table{{"OBJECT", "CLUSTERS", "REPLICAS", "STATE", "SYNC"}}
	for _, r := range rows {
		t = append(t, []string{r.name, r.readyObjects(), r.readyReplicas(), s.paint(stateColour(r.worst()), r.summary()), s.syncCell(&r.tally)})
	}
	return t.syncIfAny(fleet)
}

func (s stream) clustersView(fleet report.Fleet) table {
	t := table{{"CLUSTER", "OBJECTS", "REPLICAS", "STATE", "SYNC"}}
	for _, cluster := range fleet.Clusters {
		var sum tally
		for _, object := range cluster.Objects {
			sum.add(cluster, object)
		}
		state := s.paint(stateColour(sum.worst()), sum.summary())
		if cluster.Error != "" {
			state = s.paint(red, string(report.StateUnknown))
		}
		t = append(t, []string{escape(cluster.Name), sum.readyObjects(), sum.readyReplicas(), state, s.syncCell(&sum)})
	}
	return t.syncIfAny(fleet)
}

func (s stream) detailView(fleet report.Fleet, names objectNames) table {
	// The problem lines below the table have the whole text.
	const maxMessageWidth = 100
	t := table{{"CLUSTER", "NAMESPACE", "OBJECT", "REPLICAS", "STATE", "SYNC", "MESSAGE"}}
	for _, cluster := range fleet.Clusters {
		for _, object := range cluster.Objects {
			var one tally
			one.add(cluster, object)
			t = append(t, []string{
				escape(cluster.Name), cmp.Or(escape(object.Namespace), none), names.of(object), one.readyReplicas(),
				s.paint(stateColour(one.worst()), one.summary()), s.syncCell(&one), clip(firstLine(object.Message), maxMessageWidth),
			})
		}
	}
	return t.syncIfAny(fleet)
}
