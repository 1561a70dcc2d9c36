package policy

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

func admissionOf(t *testing.T, text string, forbidden ...string) []*manifest.Object {
	t.Helper()
	var document spec.Policy
	if err := yaml.Unmarshal([]byte("{kind: Policy, metadata: {name: residency}, spec: {"+text+"}}"), &document); err != nil {
		t.Fatal(err)
	}
	return Admission(&document, "fed-residency", forbidden)
}

func specOf(object *manifest.Object, path ...string) any {
	value, _ := manifest.PathOf(append([]string{"spec"}, path...)...).Get(object.Object)
	return value
}

func TestSelectorsInCEL(t *testing.T) {
	const has, pod = `"a" in variables.labels`, `request.kind.kind.lowerAscii() == "pod"`
	labels := func(requirement string) string {
		return "resources: [{matchExpressions: [{key: a, " + requirement + "}]}]"
	}
	for subjects, want := range map[string]string{
		"resources: [{}]":                        "(true)",
		"resources: [{apiGroup: '', kind: POD}]": `(request.kind.group == "" && ` + pod + ")",
		"resources: [{namespace: shop}]":         `(has(object.metadata.namespace) && object.metadata.namespace == "shop")`,
		"resources: [{name: a.b-*}]":             `(has(object.metadata.name) && object.metadata.name.matches("(?s)^a\\.b-.*$"))`,
		"resources: [{matchLabels: {a: x}}]":     "(" + has + ` && variables.labels["a"] == "x")`,
		labels("operator: Exists"):               "(" + has + ")",
		labels("operator: DoesNotExist"):         "(!(" + has + "))",
		labels("operator: In, values: [x, z]"):   "(" + has + ` && variables.labels["a"] in ["x", "z"])`,
		labels("operator: NotIn, values: [x]"):   "(!(" + has + ` && variables.labels["a"] in ["x"]))`,

		"resources: [{kind: Pod}, {}], except: [{kind: Pod}]": "((" + pod + ") || (true)) && !((" + pod + "))",
	} {
		if got := specOf(admissionOf(t, subjects)[0], "variables", "name=selected", "expression"); got != want {
			t.Errorf("%s: got %s, want %s", subjects, got, want)
		}
	}
}

func TestTheForbiddenClustersRefuseCreatesAndUpdates(t *testing.T) {
	objects := admissionOf(t, `resources: [{kind: Pod}], action: Restrict, message: "Data stays\nin Europe."`, "us", "ap")
	policy, binding, placement := objects[0], objects[1], objects[2]
	for name, c := range map[string]struct {
		got  any
		want string
	}{
		"operations":         {specOf(policy, "matchConstraints", "resourceRules", "0", "operations"), `["CREATE","UPDATE"]`},
		"no subresources":    {specOf(policy, "matchConstraints", "resourceRules", "0", "resources"), `["*"]`},
		"on an error":        {specOf(policy, "failurePolicy"), `"Fail"`},
		"what passes":        {specOf(policy, "validations", "0", "expression"), `"variables.leaving || !variables.selected"`},
		"binding":            {specOf(binding), `{"policyName":"fed-residency","validationActions":["Deny"]}`},
		"what is placed":     {specOf(placement, "resources"), `[{"apiGroup":"admissionregistration.k8s.io","name":"fed-residency"}]`},
		"where":              {specOf(placement, "clusters"), `{"names":["us","ap"]}`},
		"with none, nowhere": {specOf(admissionOf(t, "resources: [{}]")[2], "clusters"), `{"names":[]}`},
	} {
		if got, err := json.Marshal(c.got); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s and %v, want %s", name, got, err, c.want)
		}
	}
	if message, _ := specOf(policy, "validations", "0", "message").(string); !strings.HasSuffix(message, "Data stays in Europe.") {
		t.Errorf("got the message %q", message)
	}
}
