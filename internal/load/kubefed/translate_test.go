package kubefed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/load/kubefed"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestOtherDocumentsPassInOrder(t *testing.T) {
	var problems manifest.Problems
	given := source.NewReader(nil, &problems).Parse("f", []byte(files(
		object("v1", "Service", "b", ""), core("KubeFedConfig", "kubefed", ""), native("Cluster", "x", ""),
		object("iam.example.com/v1", "FederatedIdentity", "c", ""))))
	got := kubefed.Translate(given, &problems)
	same := func(a, b source.Document) bool { return a.Object == b.Object }
	if !slices.EqualFunc(got, []source.Document{given[0], given[2], given[3]}, same) || problems.Err() != nil {
		t.Errorf("got %v, %v", got, problems.Err())
	}
}

func TestTemplates(t *testing.T) {
	const onUS = "placement: {clusters: [{name: us}]}"
	for name, c := range map[string]struct{ files, want string }{
		"no template":                   {settings(onUS), "v1 ConfigMap map[name:a namespace:shop]"},
		"the wrapper names it":          {settings("template: {metadata: {name: b, namespace: c, labels: {k: v}}}, " + onUS), "v1 ConfigMap map[labels:map[k:v] name:a namespace:shop]"},
		"the default namespace":         {wrapper("Job", "a", onUS), "batch/v1 Job map[name:a namespace:default]"},
		"a kind with no namespace":      {wrapper("ClusterRole", "a, namespace: shop", onUS), "rbac.authorization.k8s.io/v1 ClusterRole map[name:a]"},
		"the newest stable version":     {wrapper("HorizontalPodAutoscaler", "a", onUS), "autoscaling/v2 HorizontalPodAutoscaler map[name:a namespace:default]"},
		"no removed group":              {wrapper("Ingress", "a", onUS), "networking.k8s.io/v1 Ingress map[name:a namespace:default]"},
		"a type config beats built-in":  {files(wrapper("Service", "a", onUS), typeConfig("Service", "group: serving.knative.dev, version: v1")), "serving.knative.dev/v1 Service map[name:a namespace:default]"},
		"the template beats the config": {files(typeConfig("Widget", "group: a.io, version: v1"), wrapper("Widget", "a", "template: {apiVersion: a.io/v2}, "+onUS)), "a.io/v2 Widget map[name:a namespace:default]"},
		"the same wrapper twice":        {files(settings(onUS), settings(onUS)), "v1 ConfigMap map[name:a namespace:shop]"},
		"the host's Namespace":          {files(object("v1", "Namespace", "shop, labels: {k: v}", ""), shop("clusters: [{name: us}]")), "v1 Namespace map[labels:map[k:v] name:shop]"},
		"a dump of the host": {object("v1", "List", "l", "items: ["+strings.Join([]string{
			object("types.kubefed.io/v1beta1", "FederatedSecret", "a, namespace: shop, uid: u, resourceVersion: '7', finalizers: [kubefed.io/sync-controller], labels: {k: v}",
				"status: {clusters: [{name: eu}]}, spec: {template: {metadata: {creationTimestamp: null, uid: w, finalizers: [f]}}, "+onUS+"}"),
			core("KubeFedConfig", "kubefed", "scope: Cluster"), typeConfig("Secret", "version: v1"),
			object("core.kubefed.io/v1alpha1", "PropagatedVersion", "secret-a", "status: {}"),
			object("core.kubefed.io/v1alpha1", "ClusterPropagatedVersion", "b", "status: {}"),
			object("core.kubefed.io/v1alpha1", "FederatedServiceStatus", "c", "clusterStatus: []"),
			object("types.kubefed.io/v1beta1", "FederatedJobStatus", "d", "clusterStatus: []"),
			object("multiclusterdns.kubefed.io/v1alpha1", "Domain", "e", ""),
			object("v1", "Secret", "us-token, namespace: system", "data: {token: eA==}"),
		}, ", ")+"]"), "v1 Secret map[name:a namespace:shop]"},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, mustLoad(t, c.files).each(func(o *manifest.Object) any {
				return fmt.Sprint(o.GetAPIVersion(), " ", o.GetKind(), " ", o.Object["metadata"])
			}), "us: "+c.want+"; eu:; ap:")
		})
	}
}

func TestKubeFedClusters(t *testing.T) {
	eu := mustLoad(t, settings("")).Clusters[1]
	want(t, fmt.Sprint(eu.Name, " ", eu.Context, " ", eu.Labels, " ", eu.Origin.Line), "eu eu map[region:europe tier:big] 5")
}

