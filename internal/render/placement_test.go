package render_test

import "testing"

func TestPlacement(t *testing.T) {
	a, b := configMap("a, labels: {tier: web}"), configMap("b")
	namespace := func(name string) string { return object("v1", "Namespace", name, "") }
	nowhere := place("rest", "clusters: {names: []}")
	aTo := func(names string) string { return place("a", "resources: [{name: a}], clusters: {names: ["+names+"]}") }
	for name, test := range map[string]struct {
		want      string
		documents []string
	}{
		"no Placement":   {"us: a b; eu: a b; ap: a b", []string{a, b}},
		"empty selector": {"us: a; eu: a; ap: a", []string{a, place("p", "clusters: {}")}},
		"no names":       {"us: b; eu: b; ap: b", []string{a, b, aTo("")}},
		"wildcard":       {"us: a; eu: a; ap:", []string{a, aTo("'*u*'")}},
		"all fields":     {"us:; eu: a; ap:", []string{a, place("p", "clusters: {names: [us, eu], matchLabels: {region: europe}}")}},
		"union":          {"us: a b; eu: b; ap: a b", []string{a, b, aTo("us"), place("q", "resources: [{matchLabels: {tier: web}}], clusters: {names: [ap]}")}},
		"default":        {"us: a; eu: b; ap:", []string{a, b, aTo("us"), place("d", "clusters: {names: [eu]}")}},
		"two defaults":   {"us: a; eu: a; ap:", []string{a, place("c", "clusters: {names: [us]}"), place("d", "clusters: {names: [eu]}")}},
		"except":         {"us: a b; eu: b; ap: b", []string{a, b, place("p", "resources: [{kind: configMAP, apiGroup: ''}], except: [{name: b}], clusters: {names: [us]}")}},
		"exclusion wins": {"us: a b; eu: b; ap: b", []string{a, b, place("x", "exclude: true, resources: [{name: a}], clusters: {names: [eu]}"), aTo("us, eu")}},
		"exclusion does not select": {"us: a; eu:; ap:", []string{a, place("d", "clusters: {names: [us, eu]}"),
			place("x", "exclude: true, resources: [{name: a}], clusters: {names: [eu]}")}},
		"exclusion of all":    {"us: a b; eu:; ap: b", []string{a, b, aTo("us, eu"), place("x", "exclude: true, clusters: {names: [eu]}")}},
		"rendered namespace":  {"us: a; eu:; ap: a", []string{a, place("p", "resources: [{namespace: shop}], clusters: {names: [us]}")}},
		"excepted namespace":  {"us: a; eu: a; ap:", []string{a, place("p", "except: [{namespace: shop}], clusters: {names: [us]}")}},
		"labels as written":   {"us: a; eu:; ap:", []string{a, change("o", "labels: {tier: null}"), place("p", "resources: [{matchLabels: {tier: web}}], clusters: {names: [us]}")}},
		"optional":            {"us: a; eu: a; ap: a", []string{a, place("p", "optional: true, resources: [{name: z}], clusters: {matchLabels: {z: z}}")}},
		"bounded fleet":       {"us: a; eu:", []string{a, own("Federation", "f", "clusters: {names: [eu, us]}"), aTo("us, ap")}},
		"Namespace follows":   {"us: own a; eu:; ap:", []string{namespace("own"), configMap("a, namespace: own"), aTo("us"), nowhere}},
		"a Cluster's default": {"us: a; eu: shop a; ap:", []string{namespace("shop"), a, aTo("us, eu"), nowhere}},
		"the Federation's":    {"us: fed a; eu:; ap:", []string{namespace("fed"), own("Federation", "f, namespace: fed", ""), a, aTo("us"), nowhere}},
		"past an exclusion":   {"us: shop a; eu: shop a; ap: shop a", []string{namespace("shop"), a, place("x", "exclude: true, except: [{name: a}], clusters: {names: [eu]}")}},
		"CRD follows":         {"us:; eu:; ap: widgets.a.io a", []string{widgetCRD("Namespaced"), object("a.io/v1", "Widget", "a", ""), aTo("ap"), nowhere}},
		"identical":           {"us: b; eu: b; ap: b", []string{b, b}},
		"identical on one":    {"us: b b; eu: b; ap: b b", []string{b, configMap("b, namespace: shop")}},
		"variants": {"us: a; eu: a; ap:", []string{a, configMap("a"), place("d", "clusters: {names: [us]}"),
			place("p", "resources: [{matchLabels: {tier: web}}], clusters: {names: [eu]}")}},
		"another API's Cluster": {"us: c; eu: c; ap: c", []string{object("cluster.x-k8s.io/v1", "Cluster", "c", "")}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := layout(mustLoad(t, requestFor(onFleet(test.documents...))).Clusters); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
