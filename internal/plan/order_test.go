package plan

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func everyPhase() []*thing {
	return []*thing{
		object("ValidatingWebhookConfiguration/hook"), object("APIService/api"), object("Deployment/ns/web"), object("Widget/ns/custom"),
		object("ConfigMap/ns/config"), object("Role/ns/role"), object("Namespace/home"), object("Namespace/ns"), object("CustomResourceDefinition/crd"),
	}
}

func TestOrder(t *testing.T) {
	written := func(things ...*thing) string { return sequence(Make(cluster(things...), run).Writes) }
	equal(t, "writes", written(everyPhase()...), "home ns crd | role | config | web custom | hook api")
	equal(t, "removals", sequence(removed(Removal{AllowDataLoss: true}, Surroundings{}, everyPhase()...)), "hook api | custom | web | config | role | ns crd | home")
	equal(t, "a token follows its account", written(object("Secret/ns/token", files("type", "kubernetes.io/service-account-token")), object("ServiceAccount/ns/account"), object("Secret/ns/plain")), "account plain | token")
	equal(t, "a Namespace joins the lowest stage", written(object("Secret/ns/plain"), object("Job/ns/migrate", stage("-1")), object("Namespace/ns"), object("Namespace/late", stage("1"))), "ns | migrate | plain | late")
}

func TestWhatWaitsForACRD(t *testing.T) {
	things := append(everyPhase(), object("Secret/ns/later", stage("1")))
	waiting := slices.DeleteFunc(Make(cluster(things...), run).Writes, func(op Operation) bool { return !op.WaitsForCRDsOf(0) })
	equal(t, "the writes that wait", sequence(waiting), "web custom | hook api | later")
}

func TestStagesAreWrittenUpwardAndRemovedDownward(t *testing.T) {
	check(t, func(t *rapid.T) {
		var things []*thing
		stageOf, last := map[string]int{}, -2
		for i, n := range rapid.SliceOfN(rapid.IntRange(-2, 2), 1, 10).Draw(t, "stages") {
			kind := rapid.SampledFrom([]string{"Secret", "Role", "Deployment", "Widget"}).Draw(t, "kind")
			things = append(things, object(fmt.Sprintf("%s/ns/%d", kind, i), stage(strconv.Itoa(n))))
			stageOf[strconv.Itoa(i)], last = n, max(last, n)
		}
		writes := Make(cluster(things...), run).Writes
		for direction, operations := range map[int][]Operation{1: writes, -1: removed(Removal{}, Surroundings{}, things...)} {
			var stages []int
			for _, batch := range Batches(operations) {
				for _, op := range batch {
					stages = append(stages, direction*stageOf[op.ID().Name])
					if stageOf[op.ID().Name] != stageOf[batch[0].ID().Name] {
						t.Fatalf("a batch mixes stages: %s", sequence(operations))
					}
				}
			}
			if !slices.IsSorted(stages) || len(stages) != len(things) || len(verbsByName(operations)) != len(things) {
				t.Fatalf("%s is not each object once, by stage", sequence(operations))
			}
		}
		for _, op := range writes {
			if op.Awaited != (stageOf[op.ID().Name] < last) {
				t.Fatalf("%s: awaited is %t, and the last stage is %d", op.ID(), op.Awaited, last)
			}
		}
	})
}

func TestOnlyWebhooksAndAPIServicesIntercept(t *testing.T) {
	for _, o := range everyPhase() {
		id := o.Wanted.ID()
		equal(t, id.String(), IsInterceptor(id), id.Name == "hook" || id.Name == "api")
	}
}
