package plan

import (
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
)

func TestAStaleObjectInTheWayIsNamed(t *testing.T) {
	const old, allocated = "Service/ns/old", "provided port is already allocated"
	port := func(n int64) edit { return both("spec.ports", []any{map[string]any{"nodePort": n}}) }
	address, headless := both("spec.clusterIP", "10.0.0.1"), both("spec.clusterIP", "None")
	for name, c := range map[string]struct {
		refused, stale *thing
		refusal, want  string
	}{
		"its node port":          {object(service, port(30080)), object(old, port(30080)), allocated, "the stale service/old still holds node port 30080"},
		"its address":            {object(service, address), object(old, address), allocated, "the stale service/old still holds address 10.0.0.1"},
		"another node port":      {object(service, port(30080)), object(old, port(30081)), allocated, ""},
		"both are headless":      {object(service, headless), object(old, headless), allocated, ""},
		"another refusal":        {object(service, port(30080)), object(old, port(30080)), "forbidden", ""},
		"it has gone":            {object(service, port(30080)), object(old, port(30080), gone), allocated, ""},
		"a webhook names it":     {object("Widget/ns/a"), object("Widget/ns/old"), `the host is taken by "ns/old"`, "the stale widget/old is in its way"},
		"it names a longer name": {object("Widget/ns/a"), object("Widget/ns/old"), `the host is taken by "ns/older"`, ""},
		"it is of another kind":  {object("Widget/ns/a"), object(old), `the host is taken by "ns/old"`, ""},
	} {
		got, _, _ := strings.Cut(InTheWay(c.refused.planned(run), c.refusal, []*drift.Object{c.stale.read()}), ",")
		equal(t, name, got, c.want)
	}
}

func TestManagersLeaveAVersionThatIsNoLongerServed(t *testing.T) {
	const current, served, retired = "example.com/v1", "example.com/v1beta1", "example.com/v1alpha1"
	updated := func(manager, path, version string) edit {
		return all(theirs("new", path, "x"), lastManager("manager", manager), lastManager("operation", "Update"), lastManager("apiVersion", version))
	}
	op := object("Widget/ns/a", updated("operator", "spec.a", retired), updated("operator", "spec.b", current), updated("other", "spec.c", served)).planned(run)
	equal(t, "other versions", strings.Join(op.OtherVersions(), " "), retired+" "+served)
	patch := must(op.RetirePatch([]string{retired}))
	var entries []string
	for _, m := range managersIn(patch) {
		entries = append(entries, m.Manager+" "+m.APIVersion)
	}
	equal(t, "entries", text(entries), text([]string{shop.Manager() + " " + current, "operator " + current, "other " + served}))
	for path, want := range map[string]string{"spec.a": "operator", "spec.b": "operator", "spec.c": "other"} {
		equal(t, path, ownersIn(patch, pathOf(path)), want)
	}
}
