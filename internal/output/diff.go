package output

import (
	"fmt"
	"math"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Diff prints what a reviewer could miss, and then each change once, with the clusters where it
// would be made. What is no change goes to standard error, so standard output is empty without any.
func (p *Printer) Diff(fleet report.Fleet) {
	fleet = masked(p, fleet)
	names := nameObjects(fleet)
	p.tellAsIs(p.out, paragraphs(p.out.fit(p.out.notices(fleet)), p.out.diffs(fleet, names)))
	p.tell(p.err, p.err.asides(fleet, names))
}

// PastChanges prints what a revision changed, after a blank line.
func (p *Printer) PastChanges(fleet report.Fleet) {
	fleet = masked(p, fleet)
	names, s := nameObjects(fleet), p.out
	for _, d := range differencesIn(fleet, names) {
		subject := s.paint(bold, d.object) + " was "
		if d.alike != nil {
			subject = s.paint(bold, d.object) + d.andAlike() + " were "
		}
		p.tellAsIs(s, "\n"+s.fit(subject+s.paint(actionColour(d.action), string(d.action))+" on "+d.clusters+"\n")+s.body(d))
	}
	p.tell(p.err, p.err.troubles(fleet, names))
}

// DiffStat is Diff with one line for each change.
func (p *Printer) DiffStat(fleet report.Fleet) {
	fleet = masked(p, fleet)
	names := nameObjects(fleet)
	differences := differencesIn(fleet, names)
	if len(differences) > 0 || len(fleet.Notices) > 0 {
		p.tell(p.out, paragraphs(p.out.notices(fleet), p.out.list(p.out.stat(differences)), summary(fleet, differences)+"\n"))
	}
	p.tell(p.err, p.err.asides(fleet, names))
}

// asides lists what is no change: stale objects, notes, warnings and failures.
func (s stream) asides(fleet report.Fleet, names objectNames) string {
	return s.changes(fleet, names, "", func(object report.Object) bool {
		return object.Action == report.Stale || object.Action == report.Unchanged && object.Message != ""
	}) + s.troubles(fleet, names)
}

func (s stream) notices(fleet report.Fleet) string {
	if len(fleet.Notices) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(s.paint(bold, noticesTitle+":") + "\n")
	for _, line := range noticeLines(fleet, math.MaxInt, escape) {
		text.WriteString("  " + s.paint(yellow, "!") + " " + line + "\n")
	}
	return text.String()
}

func (s stream) diffs(fleet report.Fleet, names objectNames) string {
	var blocks []string
	for _, d := range differencesIn(fleet, names) {
		heading := s.paint(bold, d.object) + d.andAlike() + " " + s.paint(actionColour(d.action), d.verb()) + " on " + d.clusters
		blocks = append(blocks, s.fit(heading+"\n")+s.body(d))
	}
	return paragraphs(blocks...)
}

// body is a change's causes, note and text.
func (s stream) body(d difference) string {
	var text strings.Builder
	for _, remark := range d.remarks() {
		text.WriteString(Wrap("# "+remark, s.columns(), "#   ") + "\n")
	}
	for line := range strings.Lines(d.diff) {
		text.WriteString(s.paint(diffColour(line), escape(strings.TrimSuffix(line, "\n"))) + "\n")
	}
	return text.String()
}

func (s stream) stat(differences []difference) (rows [][]string) {
	for _, d := range differences {
		rows = append(rows, []string{d.object + d.andAlike(), s.paint(actionColour(d.action), string(d.action)), d.size(), d.clusters})
	}
	return rows
}

// summary counts the changes, and never lets a cluster that failed pass for one without any.
func summary(fleet report.Fleet, differences []difference) string {
	var changed, failed, suspended, withSuspendedApps, frozen int
	for _, cluster := range fleet.Clusters {
		if cluster.Differs() {
			changed++
		}
		if cluster.Failed() {
			failed++
		}
		if cluster.Suspension != nil {
			suspended++
		}
		if cluster.Frozen() {
			frozen++
		}
		if cluster.HasSuspendedApps {
			withSuspendedApps++
		}
	}
	text := fmt.Sprintf("%s to objects; %d of %s would change",
		plural(countChanges(differences), "change"), changed, plural(len(fleet.Clusters), "cluster"))
	if suspended > 0 {
		text += fmt.Sprintf("; %d suspended, and left out", suspended)
	}
	if frozen > 0 {
		text += fmt.Sprintf("; %d frozen for now", frozen)
	}
	if withSuspendedApps > 0 {
		text += fmt.Sprintf("; suspended apps left out on %d", withSuspendedApps)
	}
	if failed > 0 {
		text += fmt.Sprintf("; %d failed, so this is incomplete", failed)
	} else if changed == 0 && suspended == 0 && withSuspendedApps == 0 {
		return "No change on " + plural(len(fleet.Clusters), "cluster")
	}
	return text
}

func diffColour(line string) colour {
	switch line[0] {
	case '+':
		return green
	case '-':
		return red
	case '@':
		return cyan
	default:
		return plain
	}
}