func TestPlacement(t *testing.T) {
	place := func(placement string) string { return settings("placement: {" + placement + "}") }
	const big, usAndAP = "clusterSelector: {matchLabels: {tier: big}}", "clusters: [{name: us}, {name: ap}]"
	for name, c := range map[string]struct{ files, want, warning string }{
		"clusters win":            {place("clusters: [{name: ap}], " + big), "us:; eu:; ap: a", ""},
		"even if empty":           {place("clusters: [], clusterSelector: {}"), "us:; eu:; ap:", ""},
		"an empty selector":       {place("clusterSelector: {}"), "us: a; eu: a; ap: a", ""},
		"as kubefedctl wrote it":  {place("clusterSelector: {matchLabels: {}}"), "us: a; eu: a; ap: a", ""},
		"labels and expressions":  {place("clusterSelector: {matchLabels: {tier: big}, matchExpressions: [{key: region, operator: NotIn, values: [europe]}]}"), "us: a; eu:; ap:", ""},
		"neither":                 {place(""), "us:; eu:; ap:", ""},
		"no placement":            {settings(""), "us:; eu:; ap:", ""},
		"an unknown cluster":      {place("clusters: [{name: us},\n {name: eu2}]"), "us: a; eu:; ap:", `2: FederatedConfigMap "a": there is no cluster "eu2" | did you mean "eu"?`},
		"no wildcard":             {place(`clusters: [{name: "*"}]`), "us:; eu:; ap:", `1: FederatedConfigMap "a": there is no cluster "*"`},
		"an unknown label":        {place("clusterSelector: {matchLabels: {\nteir: big}}"), "us:; eu:; ap:", `2: FederatedConfigMap "a": no cluster has the label "teir"`},
		"names bound a selector":  {files(place(big), shop(usAndAP)), "us: a shop; eu:; ap: shop", ""},
		"a selector bounds names": {files(place(usAndAP), shop(big)), "us: a shop; eu: shop; ap:", ""},
		"names bound names":       {files(place(usAndAP), shop("clusters: [{name: us}]")), "us: a shop; eu:; ap:", `1: FederatedConfigMap "a": there is no cluster "ap" in the placement of FederatedNamespace "shop"`},
		"a namespace on none":     {files(place(big), shop("")), "us:; eu:; ap:", ""},
		"another namespace":       {files(wrapper("ConfigMap", "a, namespace: b", everywhere), shop("")), "us: a; eu: a; ap: a", ""},
		"the Federation's namespace": {files(native("Federation", "f, namespace: shop", ""), wrapper("ConfigMap", "a", everywhere), shop(usAndAP)),
			"us: a shop; eu:; ap: a shop", ""},
		"a namesake stays put": {files(wrapper("ConfigMap", "a", everywhere), place("clusters: [{name: us}]")), "us: a a; eu: a; ap: a", ""},
		"beside native documents": {files(place(big), object("v1", "ConfigMap", "b", ""), native("Placement", "a", "clusters: {names: [ap]}"),
			native("Placement", "placement", "exclude: true, clusters: {names: [eu]}")), "us: a; eu:; ap: b", ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := mustLoad(t, c.files)
			want(t, o.field("metadata", "name"), c.want)
			wantOne(t, o.warnings, c.warning)
		})
	}
}

func patched(patches string) string {
	return settings("template: {data: {k: v}, list: [1, 2]}, placement: {clusters: [{name: us}, {name: eu}]}, overrides: [{clusterName: eu, clusterOverrides: [" + patches + "]}]")
}

func TestOverrides(t *testing.T) {
	for name, c := range map[string]struct{ patches, want string }{
		"replace is the default": {"{path: /data/k, value: w}, {path: /list/0, value: 3}", "map[k:w] [3 2]"},
		"replace sets a new key": {"{path: /data/j, value: w}", "map[j:w k:v] [1 2]"},
		"add and remove":         {"{op: add, path: /list/0, value: 3}, {op: remove, path: /data/k, value: x}", "map[] [3 1 2]"},
		"variables are text": {`{path: /data, value: {k: "${cluster.name} $${cluster.x}"}}, {path: "/data/${cluster.name}", value: "${cluster.values.x}"}`,
			"map[${cluster.name}:${cluster.values.x} k:${cluster.name} $${cluster.x}] [1 2]"},
	} {
		t.Run(name, func(t *testing.T) {
			o := mustLoad(t, patched(c.patches))
			want(t, o.each(func(o *manifest.Object) any { return fmt.Sprint(o.Object["data"], o.Object["list"]) }), "us: map[k:v] [1 2]; eu: "+c.want+"; ap:")
			wantOne(t, o.warnings, "")
		})
	}
}

