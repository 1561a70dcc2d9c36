package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

func TestRemovalOfOneObject(t *testing.T) {
	id := idOf(config)
	for name, c := range map[string]struct {
		object    *thing
		removal   Removal
		want      Verb
		untouched bool
	}{
		"ours":                     {object(config), Removal{}, Delete, true},
		"only our label is left":   {object(config, unmanaged), Removal{}, Delete, true},
		"only our manager is left": {object(config, unlabelled), Removal{}, Delete, true},
		"keep":                     {object(config, keep), Removal{}, Release, false},
		"Helm's keep":              {object(config, annotated("helm.sh/resource-policy", "keep")), Removal{}, Release, false},
		"keep in the files":        {object(config), Removal{Kept: sets.New(id)}, Release, false},
		"two federations":          {object(config, shared), Removal{}, Release, false},
		"borrowed, by its label":   {object(config, labelled(record.Borrowed)), Removal{}, Release, false},
		"borrowed, by the record":  {object(config, func(o *thing) { o.entry.Borrowed = true }), Removal{}, Release, false},
		"orphaned":                 {object(config), Removal{Orphan: true}, Release, false},
		"replaced by a copy":       {object(config, uid("other")), Removal{}, Release, true},
		"taken over":               {object(config, unmanaged, unlabelled), Removal{}, Release, true},
		"a claim":                  {object("PersistentVolumeClaim/ns/a"), Removal{}, Hold, true},
		"a volume":                 {object("PersistentVolume/a"), Removal{}, Hold, true},
		"a Namespace":              {object("Namespace/a"), Removal{}, Hold, true},
		"a CRD":                    {object("CustomResourceDefinition/a"), Removal{}, Hold, true},
		"it deletes its claims":    {object(database, live("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Delete")), Removal{}, Hold, true},
		"data loss allowed":        {object("PersistentVolumeClaim/ns/a"), Removal{AllowDataLoss: true}, Delete, true},
		"moving":                   {object(config), Removal{Holds: map[manifest.ID]Stay{id: ForNow("wait")}}, Hold, true},
		"stale only since":         {object(config), Removal{Only: sets.New[manifest.ID]()}, Hold, true},
		"stale all along":          {object(config), Removal{Only: sets.New(id)}, Delete, true},
		"confirmed":                {object(config), Removal{Approved: Approval{id: {Verb: Delete, UID: config}}}, Delete, true},
		"not confirmed":            {object(config), Removal{Approved: Approval{}}, Hold, true},
		"a predecessor confirmed":  {object(config), Removal{Approved: Approval{id: {Verb: Delete, UID: "earlier"}}}, Hold, true},
		"confirmed as a write":     {object(config), Removal{Approved: Approval{id: {Verb: Update, UID: config}}}, Hold, true},
		"confirmed as a release":   {object(config), Removal{Approved: Approval{id: {Verb: Release, UID: config}}}, Release, false},
		"kept after the prompt":    {object(config, keep), Removal{Approved: Approval{id: {Verb: Delete, UID: config}}}, Release, false},
	} {
		op := removed(c.removal, Surroundings{}, c.object)[0]
		equal(t, name, op.Verb, c.want)
		equal(t, name+", has no patch", op.Body == nil, c.untouched)
		equal(t, name+", conditional", op.Requires == Unchanged(c.object.Live), c.want != Hold)
	}
}

func TestAReleaseDropsOnlyOurMarks(t *testing.T) {
	patch := text(removed(Removal{}, Surroundings{}, object(config, shared))[0].Body)
	if !strings.Contains(patch, text(shop.Label())+":null") || !strings.Contains(patch, rival.Manager()) || strings.Contains(patch, text(shop.Manager())) {
		t.Errorf("got %s", patch)
	}
}

func TestRemovalOfContainers(t *testing.T) {
	const namespace, crd = "Namespace/ns", "CustomResourceDefinition/ns"
	widget, elsewhere, unknown := idOf("Widget/ns/w"), idOf("Secret/other/s"), errors.New("forbidden")
	for name, c := range map[string]struct {
		around               Surroundings
		namespace, crd, home Verb
	}{
		"empty":                     {Surroundings{}, Delete, Delete, Delete},
		"still needed":              {Surroundings{Wanted: []manifest.ID{widget}}, Hold, Hold, Hold},
		"only the record is needed": {Surroundings{Wanted: []manifest.ID{elsewhere}}, Delete, Delete, Hold},
		"released earlier":          {Surroundings{Released: map[manifest.ID]error{widget: nil}}, Release, Release, Delete},
		"released elsewhere":        {Surroundings{Released: map[manifest.ID]error{elsewhere: nil}}, Delete, Delete, Delete},
		"released and unreadable":   {Surroundings{Released: map[manifest.ID]error{widget: unknown}}, Refuse, Refuse, Hold},
		"another record":            {Surroundings{Neighbours: map[string]Neighbour{"ns": {Name: "rival"}}}, Release, Delete, Delete},
		"perhaps another record":    {Surroundings{Neighbours: map[string]Neighbour{"ns": {Err: unknown}}}, Refuse, Delete, Hold},
	} {
		for container, want := range map[string]Verb{namespace: c.namespace, crd: c.crd} {
			equal(t, name+", "+container, removed(Removal{AllowDataLoss: true}, c.around, object(container))[0].Verb, want)
		}
		equal(t, name+", home", verbsByName(removed(Removal{AllowDataLoss: true}, c.around, object("Namespace/home"), object(namespace)))["home"], c.home)
	}
}

func TestAWaitingWorkloadHoldsAllThatIsStale(t *testing.T) {
	for waiting, want := range map[string]Verb{"Deployment/ns/w": Hold, "Widget/ns/w": Hold, "Secret/ns/w": Delete} {
		o := object(waiting)
		if o.Live.GetKind() == "Deployment" {
			live("spec.template.spec.containers", []any{map[string]any{"name": "app"}})(o)
		}
		equal(t, waiting, verbsByName(removed(Removal{Holds: map[manifest.ID]Stay{idOf(waiting): ForNow("wait")}}, Surroundings{}, o,
			object(config)))["a"], want)
	}
}

func TestOnlyWhatIsOursAloneIsDeleted(t *testing.T) {
	protections := []edit{keep, shared, labelled(record.Borrowed), uid("other")}
	check(t, func(t *rapid.T) {
		removal := Removal{AllowDataLoss: rapid.Bool().Draw(t, "allow data loss")}
		things, deletes := []*thing{object("Namespace/ns")}, map[string]bool{"ns": removal.AllowDataLoss}
		for i := range rapid.IntRange(0, 5).Draw(t, "objects") {
			kind := rapid.SampledFrom([]string{"Secret", "Widget", "PersistentVolumeClaim"}).Draw(t, "kind")
			o, drawn := object(fmt.Sprintf("%s/ns/%d", kind, i)), rapid.SliceOfN(rapid.IntRange(0, 3), 0, 2).Draw(t, "protections")
			for _, n := range drawn {
				protections[n](o)
			}
			goes := len(drawn) == 0 && (kind != "PersistentVolumeClaim" || removal.AllowDataLoss)
			things, deletes[o.Live.GetName()], deletes["ns"] = append(things, o), goes, deletes["ns"] && goes
		}
		got := verbsByName(removed(removal, Surroundings{}, rapid.Permutation(things).Draw(t, "order")...))
		for name, want := range deletes {
			if (got[name] == Delete) != want {
				t.Fatalf("%s: got %q; to be deleted: %t", name, got[name], want)
			}
		}
	})
}
