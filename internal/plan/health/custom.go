package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// reading is what a rule makes of a status.
type reading struct {
	// understood is set if the rule found anything that it knows, good or bad.
	understood bool
	// objection is the first reason that it found against Ready.
	objection string
}

func (r *reading) object(why string) { r.add(reading{true, why}) }

func (r *reading) add(other reading) {
	r.understood, r.objection = r.understood || other.understood, cmp.Or(r.objection, other.objection)
}

// ofCustom judges a custom resource: by the general rules, and then by what else its kind needs.
func ofCustom(live *unstructured.Unstructured, reportsStatus bool, habits habits) Health {
	switch {
	case blank(live) && habits.silent:
		return ready("")
	case lags(live):
		return notObserved()
	case blank(live) && reportsStatus:
		return progressing(unreported)
	}
	return habits.refine(byGeneralRules(live), live)
}

// byGeneralRules calls only a stalled object Failed. Operators retry after most
// errors, and a phase may still be that of the spec before.
func byGeneralRules(live *unstructured.Unstructured) Health {
	all := conditionsOf(live)
	stalled, reconciling := all.first(string(status.ConditionStalled)), all.first(string(status.ConditionReconciling))
	summary := all.summary()
	switch {
	case stalled.holds() && !stalled.stale:
		return failed(stalled.String())
	case stalled.holds(), summary.stale:
		return notObserved()
	case reconciling.holds():
		return progressing(reconciling.String())
	case summary.name == "Available" && number(live, 1, "spec", "replicas") == 0:
		// Nothing is available, and nothing is meant to be.
		all = slices.DeleteFunc(all, func(c condition) bool { return c == summary })
	case summary.name != "" && !summary.holds():
		return progressing(summary.String())
	}

	fields, _ := field(live, "status").(map[string]any)
	r := readFields(fields, "")
	r.add(all.read())
	// A Ready condition has already weighed the parts and the counts.
	if summary.name != "Ready" {
		r.add(readParts(live, fields, "", partDepth))
		r.add(readCounts(live))
	}
	if r.objection != "" {
		return progressing(r.objection)
	}
	return Health{State: report.StateReady, unjudged: !r.understood && !blank(live)}
}

// aside reports whether a field is about the past, the spec or an outside system.
func aside(key string) bool {
	return key == "conditions" || key == "atProvider" || asideWords.HasAny(wordsOf(key)...)
}

var (
	asideWords = wordSet("desired events history last previous recent spec target")
	phaseWords = wordSet("health phase state status")
	// These hold text only while something is wrong.
	errorFields = wordSet("error errMsg errorDescription errorMessage errorReason failureMessage failureReason")
	flagFields  = wordSet("available healthy ready readyToUse")
)

// readFields reads the phases, flags, errors and counts of a status, or of its part at a path.
func readFields(fields map[string]any, path string) (r reading) {
	message, _ := fields["message"].(string)
	reason, _ := fields["reason"].(string)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		found := neutral
		switch value := fields[key].(type) {
		case bool:
			if flagFields.Has(key) && value {
				found = good
			} else if flagFields.Has(key) {
				found = faulty
			}
		case int64:
			// A count such as readyInstances, beside instances.
			if whole, ok := strings.CutPrefix(key, "ready"); ok && whole != "Replicas" {
				total, counted := fields[strings.ToLower(whole)].(int64)
				r.understood = r.understood || counted
				if value < total {
					r.object(fmt.Sprintf("%s%s is %d of %d", path, key, value, total))
				}
			}
		case string:
			if errorFields.Has(key) && value != "" {
				found = faulty
			} else if words := wordsOf(key); len(words) > 0 && phaseWords.Has(words[len(words)-1]) && !aside(key) {
				found = toneOfPhase(value)
			}
		}
		r.understood = r.understood || found != neutral
		if found == busy || found == faulty {
			r.object(join(": ", fmt.Sprintf("%s%s is %v", path, key, fields[key]), cmp.Or(message, reason)))
		}
	}
	return r
}

// partDepth reaches a status that is kept for each of several controllers.
const partDepth = 2

// readParts reads what a status keeps for each parent, listener or component.
func readParts(live *unstructured.Unstructured, fields map[string]any, path string, depth int) (r reading) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if depth == 0 || aside(key) {
			continue
		}
		switch value := fields[key].(type) {
		case map[string]any:
			r.add(readFields(value, path+key+"."))
			r.add(readPartConditions(live, value, path+key))
			r.add(readParts(live, value, path+key+".", depth-1))
		case []any:
			// The phases in a list are often those of past attempts, so only conditions count.
			for _, item := range value {
				part, _ := item.(map[string]any)
				r.add(readPartConditions(live, part, strings.TrimSpace(path+key+" "+nameOfPart(part))))
			}
		}
	}
	return r
}

func readPartConditions(live *unstructured.Unstructured, part map[string]any, title string) reading {
	all := conditionsIn(part, live.GetGeneration())
	if all.summary().stale && formerParent(live, part) {
		return reading{}
	}
	r := all.read()
	if r.objection != "" {
		r.objection = title + ": " + r.objection
	}
	return r
}

func nameOfPart(part map[string]any) string {
	for _, path := range [][]string{{"parentRef", "name"}, {"ancestorRef", "name"}, {"name"}} {
		if name, _, _ := unstructured.NestedString(part, path...); name != "" {
			return name
		}
	}
	return ""
}

// formerParent reports whether an entry is for a parent that a route no longer
// names. No controller will bring that up to date.
func formerParent(live *unstructured.Unstructured, part map[string]any) bool {
	parent, ok := part["parentRef"].(map[string]any)
	named, _ := field(live, "spec", "parentRefs").([]any)
	return ok && !slices.ContainsFunc(named, func(item any) bool {
		ref, _ := item.(map[string]any)
		return fmt.Sprint(ref["name"], ref["sectionName"]) == fmt.Sprint(parent["name"], parent["sectionName"])
	})
}

// readCounts reads the counts that operators borrow from the built-in workloads.
func readCounts(live *unstructured.Unstructured) (r reading) {
	desired := number(live, number(live, number(live, 0, "status", "desiredNumberScheduled"), "status", "replicas"), "spec", "replicas")
	for _, name := range []string{
		"readyReplicas", "availableReplicas", "updatedReplicas", "updatedReadyReplicas", "numberReady", "updatedNumberScheduled",
	} {
		count, counted := field(live, "status", name).(int64)
		r.understood = r.understood || counted
		if counted && count < desired {
			r.object(fmt.Sprintf("%s is %d of %d", name, count, desired))
		}
	}
	return r
}
