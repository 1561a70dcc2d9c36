package health

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// condition is one entry of a list of conditions. The zero value is an absent one.
type condition struct {
	name, status, reason, message string
	// stale is set if the condition describes an older generation.
	stale bool
}

type conditions []condition

// conditionsIn reads the conditions of a status, or of a part of one.
func conditionsIn(holder map[string]any, generation int64) (all conditions) {
	entries, _ := holder["conditions"].([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		var c condition
		c.name, _ = fields["type"].(string)
		c.status = statusOf(fields["status"])
		c.reason, _ = fields["reason"].(string)
		c.message, _ = fields["message"].(string)
		observed, _ := fields["observedGeneration"].(int64)
		c.stale = observed > 0 && observed < generation
		if c.name != "" {
			all = append(all, c)
		}
	}
	return all
}

// statusOf also reads the booleans and the lower case that some operators write.
func statusOf(value any) string {
	switch value {
	case true, "true":
		return "True"
	case false, "false":
		return "False"
	}
	written, _ := value.(string)
	return written
}

func conditionsOf(live *unstructured.Unstructured) conditions {
	status, _ := field(live, "status").(map[string]any)
	return conditionsIn(status, live.GetGeneration())
}

func conditionOf(live *unstructured.Unstructured, name string) condition {
	return conditionsOf(live).first(name)
}

// first returns the condition with the first of the names that any has.
func (all conditions) first(names ...string) condition {
	for _, name := range names {
		if i := slices.IndexFunc(all, func(c condition) bool { return c.name == name }); i >= 0 {
			return all[i]
		}
	}
	return condition{}
}

// summary returns the condition that speaks for the whole. APIServices and many
// operators say Available; the Gateway API says the last two.
func (all conditions) summary() condition {
	return all.first("Ready", "Available", "Programmed", "Accepted")
}

func (c condition) holds() bool { return c.status == "True" }

func (c condition) String() string {
	return cmp.Or(join(": ", c.reason, c.message), c.name+" is "+cmp.Or(c.status, "not set"))
}

// inFull also names the condition, for one that is not the summary.
func (c condition) inFull() string {
	return join(": ", fmt.Sprintf("%s is %s", c.name, cmp.Or(c.status, "not set")), c.reason, c.message)
}

// essential are the conditions that must hold even beside a true summary. Others
// may be about a feature that is switched off.
var essential = []string{"Synced", "Healthy", "Reconciled", "Installed", "Established", "Programmed", "Accepted", "Admitted", "ResolvedRefs"}

// read judges each condition by the words of its name.
func (all conditions) read() (r reading) {
	summary := all.summary()
	vouched := summary.name == "Ready" && summary.holds()
	for _, c := range all {
		var bad bool
		// A current summary outweighs what was said of an older generation.
		superseded := c.stale && summary.name != "" && c != summary
		switch tone := toneOfName(c.name); {
		case superseded:
			continue
		case c.name == "Progressing":
			// As on a Deployment, it may stay true once all is done, so the reason decides.
			reason := toneOf(c.reason)
			bad = !vouched && (c.status == "Unknown" || c.holds() && reason != good || c.status == "False" && reason == faulty)
		case tone == faulty:
			bad = c.holds()
		case tone == busy:
			bad = c.holds() && !vouched
		case tone == good && (summary.name == "" || c == summary || slices.Contains(essential, c.name)):
			if c.stale {
				r.object(c.name + " describes an older generation")
				continue
			}
			bad = !c.holds()
		case summary.name == "" && c.status == "False" && toneOf(c.reason) == faulty:
			// The name says nothing known, but the reason does.
			bad = true
		default:
			continue
		}
		r.understood = true
		if bad {
			r.object(c.inFull())
		}
	}
	return r
}
