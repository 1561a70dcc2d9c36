package validate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/validate"
)

func parse(t testing.TB, text string) *manifest.Object {
	t.Helper()
	var object manifest.Object
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func object(apiVersion, kind, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, %s}", apiVersion, kind, rest)
}

func pod(container string) string {
	return object("v1", "Pod", "spec: {containers: [{name: a, "+container+"}]}")
}

func selecting(selector, labels string) string {
	return object("apps/v1", "Deployment", "spec: {selector: {"+selector+"}, template: {metadata: {labels: {"+labels+"}}, spec: {containers: []}}}")
}

func widget(spec string) string { return object("a.io/v1", "Widget", "spec: {"+spec+"}") }

var crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `spec: {group: a.io, names: {kind: Widget}, versions: [
  {name: v0, served: false}, {name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
    size: {type: integer}, ratio: {type: number}, port: {x-kubernetes-int-or-string: true},
    free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}},
    tags: {type: object, additionalProperties: {type: string}},
    parts: {type: array, items: {type: object, properties: {name: {type: string}}}}}}}}}}]}`)

func TestFindings(t *testing.T) {
	for _, c := range []struct{ object, kubeVersion, want string }{
		{crd, "", ""},
		{pod("resources: {limits: {cpu: 0.5, memory: 1Gi}}, livenessProbe: {httpGet: {port: web}}, env: null, odd: null"), "", ""},
		{pod("tty: 'ENC[AES256_GCM,data:x]', args: 'ENC[x]'"), "", ""},
		// A placeholder in base64.
		{pod("tty: eEVOQ1tub3QtZGVjcnlwdGVkLDAwXQ=="), "", ""},
		{pod("imag: a"), "", `unknown field spec.containers.0.imag; did you mean "image"?`},
		{pod("tty: 'true'"), "", "tty must be true or false, not a string; write it without quotes"},
		{pod("image: 1"), "", "must be a string, not a whole number; put it in quotes"},
		{pod("args: {a: b}"), "", "must be a list, not a map"},
		{pod("ports: [{containerPort: 1.5}]"), "", "must be a whole number, not a number"},
		{pod("resources: {limits: {memory: 1GB}}"), "", "memory is not a quantity"},
		{object("v1", "Secret", "data: {a: YQ==}, status: {odd: 1}"), "", ""},
		{object("apps/v1", "Deploymnet", ""), "", `did you mean "Deployment"?`},
		{object("app/v1", "Deployment", ""), "", `did you mean "apps/v1"?`},
		{object("v1", "Ingress", ""), "", `did you mean "networking.k8s.io/v1"?`},
		{object("apiregistration.k8s.io/v1", "APIService", "spec: {}"), "", ""},
		{object("serving.knative.dev/v1", "Service", "spec: {odd: 1}"), "", ""},
		{object("batch/v1beta1", "CronJob", ""), "v1.24.9", ""},
		{object("batch/v1beta1", "CronJob", ""), "v1.25.0-eks", "1.25 and later do not serve CronJob in batch/v1beta1; use batch/v1; false"},
		{object("batch/v1beta1", "CronJob", ""), "", "kubeVersion; true"},
		{object("extensions/v1beta1", "Ingress", ""), "v1.30", "use networking.k8s.io/v1;"},
		{object("autoscaling/v2beta2", "HorizontalPodAutoscaler", ""), "v1.30", "use autoscaling/v2;"},
		{object("policy/v1beta1", "PodSecurityPolicy", ""), "v1.30", "nothing replaces it"},
		{selecting("matchLabels: {app: a}", "app: a, more: b"), "", ""},
		{selecting("matchLabels: {app: a}", "app: b"), "", `in the label "app"`},
		{selecting("matchExpressions: [{key: tier, operator: Exists}]", "app: b"), "", `in the label "tier"`},
		{widget("size: 1, ratio: 2, port: web, free: {b: 1}, tags: {a: b}, parts: [{name: a}]"), "", ""},
		{widget("parts: [{nam: a}]"), "", `spec.parts.0.nam; did you mean "name"?`},
		{widget("tags: {a: 1}"), "", "spec.tags.a must be a string"},
		{widget("free: {a: 1}"), "", "spec.free.a must be a string"},
		{widget("port: true"), "", "must be a whole number or a string"},
		{object("a.io/v0", "Widget", ""), "", "does not serve version v0; it serves v1"},
	} {
		var found []string
		checker := validate.NewChecker([]*manifest.Object{parse(t, crd)})
		for _, suspect := range checker.Cluster([]*manifest.Object{parse(t, c.object)}, c.kubeVersion) {
			for _, f := range suspect.Findings {
				found = append(found, fmt.Sprintf("%s; %s; %t", f.Message, f.Hint, f.Doubtful))
			}
		}
		if c.want == "" && len(found) > 0 || c.want != "" && (len(found) != 1 || !strings.Contains(found[0], c.want)) {
			t.Errorf("%s: found %q, want %q", c.object, found, c.want)
		}
	}
}

func TestADroppedLetterIsFoundAndATrialIsolatesIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fields := []string{"workingDir", "imagePullPolicy", "terminationMessagePath"}
	for range 50 {
		var typos []string
		for _, field := range fields {
			i := random.IntN(len(field))
			typos = append(typos, field[:i]+field[i+1:]+": a")
		}
		suspect := validate.NewChecker(nil).Cluster([]*manifest.Object{parse(t, pod(strings.Join(typos, ", ")))}, "")[0]
		if len(suspect.Findings) != len(fields) {
			t.Fatalf("%v: found %v", typos, suspect.Findings)
		}
		for i, finding := range suspect.Findings {
			left := validate.NewChecker(nil).Cluster([]*manifest.Object{suspect.Object.WithContent(suspect.TrialOf(i))}, "")[0].Findings
			if len(left) != 1 || left[0].Message != finding.Message || !strings.HasPrefix(finding.Hint, "did you mean") {
				t.Errorf("the trial of %v has %v", finding, left)
			}
		}
	}
}

func TestOnlyARefusalOfTheFindingConfirmsIt(t *testing.T) {
	finding := validate.Finding{Class: validate.UnknownField, Keys: []string{"spec", "newer"}}
	for refusal, want := range map[string]bool{
		".spec.newer: field not declared in schema": true, ".spec.replica: field not declared in schema": false, "a webhook denied spec.newer": false,
	} {
		if got := finding.ConfirmedBy(refusal); got != want {
			t.Errorf("%s: got %t", refusal, got)
		}
	}
}

func BenchmarkCheck35Objects(b *testing.B) {
	var objects []*manifest.Object
	for range 35 {
		objects = append(objects, parse(b, pod("image: a, env: [{name: a, value: b}], ports: [{containerPort: 80}], resources: {limits: {cpu: 1, memory: 1Gi}}")))
	}
	for b.Loop() {
		validate.NewChecker(nil).Cluster(objects, "")
	}
}
