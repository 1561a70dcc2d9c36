package plan

import (
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestWhichFieldsAreClaimed(t *testing.T) {
	adopt, force := allowing(Permissions{Adopt: true}), allowing(Permissions{ForceConflicts: true})
	handing := Request{Federation: shop, HandedBy: func(manager string, _ manifest.ID) bool { return manager == rival.Manager() }}
	const clientSide = "kubectl-client-side-apply"
	for name, c := range map[string]struct {
		object  *thing
		request Request
		claimed bool
	}{
		"client-side applied":             {object(config, madeBy(clientSide)), run, true},
		"applied without a name":          {object(config, madeBy("kubectl-fed")), run, true},
		"client-side applied, and Helm's": {object(config, madeBy(clientSide), theirs("helm", "data.helm", "x")), run, false},
		"client-side applied, and shared": {object(config, madeBy(clientSide), shared), run, false},
		"client-side applied after us":    {object(config, changed, theirs(clientSide, "data.theirs", "x")), run, false},
		"Helm's":                          {object(config, madeBy("helm")), run, false},
		"Helm's, with force":              {object(config, madeBy("helm")), force, false},
		"Helm's, adopted":                 {object(config, madeBy("helm")), adopt, true},
		"edited by hand, adopted":         {object(config, madeBy("kubectl-edit")), adopt, true},
		"a controller's, adopted":         {object(config, madeBy("operator")), adopt, false},
		"a subresource's, adopted":        {object(config, madeBy("kubectl"), lastManager("subresource", "scale")), adopt, false},
		"another federation's":            {object(config, madeBy(rival.Manager())), run, false},
		"another federation's, adopted":   {object(config, madeBy(rival.Manager())), adopt, true},
		"handed over by another app":      {object(config, madeBy(rival.Manager())), handing, true},
		"a controller's, to be absent":    {object(config, madeBy("operator"), absent("data.theirs")), run, true},
	} {
		op := c.object.planned(c.request)
		equal(t, name+", needed", op.Claim.Needed(), c.claimed)
		equal(t, name+", needed once made", op.Claim.Made().Needed(), false)
		equal(t, name+", within reach", op.Reach().Has(pathOf("data.theirs")), c.claimed)
		if patch := must(op.ClaimPatch()); c.claimed {
			equal(t, name+", owners", ownersIn(patch, pathOf("data.theirs")), shop.Manager())
		} else {
			equal(t, name+", patch", text(patch), "null")
		}
	}
}

func TestWhatAnotherFederationHoldsIsOnlyBorrowed(t *testing.T) {
	for _, maker := range []string{"kubectl-client-side-apply", "kubectl-fed"} {
		equal(t, maker, object(config, madeBy(maker)).planned(run).Borrowed, false)
		equal(t, maker+" and another federation", object(config, madeBy(maker), shared).planned(run).Borrowed, true)
	}
}

func TestAClaimTakesNoMoreThanItMust(t *testing.T) {
	patch := must(object(config, theirs("operator", "data.goes", "x"), theirs("operator", "data.stays", "x"), absent("data.goes")).planned(run).ClaimPatch())
	equal(t, "the absent field", ownersIn(patch, pathOf("data.goes")), shop.Manager())
	equal(t, "its neighbour", ownersIn(patch, pathOf("data.stays")), "operator")

	restart := applies("kubectl-rollout", "now", "spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
	patch = must(object(workload, madeBy("helm"), restart).planned(allowing(Permissions{Adopt: true})).ClaimPatch())
	equal(t, "a restart", ownersIn(patch, restartedAt), "kubectl-rollout")
}

func TestWhatAnEditLeavesBehindIsClaimed(t *testing.T) {
	op := object(workload, toRecreate(shop.Manager())).planned(run)
	equal(t, "the default", ownersIn(must(op.ClaimPatch()), pathOf("spec.strategy.rollingUpdate.maxSurge")), shop.Manager())
	equal(t, "what displaces it", op.Displacing().String(), ".spec.strategy.type")

	account := all(containers, theirs("helm", "spec.template.spec.serviceAccountName", "a"), unowned("spec.template.spec.serviceAccount", "a"))
	op = object(workload, account, absent("spec.template.spec.serviceAccountName")).planned(run)
	equal(t, "the twin of an absent account", op.Owned().Has(pathOf("spec.template.spec.serviceAccount")), true)
}

func TestEditPatchRemovesWhatNoClaimCanReach(t *testing.T) {
	selector := theirs("operator", "spec.selector", map[string]any{"goes": "x", "stays": "x"})
	for name, c := range map[string]struct {
		object *thing
		want   string
	}{
		"an ordinary field":      {object(config, madeBy("operator"), absent("data.theirs")), "null"},
		"part of an atomic map":  {object(service, selector, absent("spec.selector.goes")), `{"spec":{"selector":{"goes":null}}}`},
		"a map that stays empty": {object("Widget/ns/a", live("spec.options.old", "x"), files("spec.options", map[string]any{})), `{"spec":{"options":{"old":null}}}`},
	} {
		equal(t, name, text(must(c.object.planned(run).EditPatch())), c.want)
	}
}
