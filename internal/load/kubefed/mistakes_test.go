package kubefed_test

import "testing"

func TestMistakes(t *testing.T) {
	const a, rsp = `FederatedConfigMap "a": `, `ReplicaSchedulingPreference "web"`
	place := func(placement string) string { return settings("placement: {\n" + placement + "}") }
	scheduled := func(spec string) string { return files(preference(spec), web("")) }
	for _, c := range []struct{ files, want string }{
		{settings("\nplacment: {}"), "2: " + a + `unknown field spec.placment | did you mean "placement"?`},
		{settings("placement: null"), "1: " + a + "spec.placement has nothing after it"},
		{place("cluster: [{name: us}], clusterSelector: {}"), "2: " + a + "unknown field spec.placement.cluster"},
		{place("clusters: null, clusterSelector: {}"), "2: " + a + "spec.placement.clusters has nothing after it"},
		{place("clusters: us, clusterSelector: {}"), "2: " + a + "spec.placement.clusters must be a list"},
		{place("clusters: [{}]"), "2: " + a + "spec.placement.clusters[0].name is missing"},
		{place("clusterSelector: null"), "2: " + a + "spec.placement.clusterSelector has nothing after it"},
		{place("clusterSelector: []"), "2: " + a + "spec.placement.clusterSelector must be a map"},
		{place("clusterSelector: {region: asia}"), "2: " + a + "unknown field spec.placement.clusterSelector.region"},
		{place("clusterSelector: {matchLabels: null}"), "2: " + a + "spec.placement.clusterSelector.matchLabels has nothing after it"},
		{place("clusterSelector: {matchLabels: {tier: 1}}"), "2: " + a + "spec.placement.clusterSelector.matchLabels.tier must be a string"},
		{place("clusterSelector: {matchLabels: {tier: big}, matchExpressions: [\n{key: a, operator: NotIn}]}"), "3: " + a + "spec.placement.clusterSelector.matchExpressions[0]: NotIn needs values"},
		{files(settings(everywhere), settings("")), "3: " + a + "it is already defined, differently, at "},
		{settings("template: {metadata: {\nlabels: {k: 1}}}"), `2: label "k" must be a string`},

		{patched("{path: /data/k, value: w},\n{path: /no/k, value: w}"), "2: " + a + "clusterOverrides[1] cannot be applied to configmap/a"},
		{patched("\n{path: /metadata/name, value: b}"), "2: " + a + "clusterOverrides[0] cannot be applied to configmap/a: it changes the object's name"},
		{patched("\n{path: data.k, value: w}"), "2: " + a + `clusterOverrides[0]: path "data.k" must start with a slash`},
		{patched("\n{path: /data/k}"), "2: " + a + "spec.overrides[0].clusterOverrides[0].value is missing"},
		{patched("\n{op: move, path: /data/k}"), "2: " + a + `spec.overrides[0].clusterOverrides[0].op cannot be "move"`},
		{settings("overrides: [\n{clusterOverrides: [{path: /data, value: {}}]}]"), "2: " + a + "spec.overrides[0].clusterName is missing"},
		{settings("overrides: [{clusterName: us},\n{clusterName: us}]"), "2: " + a + `cluster "us" has overrides twice`},

		{wrapper("Widget", "a", ""), `1: FederatedWidget "a": the API version of Widget is not known | set spec.template.apiVersion`},
		{wrapper("Deploymnet", "a", ""), `1: FederatedDeploymnet "a": the API version of Deploymnet is not known | did you mean "FederatedDeployment"?`},
		{wrapper("KubeFedConfig", "a", "template: {apiVersion: core.kubefed.io/v1beta1}"), `1: FederatedKubeFedConfig "a": KubeFed's own objects cannot be sent`},
		{object("type.kubefed.io/v1beta1", "FederatedConfigMap", "a", ""), "1: " + a + "unknown apiVersion"},
		{object("types.federation.k8s.io/v1alpha1", "FederatedConfigMap", "a", ""), "1: " + a + "unknown apiVersion"},
		{core("KubefedCluster", "x", ""), `1: KubefedCluster "x": there is no such kind in core.kubefed.io | did you mean "KubeFedCluster"?`},
		{native("Cluster", "us", ""), `3: KubeFedCluster "us" is already defined at `},

		{preference("totalReplicas: 1"), "1: " + rsp + `: there is no FederatedDeployment "web" in the files`},
		{scheduled(""), "1: " + rsp + ": spec.totalReplicas is missing"},
		{scheduled("\ntotalReplicas: -1"), "2: " + rsp + ": spec.totalReplicas must be between"},
		{scheduled("totalReplicas: 1,\nclusters: null"), "2: " + rsp + ": spec.clusters has nothing after it"},
		{scheduled("totalReplicas: 1, clusters: {us: {\nwieght: 1}}"), "2: " + rsp + ": unknown field spec.clusters.us.wieght"},
		{scheduled("totalReplicas: 1, clusters: {us: {\nminReplicas: x}}"), "2: " + rsp + ": spec.clusters.us.minReplicas must be a whole number"},
		{scheduled("\ntotalReplicas: 5, clusters: {us: {weight: 1, maxReplicas: 2}}"), "2: " + rsp + " cannot split deployment/web"},
		{scheduled("totalReplicas: 1,\nintersectWithClusterSelector: true"), "2: " + rsp + `: FederatedDeployment "web" has no clusterSelector`},
	} {
		wantOne(t, load(c.files).errors, c.want)
	}
}