func TestRetainReplicasAndOrphan(t *testing.T) {
	const wipe = ", overrides: [{clusterName: eu, clusterOverrides: [{op: add, path: /metadata/annotations, value: {k: v}}]}]"
	for text, state := range map[string]string{
		web("retainReplicas: true, " + everywhere):                                              "[/spec/replicas] false",
		web("retainReplicas: false, " + everywhere):                                             "[] false",
		wrapper("Deployment", `web, annotations: {kubefed.io/orphan: "true"}`, everywhere+wipe): "[] true",
		wrapper("Deployment", `web, annotations: {kubefed.io/orphan: "false"}`, everywhere):     "[] false",
	} {
		want(t, mustLoad(t, text).each(func(o *manifest.Object) any { return fmt.Sprint(o.Ignore, manifest.Kept(&o.Unstructured)) }),
			fmt.Sprintf("us: %s; eu: %[1]s; ap: %[1]s", state))
	}
}

func TestPreferences(t *testing.T) {
	const intersect = "intersectWithClusterSelector: true, "
	target := web("placement: {clusters: [{name: ap}], clusterSelector: {matchLabels: {tier: big}}}, overrides: [{clusterName: us, clusterOverrides: [{path: /spec, value: {replicas: 99}}]}]")
	for name, c := range map[string]struct{ spec, want string }{
		"it replaces the placement":  {"totalReplicas: 10, clusters: {us: {weight: 2}, eu: {weight: 3}}", "us: 4; eu: 6; ap:"},
		"a missing weight is 0":      {"totalReplicas: 10, clusters: {us: {weight: 1}, eu: {minReplicas: 2}, ap: {}}", "us: 8; eu: 2; ap: 0"},
		"* covers the unlisted":      {`totalReplicas: 10, clusters: {"*": {weight: 1}, us: {weight: 3}}`, "us: 6; eu: 2; ap: 2"},
		"a maximum":                  {`totalReplicas: 10, clusters: {"*": {weight: 1}, us: {weight: 3, maxReplicas: 2}}`, "us: 2; eu: 4; ap: 4"},
		"no clusters":                {"totalReplicas: 9", "us: 3; eu: 3; ap: 3"},
		"a minimum is a floor":       {"totalReplicas: 10, clusters: {us: {weight: 1, minReplicas: 4}, eu: {weight: 1}}", "us: 5; eu: 5; ap:"},
		"the selector, all of it":    {intersect + "totalReplicas: 10", "us: 5; eu: 5; ap:"},
		"the selector, and narrowed": {intersect + "totalReplicas: 10, clusters: {eu: {weight: 1}, ap: {weight: 1}}", "us:; eu: 10; ap:"},
	} {
		t.Run(name, func(t *testing.T) {
			o := mustLoad(t, files(preference(c.spec), target))
			want(t, o.field("spec", "replicas"), c.want)
			wantOne(t, o.warnings, `1: ReplicaSchedulingPreference "web": the split can differ from KubeFed's`)
		})
	}
	t.Run("the namespace bounds it", func(t *testing.T) {
		want(t, mustLoad(t, files(preference("totalReplicas: 9"), target, shop("clusters: [{name: eu}]"))).field("spec", "replicas"), "us:; eu: 9 <nil>; ap:")
	})
	t.Run("it is adaptive", func(t *testing.T) {
		for _, rebalance := range []bool{true, false} {
			w := mustLoad(t, files(preference(fmt.Sprint("totalReplicas: 9, rebalance: ", rebalance)), target)).Workloads[0]
			if w.Adaptive == nil || w.Adaptive.Rebalance != rebalance {
				t.Errorf("with rebalance: %v, got %+v", rebalance, w.Adaptive)
			}
		}
	})
}

func TestPreferencesWithContexts(t *testing.T) {
	named := files(preference("totalReplicas: 10, clusters: {us: {weight: 2}, eu: {weight: 3}}"), web(""))
	want(t, mustLoad(t, named, "us", "eu", "ap").field("spec", "replicas"), "us: 4; eu: 6; ap:")
	const refusal = `1: ReplicaSchedulingPreference "web" needs Cluster documents`
	wantOne(t, load(named, "us").errors, refusal)
	wantOne(t, load(files(preference("totalReplicas: 10"), web("")), "us", "eu").errors, refusal)
	wantOne(t, load(files(preference(`totalReplicas: 10, clusters: {"*": {weight: 1}}`), web("")), "us", "eu").errors, refusal)
}

func TestWhy(t *testing.T) {
	o := mustLoad(t, files(
		settings("template: {data: {k: v}},\n placement: {clusterSelector: {}}, overrides: [{clusterName: eu, clusterOverrides: [\n{path: /data/k, value: w}]}]"),
		shop("clusters: [{name: eu}]")))
	why, err := o.Why(o.Clusters, "configmap/a")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(why.Clusters)
	file := o.Clusters[0].Origin.File
	for _, reason := range []string{
		`FederatedConfigMap "a" in FederatedNamespace "shop" does not select this cluster (` + file + ":2)",
		`by FederatedConfigMap "a" (` + file + ":3)",
	} {
		if !strings.Contains(got, reason) {
			t.Errorf("no %s in %s", reason, got)
		}
	}
}
